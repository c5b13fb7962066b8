/* The packed kernel: finds the rows of the features that a token has, and adds them up. */
#include "tw_state.h"

#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__)
#define HOT static inline __attribute__((always_inline))
#else
#define HOT static
#endif

typedef struct {
    const uint8_t *at, *end;
} row;

HOT void add_row(tw_u16 *scores, const uint8_t *at, const uint8_t *end, unsigned flags,
                 const int8_t *levels) {
    /* Two cells are loaded before either is stored, which hides the loads' latency. */
    if (flags & TW_NARROW) {
        for (; at + 2 < end; at += 3) {
            tw_u16 *first = scores + at[0], *second = scores + at[1];
            int low = levels[at[2] & 15], high = levels[at[2] >> 4];
            unsigned a = *first, b = *second;
            *first = (uint16_t)(a + (unsigned)low);
            *second = (uint16_t)(b + (unsigned)high);
        }
    }
    for (; at < end; at += 2) {
        scores[at[0]] = (uint16_t)(scores[at[0]] + (int8_t)at[1]);
    }
}

/* The row for `value`, after `class_bytes` of its entry; `at` is NULL if the group lacks it. */
HOT row find_row(const tw_model *model, const tw_group *group, uint32_t value,
                 unsigned class_bytes) {
    const uint8_t *directory = (const uint8_t *)model + group->offset;
    unsigned flags = group->flags;
    row none = {NULL, NULL};
    uint32_t identity = 0, bucket = value - 1;
    if (!(flags & TW_DIRECT)) {
        identity = tw_identity(value, group->buckets);
        bucket = identity >> 16;
    } else if (bucket >= group->buckets) {
        return none;
    }
    const uint8_t *at = directory + tw_bucket_start(directory, flags, bucket);
    const uint8_t *end = directory + tw_bucket_start(directory, flags, bucket + 1);
    if (flags & TW_DIRECT) {
        return (row){at, end};
    }
    while (at < end) {
        uint32_t differs = (at[0] << 8 | at[1]) ^ (identity & 0xFFFF);
        unsigned weights = at[1] & 15;
        at += 2;
        if (flags & TW_LONG_FINGERPRINT) {
            weights = *at++;
        } else {
            differs >>= 4;
            if (weights == TW_LONG_ROW) {
                weights = *at++;
            }
        }
        const uint8_t *start = at + class_bytes;
        at = start + tw_row_bytes(flags, weights);
        if (!differs) {
            return (row){start, at};
        }
    }
    return none;
}

unsigned tw_add_word(const tw_tagger *tagger) {
    const tw_group *lexicon = tagger->groups;
    row found = find_row(tagger->model, lexicon, tagger->values[TW_WORD], 1);
    if (!found.at) {
        return 0;
    }
    add_row(tagger->window + lexicon->first_row * tagger->stride, found.at, found.end,
            lexicon->flags, tagger->model->levels);
    return found.at[-1];
}

void tw_add_groups(const tw_tagger *tagger, const tw_group *group, const tw_group *end) {
    for (; group != end; group++) {
        uint32_t value = tw_group_value(group, tagger->values);
        if (value != TW_ABSENT) {
            row found = find_row(tagger->model, group, value, 0);
            if (found.at) {
                add_row(tagger->window + group->first_row * tagger->stride, found.at, found.end,
                        group->flags, tagger->model->levels);
            }
        }
    }
}

void tw_add_transitions(const tw_tagger *tagger, uint32_t value, tw_u16 *scores) {
    const tw_group *group = tagger->groups + tagger->model->group_count;
    row found = find_row(tagger->model, group, value, 0);
    if (found.at) {
        add_row(scores, found.at, found.end, group->flags, tagger->model->levels);
    }
}

#ifdef TW_HOST
int tw_group_holds(const tw_model *model, unsigned index, uint32_t value) {
    unsigned class_bytes = index == 0 && model->flags & TW_LEXICON;
    return find_row(model, tw_groups(model) + index, value, class_bytes).at != NULL;
}
#endif

/* Private. The packed kernel: finds the rows of the features that a token has, and adds them up. */
#ifndef TW_PACKED_H
#define TW_PACKED_H

#include "tw_state.h"

/* Some bytes of a table: a bucket, or one row in it. */
typedef struct {
    const uint8_t *at, *end;
} tw_bytes;

TW_INLINE void tw_add_row(tw_u16 *scores, tw_bytes row, unsigned flags, const int8_t *levels) {
    const uint8_t *at = row.at, *last = row.end - 2;
    TW_PREFETCH(last + 1);
    /* Two cells are loaded before either is stored, which hides the loads' latency. */
    for (; (TW_FAST || flags & TW_NARROW) && at < last; at += flags & TW_NARROW ? 3 : 4) {
        tw_u16 *first = scores + at[0], *second = scores + at[flags & TW_NARROW ? 1 : 2];
        int low = flags & TW_NARROW ? levels[at[2] & 15] : (int8_t)at[1];
        int high = flags & TW_NARROW ? levels[at[2] >> 4] : (int8_t)at[3];
        unsigned a = *first, b = *second;
        *first = (uint16_t)(a + (unsigned)low);
        *second = (uint16_t)(b + (unsigned)high);
    }
    for (; at <= last; at += 2) {
        scores[at[0]] = (uint16_t)(scores[at[0]] + (int8_t)at[1]);
        if (TW_FAST) {
            break;
        }
    }
}

/* Finds the row for `value`, which comes after `class_bytes` of its entry. */
TW_INLINE int tw_find_row(tw_bytes *found, const tw_linear_model *model, const tw_group *group,
                          unsigned flags, uint32_t value, unsigned class_bytes) {
    const uint8_t *directory = (const uint8_t *)model + group->offset;
    uint32_t identity = 0, bucket = value - 1;
    if (!(flags & TW_DIRECT)) {
        identity = tw_identity(value, group->buckets);
        bucket = identity >> 16;
    } else if (bucket >= group->buckets) {
        return 0;
    }
    const uint8_t *at = directory + tw_bucket_start(directory, flags, bucket);
    const uint8_t *end = directory + tw_bucket_start(directory, flags, bucket + 1);
    if (flags & TW_DIRECT) {
        found->at = at;
        found->end = end;
        return 1;
    }
    for (identity &= flags & TW_LONG_FINGERPRINT ? 0xFFFF : 0xFFF0; at < end;) {
        /* With a short fingerprint that matches, what is left is the count of weights. */
        uint32_t head = (uint32_t)(at[0] << 8 | at[1]) ^ identity, weights = head & 15;
        at += 2;
        if (flags & TW_LONG_FINGERPRINT || weights == TW_LONG_ROW) {
            weights = *at++;
        }
        found->at = at + class_bytes;
        found->end = at = found->at + tw_row_bytes(flags, weights);
        if (head <= (flags & TW_LONG_FINGERPRINT ? 0u : 15u)) {
            return 1;
        }
    }
    return 0;
}

/* Adds the row for `value`, if there is one. With a class byte, returns that. */
TW_INLINE unsigned tw_add_feature(tw_u16 *scores, const tw_linear_model *model,
                                  const tw_group *group, unsigned flags, uint32_t value,
                                  unsigned class_bytes) {
    tw_bytes row;
    if (!tw_find_row(&row, model, group, flags, value, class_bytes)) {
        return 0;
    }
    tw_add_row(scores, row, flags, model->levels);
    return class_bytes ? row.at[-1] : 0;
}

TW_NOINLINE unsigned tw_add_any(tw_u16 *scores, const tw_linear_model *model, const tw_group *group,
                                uint32_t value, unsigned class_bytes) {
    return tw_add_feature(scores, model, group, group->flags, value, class_bytes);
}

/* Looks the word up in the lexicon, and returns its class. */
TW_INLINE unsigned tw_add_word(const tw_linear *tagger) {
    const tw_group *lexicon = tagger->groups;
    uint32_t word = tagger->values[TW_WORD];
    tw_u16 *scores = tagger->window + lexicon->first_row * tagger->stride;
    if (TW_FAST && lexicon->flags == TW_NARROW) {
        return tw_add_feature(scores, tw_model_of(tagger), lexicon, TW_NARROW, word, 1);
    }
    return tw_add_any(scores, tw_model_of(tagger), lexicon, word, 1);
}

/* Fast builds have specialised code for the commonest combinations of group flags. */
TW_INLINE void tw_add_groups(const tw_linear *tagger, const tw_group *group, const tw_group *end) {
    const tw_linear_model *model = tw_model_of(tagger);
    for (; group != end; group++) {
        uint32_t value = tw_group_value(group, tagger->values);
        if (value == TW_ABSENT) {
            continue;
        }
        unsigned flags = group->flags;
        tw_u16 *scores = tagger->window + group->first_row * (int16_t)tagger->stride;
        if (TW_FAST && flags == TW_NARROW) {
            tw_add_feature(scores, model, group, TW_NARROW, value, 0);
        } else if (TW_FAST && flags == (TW_NARROW | TW_DIRECT)) {
            tw_add_feature(scores, model, group, TW_NARROW | TW_DIRECT, value, 0);
        } else if (TW_FAST && !(flags & TW_NARROW) && flags & TW_LONG_FINGERPRINT) {
            flags = TW_LONG_FINGERPRINT | (flags & (TW_DIRECT | TW_LONG_OFFSETS));
            tw_add_feature(scores, model, group, flags, value, 0);
        } else {
            tw_add_any(scores, model, group, value, 0);
        }
    }
}

TW_INLINE void tw_add_transitions(const tw_linear *tagger, uint32_t value, tw_u16 *scores) {
    const tw_group *group = tagger->groups + tw_model_of(tagger)->group_count;
    if (TW_FAST && group->flags == (TW_NARROW | TW_DIRECT)) {
        tw_add_feature(scores, tw_model_of(tagger), group, TW_NARROW | TW_DIRECT, value, 0);
    } else {
        tw_add_any(scores, tw_model_of(tagger), group, value, 0);
    }
}

#endif

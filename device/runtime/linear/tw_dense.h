/* Private. The dense kernel of Lin, Gu and Chakraborty: every feature, in ranked order, for every
 * tag, in tiles of FWIN features by WWIN words. It is the baseline for the packed kernel. Its
 * window rows hold a feature's identity for each group, in place of scores. */
#ifndef TW_DENSE_H
#define TW_DENSE_H

#include "tw_greedy.h"

/* Each waiting word has its features' identities, then its sums. Those hold two tags in each
 * 32-bit word: of every four tags, the first and third, then the second and fourth. */
static inline unsigned tw_word_size(const tw_linear_model *model) {
    return model->group_count + 2 * tw_dense_quads(model);
}

/* The scratch starts with a row of zeros, which blanks window rows, and a row of scores. */
static inline unsigned tw_preamble_size(const tw_linear_model *model) {
    return model->group_count + tw_stride(model) / 2;
}

static inline size_t tw_dense_bytes(const tw_linear_model *model, unsigned wwin) {
    return 4 * (tw_preamble_size(model) + wwin * tw_word_size(model));
}

static inline uint32_t tw_dense_identity(const tw_group *group, uint32_t value) {
    if (value == TW_ABSENT || group->flags & TW_DIRECT) {
        return value;
    }
    uint32_t identity = tw_identity(value, group->buckets);
    return (group->flags & TW_LONG_FINGERPRINT ? identity : identity & ~15u) + 1;
}

/* Only the first `running` groups have a value at this step. */
TW_NOINLINE void tw_dense_note(const tw_linear *tagger, unsigned running) {
    for (unsigned index = 0; index < tw_model_of(tagger)->group_count; index++) {
        const tw_group *group = tagger->groups + index;
        tw_u32 *row = (tw_u32 *)(tagger->window + group->first_row * tagger->stride);
        uint32_t value = index < running ? tw_group_value(group, tagger->values) : TW_ABSENT;
        row[index] = tw_dense_identity(group, value);
    }
}

static inline void tw_add_tile(tw_u32 *word, unsigned groups, const tw_u32 *feature,
                               const tw_u32 *end, unsigned quads) {
    while (feature != end) {
        /* x is 0 or 1, and the mask multiplies two weights by it at once. */
        uint32_t x = word[feature[1]] == feature[0], mask = x * 0x00FF00FFu;
        const tw_u32 *next = feature + 2 + quads;
        tw_u32 *sums = word + groups;
        for (feature += 2; feature != next; feature++, sums += 2) {
            uint32_t weights = *feature, even = sums[0], odd = sums[1];
            sums[0] = even + (weights & mask);
            sums[1] = odd + (weights >> 8 & mask);
        }
    }
}

TW_NOINLINE void tw_dense_flush(tw_linear *tagger) {
    const tw_linear_model *model = tw_model_of(tagger);
    unsigned quads = tw_dense_quads(model), groups = model->group_count, size = tw_word_size(model);
    tw_u32 *words = (tw_u32 *)tagger->scratch + tw_preamble_size(model);
    tw_u32 *words_end = words + tagger->held * size;
    const tw_u32 *tile = (const tw_u32 *)model + model->dense_offset / 4;
    for (uint32_t left = tagger->held ? model->feature_count : 0; left;) {
        uint32_t count = left < tagger->base.config.fwin ? left : tagger->base.config.fwin;
        const tw_u32 *tile_end = tile + count * (2 + quads);
        for (tw_u32 *word = words; word != words_end; word += size) {
            tw_add_tile(word, groups, tile, tile_end, quads);
        }
        tile = tile_end;
        left -= count;
    }

    /* Weights are stored plus 128, which adds the same to all of a word's scores. */
    tw_u16 *scores = (tw_u16 *)((tw_u32 *)tagger->scratch + groups);
    for (const tw_u32 *word = words; word != words_end; word += size) {
        for (unsigned tag = 0; tag < model->tag_count; tag++) {
            uint32_t sum = word[groups + tag / 4 * 2 + tag % 2] >> (tag & 2) * 8;
            scores[tag] = (uint16_t)(tw_bias(model)[tag] + sum);
        }
        tw_report_noinline(&tagger->base, tw_decide(tagger, scores));
    }
    tagger->held = 0;
}

TW_NOINLINE void tw_dense_take(tw_linear *tagger) {
    const tw_linear_model *model = tw_model_of(tagger);
    tw_u32 *word =
        (tw_u32 *)tagger->scratch + tw_preamble_size(model) + tagger->held * tw_word_size(model);
    for (unsigned index = 0; index < tw_word_size(model); index++) {
        word[index] = index < model->group_count ? ((tw_u32 *)tagger->window)[index] : 0;
    }
    if (++tagger->held == tagger->base.config.wwin) {
        tw_dense_flush(tagger);
    }
}

#endif

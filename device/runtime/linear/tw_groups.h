/* Private: the bytes of a version 1 file, which holds a linear model in groups of tables. */
#ifndef TW_GROUPS_H
#define TW_GROUPS_H

#include "../tw_format.h"

#define TW_MAX_GROUPS 64
#define TW_MAX_ROWS 9
#define TW_MAX_LOOKAHEAD 7

enum { TW_LEXICON = 8, TW_MODEL_FLAGS = 15 };

typedef struct TW_MAY_ALIAS {
    uint32_t magic;
    uint16_t version;
    uint8_t flags, learner;
    uint32_t size, crc32;
    uint32_t feature_count;
    uint32_t dense_offset; /* 0 in a packed model */
    uint32_t scale;
    uint16_t names_size, beam_margin;
    uint8_t tag_count, first_inside, filler_tag, affix_below;
    uint8_t group_count, common_groups, earlier_count, reach;
    uint8_t window_rows, beam_width, lookahead, reserved;
    int8_t levels[16];
} tw_linear_model;

enum {
    TW_NARROW = 1,           /* weights are 4-bit indices into the model's levels */
    TW_LONG_FINGERPRINT = 2, /* 16 bits, not 12 */
    TW_DIRECT = 4,           /* the value is the bucket, which is one row */
    TW_LONG_OFFSETS = 8,
    TW_GROUP_FLAGS = 15
};

/* Templates that differ only by a shift, and so share one look-up for each token. */
typedef struct TW_MAY_ALIAS {
    uint8_t atoms[3];
    uint8_t flags;
    uint8_t first_row, rows;
    uint16_t buckets;
    uint32_t offset;
} tw_group;

#define TW_NO_ATOM 255
#define TW_LONG_ROW 15

/* Where each property of the newest token is kept. Copies of earlier values follow them. */
enum {
    TW_WORD,
    TW_SHAPE,
    TW_CAPITAL,
    TW_FIRST,
    TW_CLASS,
    TW_TAG,
    TW_PREFIX,
    TW_SUFFIX = TW_PREFIX + 4,
    TW_SLOTS = TW_SUFFIX + 5
};

/* Slot values. A small number n, such as a tag, is held as TW_NUMBER + n. */
enum { TW_ABSENT, TW_BOUNDARY, TW_NUMBER };

/* Score rows hold an even count of tags, so that they can be moved a word at a time. */
static inline unsigned tw_stride(const tw_linear_model *model) {
    return (model->tag_count + 1u) & ~1u;
}

static inline const tw_u16 *tw_bias(const tw_linear_model *model) {
    return (const tw_u16 *)(model + 1);
}

static inline const tw_group *tw_groups(const tw_linear_model *model) {
    return (const tw_group *)(tw_bias(model) + tw_stride(model));
}

/* A Viterbi model has one more group after the others, for its transitions. */
static inline unsigned tw_all_groups(const tw_linear_model *model) {
    return model->group_count + (model->beam_width ? 1u : 0u);
}

static inline const uint8_t *tw_earlier(const tw_linear_model *model) {
    return (const uint8_t *)(tw_groups(model) + tw_all_groups(model));
}

static inline const char *tw_names(const tw_linear_model *model) {
    return (const char *)tw_earlier(model) + model->earlier_count;
}

/* A dense feature is its identity, its group, and a weight for each tag. */
static inline unsigned tw_dense_quads(const tw_linear_model *model) {
    return (model->tag_count + 3u) / 4;
}

static inline unsigned tw_row_bytes(unsigned flags, unsigned weights) {
    return flags & TW_NARROW ? weights + (weights + 1) / 2 : 2 * weights;
}

static inline uint32_t tw_bucket_start(const uint8_t *directory, unsigned flags, unsigned bucket) {
    return flags & TW_LONG_OFFSETS ? ((const tw_u32 *)directory)[bucket]
                                   : ((const tw_u16 *)directory)[bucket];
}

#endif

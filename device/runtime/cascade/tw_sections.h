/* Private: the bytes of a version 2 file, which is a table of sections, and a cascade's sections.
 */
#ifndef TW_SECTIONS_H
#define TW_SECTIONS_H

#include "../tw_format.h"

enum { TW_REQUIRED = 1 };

typedef struct TW_MAY_ALIAS {
    uint16_t type, flags;
    uint32_t offset, size;
} tw_section;

/* The types of section that this runtime knows. */
enum {
    TW_SETTINGS,
    TW_NAMES,
    TW_PILOTS,
    TW_ENTRIES,
    TW_CELLS,
    TW_CANDIDATES,
    TW_TEMPLATES,
    TW_WEIGHTS,
    TW_CURVES,
    TW_CONTINUING,
    TW_INTENTS,
    TW_DIRECTORY,
    TW_FEATURES,
    TW_FILTER,
    TW_TYPES,
    TW_ALLOWED,
    TW_NUMBER_WORDS,
    TW_LISTED_NAMES,
    TW_NAME_FORMS,
    TW_KNOWN_SECTIONS
};

#define TW_GUESSES 3
#define TW_PLANS 6
#define TW_PLAN_TEMPLATES 16 /* so that the sum of their 4-bit weights fits a byte */
#define TW_MAX_REACH 3
#define TW_MAX_HELD 8
#define TW_CURVE_POINTS 32

typedef struct TW_MAY_ALIAS {
    uint8_t tag_count, first_inside, filler_tag, reach;
    uint8_t guess_classes, word_classes, guess_count, beam_width;
    uint8_t beam_margin, most_held;
    uint8_t plans[TW_PLANS + 1]; /* plan p is pairs of templates plans[p] to plans[p + 1] */
    uint8_t exit_margin, reserved[2];
    uint32_t guess_masks[TW_GUESSES];
} tw_settings;

/* What is done with the words of one class that do, or do not, start with a capital. */
typedef struct TW_MAY_ALIAS {
    uint8_t guess; /* their likeliest tag */
    uint8_t work;  /* 8 x the number of candidates + the plan */
    uint16_t at;   /* the first candidate's index or, with TW_SURE, the guess's margin */
} tw_cell;
enum { TW_SURE = TW_PLANS };

static inline unsigned tw_plan_of(const tw_cell *cell) {
    return cell->work & 7;
}

static inline unsigned tw_candidate_count(const tw_cell *cell) {
    return cell->work / 8;
}

/* A bias x 256 + a tag. */
typedef tw_u16 tw_candidate;

/* Reads two words of the records, each through a mask. */
typedef struct TW_MAY_ALIAS {
    uint32_t masks[2];
    uint32_t places; /* from the low byte: a rotation, two signed offsets from the record, a seed */
} tw_template;

/* The section of that type, or else one with no bytes. */
const tw_section *tw_find_section(const tw_model *model, unsigned type);
const void *tw_contents(const tw_model *model, unsigned type);

static inline const tw_settings *tw_settings_of(const tw_model *model) {
    return tw_contents(model, TW_SETTINGS);
}

static inline int tw_marks_spans(const tw_model *model) {
    return TW_HAS_SPAN_CASCADE && (!TW_HAS_CASCADE || model->flags & TW_SPANS);
}

/* A row of weights is a word for each eight tags. */
static inline unsigned tw_row_words(const tw_settings *settings) {
    return (settings->tag_count + 7u) / 8;
}

/* Rows overlap: one starts at each word that leaves room for it. */
static inline uint32_t tw_row_count(const tw_settings *settings, uint32_t weight_bytes) {
    return weight_bytes / 4 - tw_row_words(settings) + 1;
}

#endif

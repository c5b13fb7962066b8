/* Private: the sections of a model with intents, and its tagger's workspace. */
#ifndef TW_COMMAND_LAYOUT_H
#define TW_COMMAND_LAYOUT_H

#include "../cascade/tw_sections.h"
#include "../tagwren_commands.h"
#include "../tw_report.h"

#define TW_MAX_TYPES 127
#define TW_MAX_MATCHES 16
#define TW_MAX_NAME_WORDS 8
#define TW_LEVELS 16

typedef int16_t TW_MAY_ALIAS tw_score; /* in eighths of a bit */

typedef struct TW_MAY_ALIAS {
    uint8_t tag_count, intent_count, type_count, most_types;
    uint8_t most_words, threshold, decimal_mark, reserved;
    uint32_t kinds_used; /* a bit for each kind of feature that has weights */
    int8_t intent_levels[TW_LEVELS], slot_levels[TW_LEVELS];
} tw_command_settings;

static inline unsigned tw_slot_count(const tw_command_settings *settings) {
    return settings->tag_count / 2u;
}

/* What the decoder may give a span: a slot, and one way to find its value. */
typedef struct TW_MAY_ALIAS {
    uint8_t slot, reading, sense, is_open;
    int16_t factor; /* a number is multiplied by factor / 10^decimals */
    uint8_t decimals, reserved;
} tw_type;
enum { TW_READ_TEXT, TW_READ_NUMBER, TW_READ_DURATION, TW_READ_TIME };

/* A weight is 16 bits. From the top: its role (3), an intent (9) or a type + 1 (7) and a part of
 * the span (2), and a level (4). Type 0 stands for every type. */
enum { TW_FOR_INTENT, TW_FOR_EARLIER, TW_FOR_LATER, TW_FOR_NEAR };
enum { TW_INSIDE, TW_BEGIN, TW_END, TW_PARTS };
#define TW_ROLE_SHIFT 13
#define TW_NEAR_ROWS 5

/* A number word or a listed name. Their tables are in order of `hash`, and then of `about`. */
typedef struct TW_MAY_ALIAS {
    uint32_t hash, about;
} tw_entry;

typedef struct {
    const tw_entry *entries;
    uint32_t count;
} tw_table;

/* A name's `about`, from the top: slot (7), sense (2), whether it is a number (1), and the offset
 * of its canonical form (22). */
#define TW_SLOT_SHIFT 25
#define TW_SENSE_SHIFT 23
#define TW_IS_NUMBER (1u << 22)

/* A number word's `about` is its kind (4) above its value (28). Digits give the last two kinds. */
enum {
    TW_PLAIN,
    TW_ONES,
    TW_TENS,
    TW_HUNDREDS,
    TW_SCALE,
    TW_FRACTION,
    TW_MINUS,
    TW_POINT,
    TW_AND,
    TW_UNIT,
    TW_PART_OF_DAY,
    TW_PAST,
    TW_TO,
    TW_CLOCK,
    TW_DIGITS
};
#define TW_KIND_SHIFT 28

enum { TW_FIRST_UPPER = 1, TW_LATER_UPPER = 2, TW_AFTER_MARK = 4, TW_IN_NAME = 8 };

/* A token that the model reads. */
typedef struct TW_MAY_ALIAS {
    uint32_t start, end, hash;
    uint16_t parts[3]; /* its affixes or, with a `kind`, a number's two halves and its decimals */
    uint8_t length;
    uint8_t shape;  /* its kind x 16 + the bits above */
    uint8_t unread; /* tokens of punctuation just before it */
    uint8_t type, first, margin; /* its span's type + 1 and first word, and how sure that is */
} tw_spoken;

/* Words `first` to `last` are a name in a slot's list. An inner one lies within a longer one. */
typedef struct {
    uint8_t first, last, slot, is_inner;
} tw_match;

/* A span of one type that may end at the word being decided, or go on. */
typedef struct TW_MAY_ALIAS {
    tw_score score;
    uint8_t first, margin;
} tw_open_span;

enum { TW_ADDED, TW_LISTED };

/* After this come the words, the sums for earlier and later words, and the room that the intents'
 * scores and then the slots' decoder use. */
typedef struct TW_MAY_ALIAS {
    tw_tagger base;
    uint8_t count, match_count, is_too_long, reserved;
    uint8_t threshold, confidence, intent, has_intent;
    const tw_command_settings *settings;
    const tw_type *types;
    const tw_u16 *directory, *features;
    tw_table names[2], number_words;
    void (*on_command)(void *context);
    uint32_t buckets, names_end; /* added names' forms fill their buffer down to `names_end` */
    tw_match matches[TW_MAX_MATCHES];
} tw_commands;

/* Its size on a 32-bit board, which the host reports. */
#define TW_COMMANDS_BYTES_32 180
typedef char tw_commands_size_is_stated[sizeof(void *) != 4 ||
                                                sizeof(tw_commands) == TW_COMMANDS_BYTES_32
                                            ? 1
                                            : -1];

static inline void tw_forget_answer(tw_commands *tagger) {
    tagger->count = tagger->is_too_long = tagger->has_intent = tagger->confidence = 0;
}

static inline tw_spoken *tw_words_of(const tw_commands *tagger) {
    return (tw_spoken *)(tagger + 1);
}

/* Two sums for each type, and for every type. */
static inline tw_score *tw_far_sums(const tw_commands *tagger) {
    return (tw_score *)(tw_words_of(tagger) + tagger->settings->most_words);
}

static inline tw_score *tw_room(const tw_commands *tagger) {
    return tw_far_sums(tagger) + 2 * (tagger->settings->type_count + 1);
}

static inline size_t tw_commands_size(const tw_command_settings *settings) {
    size_t types = settings->type_count + 1u, columns = settings->most_types + 1u;
    size_t intents = (settings->intent_count + 1u) * sizeof(tw_score);
    size_t slots =
        columns * (TW_NEAR_ROWS * TW_PARTS * sizeof(tw_score) + sizeof(tw_open_span)) + types;
    return sizeof(tw_commands) + settings->most_words * sizeof(tw_spoken) +
           2 * types * sizeof(tw_score) + (((intents > slots ? intents : slots) + 3) & ~(size_t)3);
}

#endif

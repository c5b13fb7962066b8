/* Private: the sections of a model with intents, and its tagger's workspace.
 *
 * From a Pico's cold cache, fetching an instruction costs 25 times what running it does. So this
 * kernel keeps the path of a usual command short, and calls where the others would inline. */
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
    uint8_t most_words, threshold, decimal_mark, is_rich;
    int8_t whole_levels[TW_LEVELS], word_levels[TW_LEVELS];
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

/* A weight is 16 bits. From the top: its role (3), the sum that it is for (9), and its level (4).
 * The whole utterance has a sum for each intent, for none, for every type and for each type. In
 * other roles those bits are a part of a span (2), and a type + 1 or 0 for every type (7). */
enum { TW_FOR_WHOLE, TW_FOR_NEAR, TW_FOR_OWN = 3, TW_FOR_LATER = 6 };
enum { TW_INSIDE, TW_BEGIN, TW_END, TW_PARTS };
#define TW_ROLE_SHIFT 13
#define TW_ROW_CELLS 4
#define TW_NEAR_CELLS (TW_ROW_CELLS * (TW_FOR_LATER - TW_FOR_NEAR))

/* A number word or a listed name. Their tables are in order of `hash`, and then of `about`. */
typedef struct TW_MAY_ALIAS {
    uint32_t hash, about;
} tw_entry;

/* A name's `about`, from the top: slot (7), 3 less its sense (2), whether it is a number (1), and
 * the offset of its canonical form (22). */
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
    uint8_t length;
    uint8_t shape;               /* its kind x 16 + the bits above */
    uint8_t unread;              /* tokens of punctuation just before it */
    uint8_t type, first, margin; /* its span's type + 1 and first word, and how sure that is */
    uint16_t last_part;          /* its suffix or, with a kind, its decimals + 256 if negative */
    uint32_t parts;              /* its two prefixes or, with a kind, its size */
    uint32_t start, end;
    uint32_t hash, power; /* a name's hash becomes that x power + hash with this word */
} tw_spoken;

/* Words `first` to `last` are a name in a slot's list. An inner one lies within a longer one. */
typedef struct {
    uint8_t first, last, slot, is_inner;
} tw_match;

/* The decoder's sums for one type: a row for each near word and one for later words, each with a
 * cell to spare. Then its span that may end at the word being decided, or go on. */
typedef struct TW_MAY_ALIAS {
    tw_score cells[TW_NEAR_CELLS + TW_ROW_CELLS];
    tw_score open;
    uint8_t first, margin;
} tw_column;

typedef struct {
    const void *at;
    uint32_t size;
} tw_region;

/* After this come the words, the columns, the whole utterance's sums, and each type's column. */
typedef struct TW_MAY_ALIAS {
    tw_tagger base;
    const tw_command_settings *settings;
    tw_spoken *words;
    tw_column *columns;
    tw_score *sums;
    uint8_t *column_of;
    uint32_t count, match_count, has_intent, intent;
    uint32_t previous; /* the last word's stand-in */
    uint32_t turn;     /* the near rows are a ring, which has turned by this many cells */
    tw_region sections[TW_KNOWN_SECTIONS - TW_DIRECTORY], added;
    void (*on_command)(void *context);
    uint32_t names_end; /* added names' forms fill their buffer down to here */
    uint8_t threshold, confidence, is_too_long, reserved;
    tw_match matches[TW_MAX_MATCHES];
} tw_commands;

/* Its size on a 32-bit board, which the host reports. */
#define TW_COMMANDS_BYTES_32 248
typedef char tw_commands_size_is_stated
    [sizeof(void *) != 4 || sizeof(tw_commands) == TW_COMMANDS_BYTES_32 ? 1 : -1];

static inline const tw_region *tw_region_of(const tw_commands *tagger, unsigned section) {
    return &tagger->sections[section - TW_DIRECTORY];
}

static inline const tw_type *tw_types_of(const tw_commands *tagger) {
    return tw_region_of(tagger, TW_TYPES)->at;
}

static inline void tw_forget_answer(tw_commands *tagger) {
    tagger->count = tagger->has_intent = tagger->confidence = tagger->is_too_long = 0;
}

static inline tw_spoken *tw_words_of(const tw_commands *tagger) {
    return tagger->words;
}

static inline unsigned tw_sum_count(const tw_command_settings *settings) {
    return settings->intent_count + settings->type_count + 2u;
}

static inline size_t tw_commands_size(const tw_command_settings *settings) {
    return (sizeof(tw_commands) + settings->most_words * sizeof(tw_spoken) +
            (settings->most_types + 1u) * sizeof(tw_column) +
            tw_sum_count(settings) * sizeof(tw_score) + settings->type_count + 4) &
           ~(size_t)3;
}

#endif

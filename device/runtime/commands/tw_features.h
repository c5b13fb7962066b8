/* Private: a word's features, and adding their weights. */
#ifndef TW_COMMAND_FEATURES_H
#define TW_COMMAND_FEATURES_H

#include "tw_reading.h"

/* The kinds of feature. The last two are for slots alone, once the intent is known. */
enum {
    TW_KEY_WORD,
    TW_KEY_NAME_WORD,
    TW_KEY_FIXED,
    TW_KEY_PAIR,
    TW_KEY_SHAPE,
    TW_KEY_MATCH,
    TW_KEY_PREFIX_3,
    TW_KEY_PREFIX_5,
    TW_KEY_SUFFIX_3,
    TW_KEY_INTENT,
    TW_KEY_INTENT_WORD
};
/* What stands for a word in a pair, or under TW_KEY_FIXED. */
enum { TW_EDGE, TW_UNKNOWN, TW_ANY_NAME, TW_ANY_NUMBER };

#define TW_NO_COLUMN 255

static inline uint32_t tw_key(uint32_t kind, uint32_t value) {
    uint32_t key = (value + (kind << 28)) * TW_GOLDEN;
    return (key ^ key >> 15) * TW_GOLDEN;
}

/* Returns a key's weights, and sets their `end`, or returns NULL. */
TW_INLINE const tw_u16 *tw_weights_of(const tw_commands *tagger, uint32_t key, const tw_u16 **end) {
    const tw_region *directory = tw_region_of(tagger, TW_DIRECTORY);
    const tw_u16 *bucket =
        (const tw_u16 *)directory->at + ((key >> 16) * (directory->size / 2 - 1) >> 16);
    const tw_u16 *at = tw_region_of(tagger, TW_FEATURES)->at, *stop = at + bucket[1];
    for (at += bucket[0]; at != stop; at = *end) {
        uint32_t head = *at++, count = head & 15;
        count = count ? count : *at++;
        *end = at + count;
        if (!((head ^ key) << 16 >> 20)) {
            return at;
        }
    }
    return NULL;
}

TW_NOINLINE void tw_add_to_whole(const tw_commands *tagger, const tw_u16 *at, const tw_u16 *end) {
    const int8_t *levels = tagger->settings->whole_levels;
    tw_score *sums = tagger->sums;
    for (uint32_t weight; at != end && !((weight = *at++) >> TW_ROLE_SHIFT);) {
        sums[weight >> 4] += levels[weight & 15];
    }
}

/* Backwards, since the weights for the whole come first. */
TW_SHORT void tw_add_to_words(const tw_commands *tagger, const tw_u16 *start, const tw_u16 *at) {
    const uint8_t *column_of = tagger->column_of;
    for (uint32_t weight; at != start && (weight = *--at) >> TW_ROLE_SHIFT;) {
        unsigned column = column_of[weight << 21 >> 25];
        if (column != TW_NO_COLUMN) {
            /* The role and the part together number the column's cells. */
            unsigned cell = (weight >> 11) - TW_ROW_CELLS;
            if (cell < TW_NEAR_CELLS && (cell += tagger->turn) >= TW_NEAR_CELLS) {
                cell -= TW_NEAR_CELLS;
            }
            tagger->columns[column].cells[cell] += tagger->settings->word_levels[weight & 15];
        }
    }
}

/* Training defines this, to be told of each feature in place of its being added. */
#ifndef TW_SEES_FEATURE
#define TW_SEES_FEATURE(tagger, kind, value) 0
#endif

/* Returns whether the table has it. */
TW_SHORT int tw_add_key(tw_commands *tagger, uint32_t kind, uint32_t value) {
    if (TW_SEES_FEATURE(tagger, kind, value)) {
        return 1;
    }
    const tw_u16 *end, *at = tw_weights_of(tagger, tw_key(kind, value), &end);
    if (at) {
        tagger->has_intent ? tw_add_to_words(tagger, at, end) : tw_add_to_whole(tagger, at, end);
    }
    return at != NULL;
}

TW_NOINLINE void tw_add_rich_features(tw_commands *tagger, const tw_spoken *word) {
    if (word->shape < TW_IN_NAME && word->length >= 3) {
        tw_add_key(tagger, TW_KEY_PREFIX_3, word->parts & 0xFFFF);
        if (word->length >= 4) {
            tw_add_key(tagger, TW_KEY_SUFFIX_3, word->last_part);
        }
        if (word->length >= 5) {
            tw_add_key(tagger, TW_KEY_PREFIX_5, word->parts >> 16);
        }
    }
    if (tagger->has_intent) {
        tw_add_key(tagger, TW_KEY_INTENT_WORD, tagger->previous + tagger->intent * TW_GOLDEN);
    }
}

/* For each word in turn, and then for the edge after the last, which readies the next pass. */
TW_NOINLINE void tw_add_features(tw_commands *tagger, unsigned index) {
    const tw_spoken *word = tw_words_of(tagger) + index;
    uint32_t before = tagger->previous * TW_GOLDEN;
    if (index == tagger->count) {
        tagger->previous = TW_EDGE;
        tw_add_key(tagger, TW_KEY_FIXED, TW_EDGE);
        tw_add_key(tagger, TW_KEY_PAIR, before + TW_EDGE);
        return;
    }
    unsigned shape = word->shape, kind = shape >> 4;
    tagger->previous = shape & TW_IN_NAME                         ? TW_ANY_NAME
                       : kind - 1 < TW_SCALE || kind == TW_DIGITS ? TW_ANY_NUMBER
                                                                  : word->hash;
    tw_add_key(tagger, TW_KEY_PAIR, before + tagger->previous);
    if (!tw_add_key(tagger, shape & TW_IN_NAME ? TW_KEY_NAME_WORD : TW_KEY_WORD, word->hash) &&
        !(shape & TW_IN_NAME)) {
        tw_add_key(tagger, TW_KEY_FIXED, TW_UNKNOWN);
    }
    if (shape & ~(unsigned)TW_IN_NAME || !index) {
        tw_add_key(tagger, TW_KEY_SHAPE, shape + (index ? 0 : 256));
    }
    if (tagger->settings->is_rich) {
        tw_add_rich_features(tagger, word);
    }
    const tw_match *match = tagger->matches;
    for (unsigned left = tagger->match_count; left; left--, match++) {
        if (match->first <= index && index <= match->last) {
            tw_add_key(tagger, TW_KEY_MATCH,
                       match->slot * 8u + match->is_inner * 4u + (match->first == index) * 2u +
                           (match->last == index));
        }
    }
}

#endif

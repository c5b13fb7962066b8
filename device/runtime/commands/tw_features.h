/* Private: a word's features, and their weights. */
#ifndef TW_COMMAND_FEATURES_H
#define TW_COMMAND_FEATURES_H

#include "tw_reading.h"

/* A key's low four bits. The last two are for slots alone, once the intent is known. */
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

#define TW_MAX_KEYS (8 + TW_MAX_MATCHES)

TW_NOINLINE uint32_t tw_key(uint32_t kind, uint32_t value) {
    uint32_t key = (value + (kind << 28) + 1) * TW_GOLDEN;
    return ((key ^ key >> 15) * TW_GOLDEN & ~15u) | kind;
}

TW_NOINLINE uint32_t tw_stand_in(const tw_commands *tagger, unsigned index) {
    if (index >= tagger->count) {
        return TW_EDGE;
    }
    const tw_spoken *word = tw_words_of(tagger) + index;
    unsigned kind = tw_kind_of(word);
    return word->shape & TW_IN_NAME                 ? TW_ANY_NAME
           : kind - 1 < TW_SCALE || kind == TW_DIGITS ? TW_ANY_NUMBER
                                                    : word->hash;
}

/* Writes the keys of a word, or of the edge after the last, and returns their end. */
TW_NOINLINE uint32_t *tw_keys_of(const tw_commands *tagger, unsigned index, uint32_t *key) {
    const tw_spoken *word = tw_words_of(tagger) + index;
    uint32_t identity = tw_stand_in(tagger, index);
    *key++ = tw_key(TW_KEY_PAIR, tw_stand_in(tagger, index - 1) * TW_GOLDEN + identity);
    if (index == tagger->count) {
        *key++ = tw_key(TW_KEY_FIXED, TW_EDGE);
        return key;
    }
    unsigned shape = word->shape;
    *key++ = tw_key(shape & TW_IN_NAME ? TW_KEY_NAME_WORD : TW_KEY_WORD, word->hash);
    *key++ = tw_key(TW_KEY_SHAPE, shape + (index ? 0 : 256));
    /* Affixes need 3, 5 and 4 characters. */
    for (unsigned part = 0; shape < TW_IN_NAME && part < 3; part++) {
        if (word->length >= (0x453u >> 4 * part & 15)) {
            *key++ = tw_key(TW_KEY_PREFIX_3 + part, word->parts[part]);
        }
    }
    const tw_match *match = tagger->matches;
    for (unsigned left = tagger->match_count; left; left--, match++) {
        if (match->first <= index && index <= match->last) {
            *key++ = tw_key(TW_KEY_MATCH, match->slot * 8u + match->is_inner * 4u +
                                              (match->first == index) * 2u +
                                              (match->last == index));
        }
    }
    if (tagger->has_intent) {
        *key++ = tw_key(TW_KEY_INTENT, tagger->intent);
        *key++ = tw_key(TW_KEY_INTENT_WORD, identity + tagger->intent * TW_GOLDEN);
    }
    return key;
}

typedef struct {
    const tw_u16 *at, *end;
} tw_weights;

/* Returns whether the table has the key. */
TW_INLINE int tw_search(const tw_commands *tagger, uint32_t key, tw_weights *found) {
    const tw_u16 *bucket = tagger->directory + ((key >> 16) * tagger->buckets >> 16);
    const tw_u16 *at = tagger->features + bucket[0], *end = tagger->features + bucket[1];
    while (at != end) {
        uint32_t head = *at++, count = head & 15;
        count = count ? count : *at++;
        if ((uint16_t)(head ^ key) < 16) {
            found->at = at, found->end = at + count;
            return 1;
        }
        at += count;
    }
    return 0;
}

/* The same, but a word that the table lacks has the weights of all unknown words. */
TW_NOINLINE int tw_weights_of(const tw_commands *tagger, uint32_t key, tw_weights *found) {
    while (!(tagger->settings->kinds_used >> (key & 15) & 1) || !tw_search(tagger, key, found)) {
        if (key & 15) {
            return 0;
        }
        key = tw_key(TW_KEY_FIXED, TW_UNKNOWN);
    }
    return 1;
}

#endif

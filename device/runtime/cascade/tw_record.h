/* Private: from a token to the record that templates read, and from a template to its row. */
#ifndef TW_RECORD_H
#define TW_RECORD_H

#include "../tw_chars.h"
#include "tw_sections.h"

/* All zeros for a place outside the sentence. */
typedef struct TW_MAY_ALIAS {
    uint32_t words; /* from the low half: the word, and the sentence's first word */
    uint32_t kinds; /* from the low byte: class + 1, guess + 1, shape, the tag before + 1 */
    uint32_t ending, beginning; /* six bits for each letter, the last letter lowest */
} tw_record;

enum {
    TW_STARTS_UPPER = 1,
    TW_HAS_UPPER = 2,
    TW_HAS_LETTER = 4,
    TW_HAS_DIGIT = 8,
    TW_HAS_HYPHEN = 16,
    TW_HAS_STOP = 32,
    TW_HAS_OTHER = 64,
    TW_STARTS_SENTENCE = 128
};

#define TW_AFFIX_LETTERS 5
#define TW_RADIX 129u /* a shift and an add */
#define TW_SCRAMBLE 0x85EBCA6Bu

static inline uint32_t tw_rotate(uint32_t word, uint32_t bits) {
    return word >> (bits & 31) | word << (-bits & 31);
}

/* A token as it has been read. A shape of 0 means that nothing was left of it. */
typedef struct {
    uint32_t hash, shape, ending, beginning;
} tw_spelling;

/* Reads a character other than a to z, as its lower case, and gives its bit of the shape. */
TW_INLINE uint32_t tw_read_other(const uint8_t **at, const uint8_t *end, uint32_t *bit) {
    uint32_t c = tw_next_char(at, end);
    c = c == TW_CURLY_APOSTROPHE || c == 0xB4 || c == 0x2BC ? '\'' : c;
    tw_kind kind = c >= 0x80      ? tw_char_kind(c)
                   : c - 'A' < 26 ? TW_UPPER
                   : c - '0' < 10 ? TW_DIGIT
                                  : TW_PUNCTUATION;
    if (kind <= TW_SYMBOL) {
        *bit = c == '-' ? TW_HAS_HYPHEN : c == '.' ? TW_HAS_STOP : TW_HAS_OTHER;
    } else if (kind == TW_UPPER) {
        *bit = TW_HAS_UPPER;
        return tw_lower(c);
    } else {
        *bit = kind == TW_DIGIT ? TW_HAS_DIGIT : TW_HAS_LETTER;
    }
    return c;
}

TW_NOINLINE void tw_spell_any(tw_spelling *out, const uint8_t *at, size_t length, int speech) {
    uint32_t hash = 0, shape = 0, ending = 0;
    int room = 6 * TW_AFFIX_LETTERS; /* the bits of the beginning that are still empty */
    out->beginning = 0;
    for (const uint8_t *end = length ? at + length : at; at != end;) {
        uint32_t code = *at - 96u, added = code, bit = TW_HAS_LETTER;
        if (code - 1 < 26) {
            at++;
        } else {
            const uint8_t *next = at;
            uint32_t c = tw_read_other(&next, end, &bit);
            at = next;
            if (speech && bit >= TW_HAS_HYPHEN) {
                continue;
            }
            if (bit == TW_HAS_UPPER) {
                bit = speech ? TW_HAS_LETTER : shape ? TW_HAS_UPPER : TW_STARTS_UPPER;
            }
            added = c < 0x80 ? c - 96 : c * TW_SCRAMBLE;
            code = c - 'a' < 26 ? c - 96 : c & 63;
            if (c >= 0x1000) { /* Large scripts need two codes to tell their characters apart. */
                ending = ending << 6 | (c >> 6 & 63);
                if ((room -= 6) >= 0) {
                    out->beginning = ending << room;
                }
            }
        }
        shape |= bit;
        hash = hash * TW_RADIX + added;
        ending = ending << 6 | code;
        if ((room -= 6) >= 0) {
            out->beginning = ending << room;
        }
    }
    out->hash = tw_mix(hash, TW_SEED);
    out->shape = shape;
    out->ending = ending;
}

/* The letters of a plain word, as far as they have been read. */
typedef struct {
    uint32_t hash, ending;
} tw_letters_read;

TW_INLINE void tw_read_letter(tw_letters_read *read, uint32_t code) {
    read->hash = read->hash * TW_RADIX + code;
    read->ending = read->ending << 6 | code;
}

/* Most tokens are the letters a to z, perhaps after a capital, or a comma or full stop. This leaves
 * their beginning to tw_plain_beginning(), since only unknown words need it. `scanned` has the
 * letters already if its ending is not 0. */
TW_INLINE int tw_spell_plain(tw_spelling *out, const uint8_t *at, size_t length, int speech,
                             tw_letters_read *scanned) {
    uint32_t first = *at;
    tw_letters_read read = {first & 31, first & 31};
    uint32_t shape = TW_HAS_LETTER;
    if (first - 'a' >= 26) {
        if (speech) {
            return 0;
        } else if (first - 'A' < 26) {
            shape = length > 1 ? TW_STARTS_UPPER | TW_HAS_LETTER : TW_STARTS_UPPER;
        } else if (length == 1 && (first | 2) == '.') {
            shape = first == '.' ? TW_HAS_STOP : TW_HAS_OTHER;
            read.ending = first;
            read.hash = first - 96;
        } else {
            return 0;
        }
    }
    if (scanned->ending) {
        read = *scanned;
        scanned->ending = 0;
        length = 1; /* so that no letter is left to read */
    }
    for (const uint8_t *end = at + length; ++at != end;) {
        uint32_t code = *at - 96u;
        if (code - 1 >= 26) {
            return 0;
        }
        tw_read_letter(&read, code);
    }
    out->hash = tw_mix(read.hash, TW_SEED);
    out->shape = shape;
    out->ending = read.ending;
    return 1;
}

static inline uint32_t tw_plain_beginning(const uint8_t *at, size_t length, uint32_t ending) {
    if (length <= TW_AFFIX_LETTERS) {
        return ending << 6 * (TW_AFFIX_LETTERS - length);
    }
    uint32_t beginning = 0;
    for (unsigned place = 0; place < TW_AFFIX_LETTERS; place++) {
        beginning = beginning << 6 | (at[place] & 31u);
    }
    return beginning;
}

static inline size_t tw_bytes_read(size_t length) {
    return length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES;
}

/* What the lexicon is asked for a word that it lacks. */
static inline uint32_t tw_guess_key(uint32_t shape, uint32_t ending, uint32_t mask) {
    return tw_mix(tw_mix(mask, shape), ending & mask);
}

/* The low half checks a lexicon's entry, and stands for a known word in its record. */
static inline uint32_t tw_fold(uint32_t key) {
    return key ^ key >> 16;
}

/* Joins the two words that a template read. Times TW_GOLDEN, its top half chooses the row. */
static inline uint32_t tw_feature(const tw_template *reader, uint32_t places, uint32_t one,
                                  uint32_t other) {
    return (one & reader->masks[0]) + tw_rotate(other & reader->masks[1], places) + places;
}

/* The top half of a hash, as a number below `count`. */
static inline uint32_t tw_scale(uint32_t hash, uint32_t count) {
    return (hash >> 16) * count >> 16;
}

#endif

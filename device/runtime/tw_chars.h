/* Private: decoding UTF-8, and classifying characters. */
#ifndef TW_CHARS_H
#define TW_CHARS_H

#include "tagwren.h"

#define TW_REPLACEMENT_CHAR 0xFFFDu
#define TW_CURLY_APOSTROPHE 0x2019
#define TW_MINUS_SIGN 0x2212

/* Only Latin, Greek and Cyrillic letters have a case. The vowel signs of other scripts are
 * TW_UNCASED like their letters, which keeps them in their word. */
typedef enum {
    TW_SPACE,
    TW_PUNCTUATION,
    TW_SYMBOL,
    TW_DIGIT,
    TW_UPPER,
    TW_LOWER,
    TW_MARK,
    TW_UNCASED
} tw_kind;

/* Reads the character at *at, which must be before `end`, and moves *at past it. A byte that
 * starts no valid sequence is read alone, as TW_REPLACEMENT_CHAR. */
uint32_t tw_next_char(const uint8_t **at, const uint8_t *end);

uint32_t tw_lower(uint32_t c);
tw_kind tw_char_kind(uint32_t c);

/* A hash starts as TW_SEED, and takes in one character at a time. */
#define TW_SEED 0x811C9DC5u
#define TW_GOLDEN 0x9E3779B1u
static inline uint32_t tw_mix(uint32_t hash, uint32_t c) {
    return (hash + c) * TW_GOLDEN;
}

#endif

/* Private: from a token to the record of a spoken word. */
#ifndef TW_COMMAND_READING_H
#define TW_COMMAND_READING_H

#include "../tw_chars.h"
#include "tw_decimal.h"

#define TW_WORD_RADIX 0x01000193u

static inline unsigned tw_kind_of(const tw_spoken *word) {
    return word->shape >> 4;
}

/* Most words are no name and no number word, and this spares them the search. */
TW_INLINE int tw_may_be_listed(const tw_region *filter, uint32_t hash) {
    hash *= TW_GOLDEN;
    uint32_t bits = ((const tw_u32 *)filter->at)[(hash >> 16) * (filter->size / 4) >> 16];
    return bits << (hash >> 11 & 31) >> 31 && bits << (hash >> 6 & 31) >> 31;
}

/* The number of a table's entries that come before this one. */
TW_NOINLINE uint32_t tw_seek(const tw_region *table, uint32_t hash, uint32_t about) {
    uint32_t low = 0;
    for (uint32_t high = table->size / sizeof(tw_entry); low != high;) {
        uint32_t middle = (low + high) / 2;
        const tw_entry *entry = (const tw_entry *)table->at + middle;
        if (entry->hash < hash || (entry->hash == hash && entry->about < about)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

#define TW_NO_ENTRY UINT32_MAX

/* The least `about` of this hash that is not below `least`. */
TW_NOINLINE uint32_t tw_about(const tw_region *table, uint32_t hash, uint32_t least) {
    const tw_entry *entries = table->at;
    uint32_t index = tw_seek(table, hash, least);
    return index < table->size / sizeof *entries && entries[index].hash == hash
               ? entries[index].about
               : TW_NO_ENTRY;
}

/* Reads a character other than a to z, in lower case. Returns 0 for one that is not read. */
TW_SHORT uint32_t tw_spoken_char(tw_spoken *word, const uint8_t **at, const uint8_t *start,
                                 const uint8_t *end) {
    const uint8_t *here = *at;
    uint32_t c = *here, lower = c + ('a' - 'A');
    if (c >= 0x80) {
        c = tw_next_char(at, end);
        if (c == TW_MINUS_SIGN) {
            return *at != end && tw_is_digit(**at) ? '-' : 0;
        }
        if (tw_char_kind(c) <= TW_PUNCTUATION || c == 0xB4 || c == 0x2BC) {
            return 0;
        }
        lower = tw_lower(c);
    } else if (++*at, tw_is_digit(c)) {
        return c;
    } else if (c - ',' < 4 || c == ':') { /* 1/2 is not 12, and -1 is not 1 */
        unsigned before = here == start ? 0 : here[-1];
        int counts = c == '-' ? before < 0x80 && (before | 0x20) - 'a' >= 26 : tw_is_digit(before);
        return counts && *at != end && tw_is_digit(**at) ? c : 0;
    } else if (c - 'A' >= 26) {
        return c - '$' < 3 || c == '+' ? c : 0;
    }
    word->shape |= lower == c ? 0 : here == start ? TW_FIRST_UPPER : TW_LATER_UPPER;
    return lower;
}

/* Hashes the characters that are read. A name's hash is that of its words run together. */
TW_INLINE void tw_spell(tw_spoken *word, const uint8_t *start, const uint8_t *end,
                        int with_affixes) {
    uint32_t hash = 0, power = 1, ending = 0, length = 0;
    word->shape = 0;
    for (const uint8_t *at = start; at != end;) {
        uint32_t c = *at++;
        if (c - 'a' >= 26) {
            const uint8_t *next = at - 1;
            c = tw_spoken_char(word, &next, start, end);
            at = next;
            if (!c) {
                continue;
            }
        }
        hash = hash * TW_WORD_RADIX + c;
        power *= TW_WORD_RADIX;
        length++;
        if (with_affixes) {
            ending = (ending << 11) + c;
            word->last_part = (uint16_t)(ending * TW_GOLDEN >> 16);
            if (length == 3 || length == 5) {
                uint32_t prefix = hash * TW_GOLDEN >> 16;
                word->parts = length == 3 ? prefix : word->parts | prefix << 16;
            }
        }
    }
    word->hash = hash;
    word->power = power;
    word->length = (uint8_t)length;
}

TW_NOINLINE void tw_spell_word(tw_spoken *word, const uint8_t *start, const uint8_t *end) {
    tw_spell(word, start, end, 0);
}

TW_NOINLINE void tw_spell_with_affixes(tw_spoken *word, const uint8_t *start, const uint8_t *end) {
    tw_spell(word, start, end, 1);
}

/* Notes a word's kind and value, if it is a number or one of the number words. */
TW_INLINE void tw_note_number(const tw_commands *tagger, tw_spoken *word, const uint8_t *start,
                              const uint8_t *end) {
    tw_decimal number;
    unsigned kind;
    if (tw_is_digit(end[-1]) &&
        (kind = tw_read_digits(&number, start, end, tagger->settings->decimal_mark))) {
        word->parts = number.size;
        word->last_part = (uint16_t)(number.decimals | number.is_negative << 8);
    } else {
        uint32_t about = tw_may_be_listed(tw_region_of(tagger, TW_FILTER), word->hash)
                             ? tw_about(tw_region_of(tagger, TW_NUMBER_WORDS), word->hash, 0)
                             : TW_NO_ENTRY;
        if (about == TW_NO_ENTRY) {
            return;
        }
        kind = about >> TW_KIND_SHIFT;
        word->parts = about & ((1u << TW_KIND_SHIFT) - 1);
        /* Whether it is a fraction in figures. The signs for those start with this byte. */
        word->last_part = kind == TW_FRACTION && (tw_is_digit(*start) || *start == 0xC2);
    }
    word->shape |= (uint8_t)(kind << 4);
}

#endif

/* Private: from a token to the record of a spoken word. */
#ifndef TW_COMMAND_READING_H
#define TW_COMMAND_READING_H

#include "../tw_chars.h"
#include "tw_decimal.h"

#define TW_WORD_RADIX 0x01000193u

enum { TW_PREFIX_3, TW_PREFIX_5, TW_SUFFIX_3 };

static inline unsigned tw_kind_of(const tw_spoken *word) {
    return word->shape >> 4;
}

static inline uint32_t tw_size_of(const tw_spoken *word) {
    return word->parts[0] | (uint32_t)word->parts[1] << 16;
}

/* The first entry whose hash is not below `hash`, or the table's end. */
TW_NOINLINE const tw_entry *tw_seek(const tw_table *table, uint32_t hash) {
    const tw_entry *entry = table->entries;
    for (uint32_t count = table->count; count; count /= 2) {
        if (entry[count / 2].hash < hash) {
            entry += count / 2 + 1;
            count--;
        }
    }
    return entry;
}

static inline int tw_is_at(const tw_table *table, const tw_entry *entry, uint32_t hash) {
    return table->count && entry != table->entries + table->count && entry->hash == hash;
}

/* Reads a character other than a to z, in lower case. Returns 0 for one that is not read. */
TW_NOINLINE uint32_t tw_spoken_char(tw_spoken *word, const uint8_t **at, const uint8_t *start,
                                    const uint8_t *end) {
    const uint8_t *here = *at;
    uint32_t c = *here;
    if (c >= 0x80) {
        c = tw_next_char(at, end);
        tw_kind kind = tw_char_kind(c);
        if (kind <= TW_PUNCTUATION || c == 0xB4 || c == 0x2BC || c == TW_MINUS_SIGN) {
            return 0;
        }
        word->shape |= kind != TW_UPPER ? 0 : here == start ? TW_FIRST_UPPER : TW_LATER_UPPER;
        return tw_lower(c);
    }
    ++*at;
    if (c - 'A' < 26) {
        word->shape |= here == start ? TW_FIRST_UPPER : TW_LATER_UPPER;
        return c + ('a' - 'A');
    }
    if (c - ',' < 4 || c == ':') { /* 1/2 is not 12 */
        return here != start && *at != end && tw_is_digit(here[-1]) && tw_is_digit(**at) ? c : 0;
    }
    return tw_is_digit(c) || c - '$' < 3 || c == '+' ? c : 0;
}

/* Hashes the characters that are read. A name's hash is that of its words run together. */
TW_NOINLINE void tw_spell_word(tw_spoken *word, const uint8_t *start, const uint8_t *end) {
    uint32_t hash = 0, ending = 0, length = 0;
    word->shape = 0;
    for (const uint8_t *at = start; at != end;) {
        uint32_t c = *at;
        if (c - 'a' < 26) {
            at++;
        } else {
            const uint8_t *next = at;
            c = tw_spoken_char(word, &next, start, end);
            at = next;
            if (!c) {
                continue;
            }
        }
        hash = hash * TW_WORD_RADIX + c;
        ending = (ending << 11) + c;
        if (++length == 3 || length == 5) {
            word->parts[length / 4] = (uint16_t)(hash * TW_GOLDEN >> 16);
        }
    }
    word->parts[TW_SUFFIX_3] = (uint16_t)(ending * TW_GOLDEN >> 16);
    word->hash = hash;
    word->length = (uint8_t)length;
}

/* Notes a word's kind and value, if it is a number or one of the number words. */
TW_NOINLINE void tw_note_number(const tw_commands *tagger, tw_spoken *word, const uint8_t *start,
                                const uint8_t *end) {
    tw_decimal number = {0, 0, 0};
    unsigned kind = TW_PLAIN;
    if (tw_is_digit(end[-1])) {
        kind = tw_read_digits(&number, start, end, tagger->settings->decimal_mark);
    }
    if (kind == TW_PLAIN) {
        const tw_entry *entry = tw_seek(&tagger->number_words, word->hash);
        if (!tw_is_at(&tagger->number_words, entry, word->hash) ||
            (kind = entry->about >> TW_KIND_SHIFT) == TW_PLAIN) {
            return;
        }
        number.size = entry->about & ((1u << TW_KIND_SHIFT) - 1);
        number.decimals = number.is_negative = 0;
    }
    word->shape |= (uint8_t)(kind << 4);
    word->parts[0] = (uint16_t)number.size;
    word->parts[1] = (uint16_t)(number.size >> 16);
    word->parts[2] = (uint16_t)(number.decimals | number.is_negative << 8);
}

#endif

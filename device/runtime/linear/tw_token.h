/* Private: from a token to the values that templates read. */
#ifndef TW_TOKEN_H
#define TW_TOKEN_H

#include "../tw_chars.h"
#include "tw_groups.h"

#define TW_HASHED 0x80000000u /* keeps a hash apart from TW_ABSENT and the small numbers */
#define TW_SHAPE_SYMBOLS 6

/* What tw_read_token() leaves for tw_read_affixes(). */
typedef struct {
    uint32_t count;
    const uint8_t *plain; /* a token of ASCII letters is read again; for any other, NULL */
    uint32_t last[8];     /* character i is at i % 8 */
} tw_letters;

typedef struct {
    uint32_t hash, symbol;
    unsigned symbols, run;
} tw_shape;

static inline void tw_extend_shape(tw_shape *s, uint32_t symbol, unsigned longest_run) {
    s->run = symbol == s->symbol ? s->run + 1 : 1;
    s->symbol = symbol;
    if (s->run <= longest_run && s->symbols < TW_SHAPE_SYMBOLS) {
        s->hash = tw_mix(s->hash, symbol);
        s->symbols++;
    }
}

TW_NOINLINE void tw_read_any(uint32_t *values, tw_letters *letters, const uint8_t *at,
                             size_t length, int speech) {
    uint32_t word = TW_SEED, count = 0;
    tw_shape s = {TW_SEED, 0, 0, 0};
    values[TW_CAPITAL] = TW_NUMBER;
    for (const uint8_t *end = length ? at + length : at; at != end;) {
        uint32_t c = *at++;
        if (c - 'a' < 26) {
            tw_extend_shape(&s, 'x', 1);
        } else {
            tw_kind kind = TW_UPPER;
            if (c - 'A' < 26) {
                c += 'a' - 'A';
            } else {
                const uint8_t *next = at - 1;
                c = tw_next_char(&next, end);
                at = next;
                kind = tw_char_kind(c);
                c = kind == TW_UPPER ? tw_lower(c) : c == TW_CURLY_APOSTROPHE ? '\'' : c;
            }
            if (kind <= TW_SYMBOL) {
                if (speech) {
                    continue;
                }
                tw_extend_shape(&s, c < 0x80 || kind == TW_PUNCTUATION ? c : 's', 2);
            } else if (kind == TW_UPPER && !speech) {
                values[TW_CAPITAL] |= count == 0;
                tw_extend_shape(&s, 'X', 2);
            } else if (kind == TW_DIGIT) {
                tw_extend_shape(&s, 'd', 4);
            } else if (kind != TW_MARK) {
                tw_extend_shape(&s, kind == TW_UNCASED ? 'u' : 'x', 1);
            }
        }
        word = tw_mix(word, c);
        if (count < 4) {
            values[TW_PREFIX + count] = word | TW_HASHED;
        }
        letters->last[count++ & 7] = c;
    }
    letters->count = count;
    letters->plain = NULL;
    values[TW_WORD] = word | TW_HASHED;
    values[TW_SHAPE] = s.hash | TW_HASHED;
}

/* Most tokens are the letters a to z, perhaps after a capital, or one mark of punctuation. */
TW_INLINE int tw_read_plain(uint32_t *values, tw_letters *letters, const uint8_t *token,
                            size_t length, int speech) {
    uint32_t first = token[0], word = tw_mix(TW_SEED, first | 0x20);
    uint32_t shape = tw_mix(TW_SEED, 'x'), capital = TW_NUMBER;
    if (first - 'a' >= 26) {
        if (speech) {
            return 0;
        }
        if (first - 'A' < 26) {
            shape = length > 1 ? tw_mix(tw_mix(TW_SEED, 'X'), 'x') : tw_mix(TW_SEED, 'X');
            capital++;
        } else if (length == 1 && first - ' ' < 16) {
            shape = word;
        } else {
            return 0;
        }
    }
    for (const uint8_t *at = token + 1; at != token + length; at++) {
        if (*at - (uint32_t)'a' >= 26) {
            return 0;
        }
        word = tw_mix(word, *at);
    }
    letters->count = (uint32_t)length;
    letters->plain = token;
    values[TW_WORD] = word | TW_HASHED;
    values[TW_SHAPE] = shape | TW_HASHED;
    values[TW_CAPITAL] = capital;
    return 1;
}

/* Fills the word, shape and capital slots. With `speech`, case, punctuation, symbols and spaces
 * are dropped, and letters->count is 0 if nothing is left. */
TW_INLINE void tw_read_token(uint32_t *values, tw_letters *letters, const char *token,
                             size_t length, int speech) {
    const uint8_t *bytes = (const uint8_t *)token;
    length = length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES;
    if (!TW_FAST || !length || !tw_read_plain(values, letters, bytes, length, speech)) {
        tw_read_any(values, letters, bytes, length, speech);
    }
}

/* Fills the prefix and suffix slots, while the token is still there. */
TW_NOINLINE void tw_read_affixes(uint32_t *values, const tw_letters *letters) {
    uint32_t prefix = TW_SEED, suffix = TW_SEED, count = letters->count;
    const uint8_t *plain = TW_FAST ? letters->plain : NULL;
    for (unsigned taken = 0; taken < 5; taken++) {
        if (taken >= count) {
            values[TW_SUFFIX + taken] = TW_ABSENT;
            if (taken < 4) {
                values[TW_PREFIX + taken] = TW_ABSENT;
            }
            continue;
        }
        uint32_t place = count - 1 - taken;
        suffix = tw_mix(suffix, plain ? plain[place] | 0x20u : letters->last[place & 7]);
        values[TW_SUFFIX + taken] = suffix | TW_HASHED;
        if (plain && taken < 4) {
            prefix = tw_mix(prefix, plain[taken] | 0x20u);
            values[TW_PREFIX + taken] = prefix | TW_HASHED;
        }
    }
}

#endif

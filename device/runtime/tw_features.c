#include "tw_features.h"

#include "tw_chars.h"

#define SEED 0x811C9DC5u
#define HASHED 0x80000000u /* keeps a hash apart from TW_ABSENT and the small numbers */
#define SHAPE_SYMBOLS 6
#define CURLY_APOSTROPHE 0x2019

static inline uint32_t mix(uint32_t hash, uint32_t c) {
    return (hash + c) * 0x9E3779B1u;
}

typedef struct {
    uint32_t hash, symbol;
    unsigned symbols, run;
} shape;

static inline void extend_shape(shape *s, uint32_t symbol, unsigned longest_run) {
    s->run = symbol == s->symbol ? s->run + 1 : 1;
    s->symbol = symbol;
    if (s->run <= longest_run && s->symbols < SHAPE_SYMBOLS) {
        s->hash = mix(s->hash, symbol);
        s->symbols++;
    }
}

void tw_read_token(uint32_t *values, tw_letters *letters, const char *token, size_t length,
                   int speech) {
    const uint8_t *at = (const uint8_t *)token;
    const uint8_t *end =
        length ? at + (length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES) : at;
    uint32_t word = SEED, count = 0;
    shape s = {SEED, 0, 0, 0};
    values[TW_CAPITAL] = TW_NUMBER;
    while (at != end) {
        uint32_t c = *at++;
        if (c - 'a' < 26) {
            extend_shape(&s, 'x', 1);
        } else {
            tw_kind kind = TW_UPPER;
            if (c - 'A' < 26) {
                c += 'a' - 'A';
            } else {
                const uint8_t *next = at - 1;
                c = tw_next_char(&next, end);
                at = next;
                kind = tw_char_kind(c);
                c = kind == TW_UPPER ? tw_lower(c) : c == CURLY_APOSTROPHE ? '\'' : c;
            }
            if (kind <= TW_SYMBOL) {
                if (speech) {
                    continue;
                }
                extend_shape(&s, c < 0x80 || kind == TW_PUNCTUATION ? c : 's', 2);
            } else if (kind == TW_UPPER && !speech) {
                values[TW_CAPITAL] |= count == 0;
                extend_shape(&s, 'X', 2);
            } else if (kind == TW_DIGIT) {
                extend_shape(&s, 'd', 4);
            } else if (kind != TW_MARK) {
                extend_shape(&s, kind == TW_UNCASED ? 'u' : 'x', 1);
            }
        }
        for (;;) {
            word = mix(word, c);
            if (count < 4) {
                values[TW_PREFIX + count] = word | HASHED;
            }
            letters->last[count++ & 7] = c;
            /* Most text is runs of a to z, which leave the shape as it is. */
            if (s.symbol != 'x' || at == end || (c = *at) - 'a' >= 26) {
                break;
            }
            at++;
        }
    }
    letters->count = count;
    values[TW_WORD] = word | HASHED;
    values[TW_SHAPE] = s.hash | HASHED;
}

void tw_read_affixes(uint32_t *values, const tw_letters *letters) {
    uint32_t suffix = SEED, count = letters->count;
    for (unsigned taken = 0; taken < 5; taken++) {
        if (taken < count) {
            suffix = mix(suffix, letters->last[(count - 1 - taken) & 7]);
            values[TW_SUFFIX + taken] = suffix | HASHED;
        } else {
            values[TW_SUFFIX + taken] = TW_ABSENT;
            if (taken < 4) {
                values[TW_PREFIX + taken] = TW_ABSENT;
            }
        }
    }
}

/* Private: from a token to the values that templates read, and from those to table keys. */
#ifndef TW_FEATURES_H
#define TW_FEATURES_H

#include "tw_format.h"

/* What tw_read_token() leaves for tw_read_affixes(). */
typedef struct {
    uint32_t count;
    uint32_t last[8]; /* character i is at i % 8 */
} tw_letters;

/* Fills the word, shape, capital and prefix slots. With `speech`, case, punctuation, symbols and
 * spaces are dropped, and letters->count is 0 if nothing is left. */
void tw_read_token(uint32_t *values, tw_letters *letters, const char *token, size_t length,
                   int speech);

/* Completes the prefix and suffix slots. Those longer than letters->count become absent. */
void tw_read_affixes(uint32_t *values, const tw_letters *letters);

static inline uint32_t tw_join(uint32_t left, uint32_t right) {
    return left && right ? (left * 0x2C1B3C6Du + right) | 0x80000000u : TW_ABSENT;
}

static inline uint32_t tw_group_value(const tw_group *group, const uint32_t *values) {
    uint32_t value = values[group->atoms[0]];
    if (group->atoms[1] != TW_NO_ATOM) {
        value = tw_join(value, values[group->atoms[1]]);
        if (group->atoms[2] != TW_NO_ATOM) {
            value = tw_join(value, values[group->atoms[2]]);
        }
    }
    return value;
}

/* The bucket in the upper half, and the long fingerprint in the lower. */
static inline uint32_t tw_identity(uint32_t value, uint32_t buckets) {
    uint32_t key = (value ^ value >> 15) * 0x85EBCA6Bu;
    return ((key >> 16) * buckets & 0xFFFF0000u) | (key & 0xFFFF);
}

#endif

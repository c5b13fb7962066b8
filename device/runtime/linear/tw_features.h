/* Private: from the values that templates read to table keys. */
#ifndef TW_FEATURES_H
#define TW_FEATURES_H

#include "tw_groups.h"

static inline uint32_t tw_join(uint32_t left, uint32_t right) {
    return left && right ? (left * 0x2C1B3C6Du + right) | 0x80000000u : TW_ABSENT;
}

TW_INLINE uint32_t tw_group_value(const tw_group *group, const uint32_t *values) {
    uint32_t value = values[group->atoms[0]];
    for (unsigned atom = 1; atom < 3 && group->atoms[atom] != TW_NO_ATOM; atom++) {
        value = tw_join(value, values[group->atoms[atom]]);
    }
    return value;
}

/* The bucket in the upper half, and the long fingerprint in the lower. */
static inline uint32_t tw_identity(uint32_t value, uint32_t buckets) {
    uint32_t key = (value ^ value >> 15) * 0x85EBCA6Bu;
    return ((key >> 16) * buckets & 0xFFFF0000u) | (key & 0xFFFF);
}

#endif

/* A hash table of features by value. Binary search would take most of a prediction's time. */
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uint32_t value;
    int32_t number_plus_one; /* 0 in an empty slot */
} slot;

static slot *probe(slot *table, int bits, uint32_t value) {
    size_t at = (size_t)(value * 0x9E3779B97F4A7C15u >> (64 - bits));
    while (table[at].number_plus_one && table[at].value != value) {
        at = (at + 1) & (((size_t)1 << bits) - 1);
    }
    return table + at;
}

/* Writes the number that goes with each wanted value, or -1. Of equal values the first counts.
 * Returns 0 if memory ran out. */
int twl_look_up(const uint32_t *values, const int64_t *numbers, size_t count,
                const uint32_t *wanted, size_t wanted_count, int32_t *found) {
    int bits = 4;
    while ((size_t)1 << bits < 4 * count) {
        bits++;
    }
    slot *table = calloc((size_t)1 << bits, sizeof *table);
    if (!table) {
        return 0;
    }
    while (count--) {
        *probe(table, bits, values[count]) = (slot){values[count], (int32_t)numbers[count] + 1};
    }
    for (size_t index = 0; index < wanted_count; index++) {
        found[index] = probe(table, bits, wanted[index])->number_plus_one - 1;
    }
    free(table);
    return 1;
}

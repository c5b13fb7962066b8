/* Private: exact decimal numbers, and reading them from digits. */
#ifndef TW_DECIMAL_H
#define TW_DECIMAL_H

#include "tw_layout.h"

/* A product or sum that passes INT32_MAX stays at this. */
#define TW_TOO_LARGE 0x80000000u
#define TW_MAX_DECIMALS 9

typedef struct {
    uint32_t size; /* the number is size / 10^decimals */
    uint8_t decimals, is_negative;
} tw_decimal;

/* By shifts, since a Cortex-M0 would need a library to divide. Both are at most 2^31. */
TW_NOINLINE uint32_t tw_divide(uint32_t rest, uint32_t divisor) {
    uint32_t quotient = 0, bit = 1;
    for (; divisor < rest; divisor *= 2) {
        bit *= 2;
    }
    for (; bit; bit /= 2, divisor /= 2) {
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= bit;
        }
    }
    return quotient;
}

/* size x factor + added. None is above TW_TOO_LARGE. */
TW_NOINLINE uint32_t tw_times_plus(uint32_t size, uint32_t factor, uint32_t added) {
    if ((size | added) >= TW_TOO_LARGE ||
        ((size | factor) >> 15 && factor && size > tw_divide(TW_TOO_LARGE, factor))) {
        return TW_TOO_LARGE;
    }
    size = size * factor + added;
    return size < TW_TOO_LARGE ? size : TW_TOO_LARGE;
}

static inline int tw_is_digit(unsigned byte) {
    return byte - '0' < 10;
}

/* Reads a whole token such as -1,200.5 or 7:30. Returns TW_DIGITS, TW_CLOCK or TW_PLAIN. */
TW_SHORT unsigned tw_read_digits(tw_decimal *number, const uint8_t *at, const uint8_t *end,
                                 unsigned decimal_mark) {
    unsigned sign = end - at > 3 && at[0] == 0xE2 && at[1] == 0x88 && at[2] == 0x92 ? 3 : 0;
    sign += at != end && *at == '-';
    uint32_t size = 0, clock = 0;
    unsigned decimals = 0, colons = 0, has_point = 0;
    const uint8_t *start = at += sign;
    for (; at != end; at++) {
        if (tw_is_digit(*at)) {
            size = tw_times_plus(size, 10, *at - (unsigned)'0');
            decimals += has_point;
            continue;
        }
        int run = 0; /* the digits after this mark */
        while (run + 1 < end - at && tw_is_digit(at[run + 1])) {
            run++;
        }
        if (!run || has_point) {
            return TW_PLAIN;
        } else if (*at == ':' && run == 2 && at[1] < '6' && at != start && !sign && colons++ < 2) {
            clock = tw_times_plus(clock, 60, size);
            size = 0;
        } else if (colons || (*at | 2) != '.') {
            return TW_PLAIN;
        } else { /* The other mark, before three digits, only groups thousands. */
            has_point = *at == decimal_mark || run != 3 || !size;
        }
    }
    if (colons) {
        size = tw_times_plus(tw_times_plus(clock, 60, size), colons == 1 ? 60 : 1, 0);
    }
    number->size = size;
    number->decimals = (uint8_t)decimals;
    number->is_negative = sign != 0;
    return at == start || size == TW_TOO_LARGE ? TW_PLAIN : colons ? TW_CLOCK : TW_DIGITS;
}

#endif

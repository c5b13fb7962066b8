/* exp and log in plain arithmetic. A C library's differ in their last bits from one machine to the
 * next, and then so would the models. */
#ifndef LEARN_MATH_H
#define LEARN_MATH_H

#include <stdint.h>
#include <string.h>

#define MAX_TAGS 256
#define LN2 0.69314718f
#define MIN_EXPONENT -40.0f /* products of two such numbers are still normal floats */

static inline float plain_exp(float x) {
    x = x < MIN_EXPONENT ? MIN_EXPONENT : x > -MIN_EXPONENT ? -MIN_EXPONENT : x;
    int32_t biased = (int32_t)(x * (1 / LN2) + 127.5f), bits = biased << 23;
    float r = x - (float)(biased - 127) * LN2, power;
    memcpy(&power, &bits, sizeof power);
    float tail = 1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f));
    return power * (1 + r * (1 + r * (0.5f + r * (1 / 6.0f + r * tail))));
}

static inline float plain_log(float x) {
    int32_t bits;
    x = x < 1e-35f ? 1e-35f : x;
    memcpy(&bits, &x, sizeof bits);
    int32_t exponent = (bits + 0x004AFB0D) / 0x00800000 - 127; /* leaves x in [0.707, 1.414) */
    bits -= exponent * 0x00800000;
    memcpy(&x, &bits, sizeof x);
    float s = (x - 1) / (x + 1), square = s * s;
    return (float)exponent * LN2 +
           s * (2 + square * (2 / 3.0f + square * (0.4f + square * (2 / 7.0f))));
}

/* Scales `values` to sum to 1, and returns what they summed to. */
static inline float normalise(float *values, int count) {
    float sum = 0;
    for (int index = 0; index < count; index++) {
        sum += values[index];
    }
    float factor = sum > 1e-36f ? 1 / sum : 0;
    for (int index = 0; index < count; index++) {
        values[index] *= factor;
    }
    return sum;
}

/* Replaces each score by exp(score - highest), and returns the highest. */
static inline float exponentiate(float *scores, int count) {
    float highest = scores[0];
    for (int index = 1; index < count; index++) {
        highest = scores[index] > highest ? scores[index] : highest;
    }
    for (int index = 0; index < count; index++) {
        scores[index] = plain_exp(scores[index] - highest);
    }
    return highest;
}

#endif

#include "tw_slow_clock.h"

#define SHIFT 15
/* A match any nearer could pass before it is armed. */
#define MIN_COUNTS 3

/* Returns the tick at which the counter became `count`. */
static uint32_t advance(tw_slow_clock *clock, uint32_t count) {
    clock->edge += (uint64_t)((count - clock->count) & clock->mask) * clock->ticks_hz;
    clock->count = count;
    return (uint32_t)(clock->edge >> SHIFT);
}

/* `ticks` in counts, rounded up, or `most` if that is less. The compiler's 64-bit division would
 * take more room than a micro:bit has. */
static uint32_t counts_in(uint32_t ticks, uint32_t hz, uint32_t most) {
    uint64_t rest = ((uint64_t)ticks << SHIFT) + hz - 1, part = hz;
    uint32_t counts = 0, bit = 1;
    for (; part < rest && bit <= most; part *= 2) {
        bit *= 2;
    }
    for (; bit; bit /= 2, part /= 2) {
        if (rest >= part) {
            rest -= part;
            counts |= bit;
        }
    }
    return counts < most ? counts : most;
}

uint32_t tw_slow_alarm(tw_slow_clock *clock, uint32_t count, uint32_t now, uint32_t *alarm) {
    uint32_t hz = clock->ticks_hz, per_count = (hz >> SHIFT) + 1, edge = advance(clock, count);
    /* Aligning the two clocks at every rest would add a rounding error to every period. */
    if (now - edge + per_count > 3 * per_count) {
        edge = now - per_count / 2;
        clock->edge = (uint64_t)edge << SHIFT;
    }
    int32_t ahead = (int32_t)(*alarm - edge);
    uint32_t counts = ahead > 0 ? counts_in((uint32_t)ahead, hz, clock->mask / 2) : 0;
    counts = counts < MIN_COUNTS ? MIN_COUNTS : counts;
    clock->rested_at = now;
    *alarm = (uint32_t)((clock->edge + (uint64_t)counts * hz) >> SHIFT);
    return (count + counts) & clock->mask;
}

uint32_t tw_slow_ticks(tw_slow_clock *clock, uint32_t count) {
    uint32_t edge = advance(clock, count);
    return (int32_t)(edge - clock->rested_at) > 0 ? edge : clock->rested_at;
}

/* Private: choosing the intent, or none. */
#ifndef TW_COMMAND_INTENT_H
#define TW_COMMAND_INTENT_H

#include "tw_features.h"

#define TW_EVEN_ODDS 32768u
#define TW_NO_ODDS 128 /* a score so far behind has no chance at all */

/* The odds of a score that is `behind` the best. */
TW_NOINLINE uint32_t tw_odds(uint32_t behind) {
    static const uint16_t eighths[] = {32768, 30048, 27554, 25268, 23170, 21247, 19484, 17867};
    return behind < TW_NO_ODDS ? (uint32_t)eighths[behind % 8] >> behind / 8 : 0;
}

/* Clears whole words, so perhaps two bytes past `end`. */
TW_NOINLINE void tw_clear(void *start, const void *end) {
    for (volatile tw_u32 *at = start; (const char *)at < (const char *)end;) { /* no memset */
        *at++ = 0;
    }
}

TW_SHORT void tw_choose_intent(tw_commands *tagger) {
    tw_score *sums = tagger->sums;
    tw_clear(sums, tagger->column_of);
    for (unsigned index = 0; index <= tagger->count; index++) {
        tw_add_features(tagger, index);
    }
    const tw_score *none = sums + tagger->settings->intent_count, *best = sums, *sum;
    for (sum = sums; ++sum != none;) {
        best = *sum > *best ? sum : best;
    }
    int top = *best > *none ? *best : *none;
    uint32_t total = 0;
    for (sum = sums; sum <= none; sum++) {
        if (top - *sum < TW_NO_ODDS) {
            total += tw_odds((uint32_t)(top - *sum));
        }
    }
    tagger->intent = (uint32_t)(best - sums);
    tagger->confidence = (uint8_t)tw_divide(100 * tw_odds((uint32_t)(top - *best)), total);
    tagger->has_intent = tagger->confidence >= tagger->threshold;
}

#endif

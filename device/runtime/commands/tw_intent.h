/* Private: choosing the intent, or none. */
#ifndef TW_COMMAND_INTENT_H
#define TW_COMMAND_INTENT_H

#include "tw_features.h"

/* 2^15 x the odds of a score that is `behind` the best. */
TW_NOINLINE uint32_t tw_odds(uint32_t behind) {
    static const uint16_t eighths[] = {32768, 30048, 27554, 25268, 23170, 21247, 19484, 17867};
    return behind < 128 ? (uint32_t)eighths[behind % 8] >> behind / 8 : 0;
}

TW_NOINLINE void tw_clear(tw_score *scores, unsigned count) {
    while (count) {
        ((volatile tw_score *)scores)[--count] = 0; /* volatile: no memset */
    }
}

/* This pass also totals what the words say of earlier ones, which saves the decoder a pass. */
TW_NOINLINE void tw_add_for_intent(const tw_commands *tagger, const tw_weights *weights,
                                   tw_score *scores, tw_score *far) {
    const tw_command_settings *settings = tagger->settings;
    for (const tw_u16 *at = weights->at; at != weights->end; at++) {
        unsigned weight = *at;
        if (weight >> TW_ROLE_SHIFT == TW_FOR_INTENT) {
            scores[weight >> 4] += settings->intent_levels[weight & 15];
        } else if (weight >> TW_ROLE_SHIFT == TW_FOR_EARLIER) {
            far[2 * (weight >> 6 & 127)] += settings->slot_levels[weight & 15];
        } else {
            break;
        }
    }
}

TW_NOINLINE void tw_choose_intent(tw_commands *tagger) {
    tw_score *far = tw_far_sums(tagger), *scores = tw_room(tagger);
    unsigned none = tagger->settings->intent_count, best = 0;
    tw_clear(far, (unsigned)(scores - far) + none + 1);
    for (unsigned index = 0; index <= tagger->count; index++) {
        uint32_t keys[TW_MAX_KEYS], *end = tw_keys_of(tagger, index, keys);
        for (const uint32_t *key = keys; key != end; key++) {
            tw_weights weights;
            if (tw_weights_of(tagger, *key, &weights)) {
                tw_add_for_intent(tagger, &weights, scores, far);
            }
        }
    }
    for (unsigned intent = 1; intent < none; intent++) {
        best = scores[intent] > scores[best] ? intent : best;
    }
    int top = scores[best] > scores[none] ? scores[best] : scores[none];
    uint32_t total = 0;
    for (unsigned intent = 0; intent <= none; intent++) {
        total += tw_odds((uint32_t)(top - scores[intent]));
    }
    tagger->confidence = (uint8_t)tw_divide(100 * tw_odds((uint32_t)(top - scores[best])), total);
    tagger->intent = (uint8_t)best;
    tagger->has_intent = tagger->confidence >= tagger->threshold;
}

#endif

/* Private. Greedy decoding: the best tag that may follow the last. The lowest wins a tie. */
#ifndef TW_GREEDY_H
#define TW_GREEDY_H

#include "tw_state.h"

static inline uint32_t tw_larger(uint32_t one, uint32_t other) {
    return other > one ? other : one;
}

/* The best score in the upper half, and 7 minus its index in the lower. */
TW_INLINE uint32_t tw_best_of_eight(const tw_u16 *scores) {
    uint32_t rank = 0;
#ifdef __GNUC__
#pragma GCC unroll 8
#endif
    for (unsigned place = 0; place < 8; place++) {
        rank = tw_larger(rank, (uint32_t)scores[place] << 16 | (7 - place));
    }
    return rank;
}

TW_INLINE unsigned tw_best_below(const tw_u16 *scores, unsigned count) {
    const tw_u16 *at = scores, *best = scores;
    unsigned top = 0;
    /* Common tags come first, so most later groups of eight are skipped. */
    for (const tw_u16 *end = scores + (TW_FAST ? count & ~7u : 0); at != end;) {
        uint32_t rank = tw_best_of_eight(at), gaps = tw_gaps_to(rank >> 16);
        top = rank >> 16;
        best = at + 7 - (rank & 7);
        do {
            at += 8;
        } while (at != end && !tw_any_above(at, gaps));
    }
    for (; at != scores + count; at++) {
        if (*at > top) {
            top = *at;
            best = at;
        }
    }
    return (unsigned)(best - scores);
}

/* The tag of the oldest token. */
TW_INLINE unsigned tw_decide(const tw_linear *tagger, const tw_u16 *scores) {
    const tw_linear_model *model = tw_model_of(tagger);
    TW_OBSERVE(tagger, scores);
    unsigned best = tw_best_below(scores, model->first_inside);
    if (model->flags & TW_SPANS && !(tagger->base.oldest->marks & TW_OPENS)) {
        unsigned inside =
            tw_continuation(model->first_inside, model->tag_count, tagger->base.last_tag);
        if (scores[inside] > scores[best]) {
            return inside;
        }
    }
    return best;
}

#endif

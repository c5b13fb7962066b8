/* Private: the state of a tagger of a version 1 model. */
#ifndef TW_STATE_H
#define TW_STATE_H

#include "../tw_report.h"
#include "tw_features.h"

typedef struct {
    tw_tagger base;
    const tw_group *groups;

    /* Score rows slide along a buffer, from the ring's end: row 0 is the next token to decide, row
     * `reach` the newest, and those after it collect earlier tokens' weights for tokens still to
     * come. */
    tw_u16 *window, *last_window;
    const tw_u16 *blank_row;
    const uint8_t *earlier;

    void *scratch; /* Viterbi's paths, or the dense kernel's word window */
#ifdef TW_HOST
    void (*observe)(void *context, const tw_u16 *scores); /* for confidences */
#endif

    uint16_t stride;
    uint16_t held;          /* words in Viterbi's lookahead or the dense kernel's window */
    uint8_t steps_to_first; /* steps left until row 0 is the sentence's first token */
    uint8_t path_count;
    uint32_t values[];
} tw_linear;

/* The size above with 32-bit pointers, so that the host can tell what a board will need. */
#define TW_STATE_BYTES_32 88
typedef char
    tw_state_size_is_as_stated[sizeof(void *) != 4 || sizeof(tw_linear) == TW_STATE_BYTES_32 ? 1
                                                                                             : -1];

#ifdef TW_HOST
#define TW_OBSERVE(tagger, scores)                                                                 \
    ((tagger)->observe ? (tagger)->observe((tagger)->base.config.context, scores) : (void)0)
#else
#define TW_OBSERVE(tagger, scores) ((void)0)
#endif

/* Volatile prevents ldm and stm, which on an XScale take two cycles more than single accesses. */
#if defined(__arm__) && !defined(__thumb__)
typedef volatile tw_u32 tw_pair;
#else
typedef tw_u32 tw_pair;
#endif

TW_INLINE void tw_copy_scores(tw_u16 *to, const tw_u16 *from, unsigned count) {
    tw_pair *out = (tw_pair *)to;
    const tw_pair *in = (const tw_pair *)from;
    for (; TW_FAST && count >= 16; count -= 16, in += 8, out += 8) {
        uint32_t a = in[0], b = in[1], c = in[2], d = in[3];
        out[0] = a, out[1] = b, out[2] = c, out[3] = d;
        a = in[4], b = in[5], c = in[6], d = in[7];
        out[4] = a, out[5] = b, out[6] = c, out[7] = d;
    }
    for (; count; count -= 2) {
        *out++ = *in++;
    }
}

/* Whether any of eight scores is above `threshold`. Scores have 15 bits, so adding
 * 0x7FFF - threshold to two at once sets the top bit of each that is. */
static inline uint32_t tw_gaps_to(uint32_t threshold) {
    return 0x7FFF7FFFu - (threshold | threshold << 16);
}

TW_INLINE int tw_any_above(const tw_u16 *scores, uint32_t gaps) {
    const tw_pair *pairs = (const tw_pair *)scores;
    uint32_t a = pairs[0], b = pairs[1], c = pairs[2], d = pairs[3];
    return (((a + gaps) | (b + gaps) | (c + gaps) | (d + gaps)) & 0x80008000u) != 0;
}

static inline const tw_linear_model *tw_model_of(const tw_linear *tagger) {
    return (const tw_linear_model *)tagger->base.model;
}

static inline tw_u16 *tw_buffer(const tw_linear *tagger) {
    return (tw_u16 *)tagger->base.ring_end;
}

#endif

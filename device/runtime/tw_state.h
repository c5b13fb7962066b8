/* Private: a tagger's state.
 *
 * The kernels, the decoders and the reporting are headers that tw_tagger.c includes. A call costs
 * an XScale some 25 cycles, and a word would need seven of them. */
#ifndef TW_STATE_H
#define TW_STATE_H

#include "tw_features.h"

/* A token that has been pushed and not yet reported. */
typedef struct {
    uint32_t start, end;
    uint32_t marks; /* TW_OPENS, plus TW_UNREAD for each token of punctuation just before it */
} tw_pending;
enum { TW_OPENS = 1, TW_UNREAD = 2 };

/* TW_OPENED after a sentence's first token; TW_READING after the first that the model reads. */
enum { TW_BETWEEN, TW_OPENED, TW_READING };

struct tw_tagger {
    const tw_model *model;
    const tw_group *groups;
    tw_config config;

    /* Score rows slide along a buffer: row 0 is the next token to decide, row `reach` the
     * newest, and those after it collect earlier tokens' weights for tokens still to come. */
    tw_u16 *window, *buffer, *last_window;
    const tw_u16 *blank_row;
    const uint8_t *earlier;

    tw_pending *oldest, *vacant, *ring, *ring_end;
    void *scratch; /* Viterbi's paths, or the dense kernel's word window */
#ifdef TW_HOST
    void (*observe)(void *context, const tw_u16 *scores); /* for confidences */
#endif

    uint32_t unread;
    uint32_t span_start, span_end;
    uint16_t stride;
    uint16_t held; /* words in Viterbi's lookahead or the dense kernel's window */
    uint8_t phase;
    uint8_t steps_to_first; /* steps left until row 0 is the sentence's first token */
    uint8_t last_tag, span_tag, path_count;
    uint32_t values[];
};

/* The size above with 32-bit pointers, so that the host can tell what a board will need. */
#define TW_STATE_BYTES_32 88
typedef char
    tw_state_size_is_as_stated[sizeof(void *) != 4 || sizeof(tw_tagger) == TW_STATE_BYTES_32 ? 1
                                                                                             : -1];

#ifdef TW_HOST
#define TW_OBSERVE(tagger, scores)                                                                 \
    ((tagger)->observe ? (tagger)->observe((tagger)->config.context, scores) : (void)0)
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

/* The one I- tag that may follow `tag`, or 0 for none. */
static inline unsigned tw_continuation(const tw_model *model, unsigned tag) {
    unsigned inside = tag < model->first_inside ? tag + model->first_inside - 1 : tag;
    return tag && inside < model->tag_count ? inside : 0;
}

#endif

/* Private: a tagger's state, and what the runtime's files ask of each other. */
#ifndef TW_STATE_H
#define TW_STATE_H

#include "tw_features.h"

/* A token that has been pushed and not yet reported. */
typedef struct {
    uint32_t start, end;
    uint32_t marks; /* TW_OPENS, plus TW_UNREAD for each token of punctuation just before it */
} tw_pending;
enum { TW_OPENS = 1, TW_UNREAD = 2 };

/* The best path that ends in one tag. */
typedef struct {
    int32_t rank;     /* score * 256 + 255 - tag, so that the lower tag wins a tie */
    uint32_t tags[2]; /* a byte a token, the newest lowest */
} tw_path;

/* A sentence is opened by its first token, and being read once one was not punctuation alone. */
enum { TW_BETWEEN, TW_OPENED, TW_READING };

struct tw_tagger {
    const tw_model *model;
    const tw_group *groups;
    tw_config config;

    /* Score rows slide along a buffer: row 0 is the next token to decide, row `reach` the
     * newest, and those after it collect what earlier tokens say of the tokens to come. */
    tw_u16 *window, *buffer, *last_window;
    const tw_u16 *blank_row;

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
#define TW_STATE_BYTES_32 84
typedef char
    tw_state_size_is_as_stated[sizeof(void *) != 4 || sizeof(tw_tagger) == TW_STATE_BYTES_32 ? 1
                                                                                             : -1];

/* tw_packed.c. tw_add_word() looks the word up in the lexicon, and returns its class. */
unsigned tw_add_word(const tw_tagger *tagger);
void tw_add_groups(const tw_tagger *tagger, const tw_group *group, const tw_group *end);
void tw_add_transitions(const tw_tagger *tagger, uint32_t value, tw_u16 *scores);
int tw_group_holds(const tw_model *model, unsigned index, uint32_t value);

/* tw_greedy.c: decides and reports the oldest token. */
unsigned tw_decide(tw_tagger *tagger, const tw_u16 *scores);

/* tw_viterbi.c */
size_t tw_viterbi_bytes(const tw_model *model);
void tw_viterbi_step(tw_tagger *tagger);
void tw_viterbi_end(tw_tagger *tagger);

/* tw_dense.c. Its window rows hold a feature's identity for each group, in place of scores. */
size_t tw_dense_bytes(const tw_model *model, unsigned wwin);
uint32_t tw_dense_identity(const tw_group *group, uint32_t value);
void tw_dense_note(const tw_tagger *tagger);
void tw_dense_take(tw_tagger *tagger);
void tw_dense_flush(tw_tagger *tagger);

/* tw_report.c */
void tw_report(tw_tagger *tagger, unsigned tag);
void tw_report_end(tw_tagger *tagger, uint32_t marks);

#ifdef TW_HOST
#define TW_OBSERVE(tagger, scores)                                                                 \
    ((tagger)->observe ? (tagger)->observe((tagger)->config.context, scores) : (void)0)
#else
#define TW_OBSERVE(tagger, scores) ((void)0)
#endif

static inline void tw_copy_scores(tw_u16 *to, const tw_u16 *from, unsigned count) {
    tw_u32 *out = (tw_u32 *)to;
    const tw_u32 *in = (const tw_u32 *)from;
#ifndef __OPTIMIZE_SIZE__
    for (; count >= 8; count -= 8, in += 4, out += 4) {
        uint32_t a = in[0], b = in[1], c = in[2], d = in[3];
        out[0] = a, out[1] = b, out[2] = c, out[3] = d;
    }
#endif
    for (; count; count -= 2) {
        *out++ = *in++;
    }
}

/* The one I- tag that may follow `tag`, or 0 for none. */
static inline unsigned tw_continuation(const tw_model *model, unsigned tag) {
    unsigned inside = tag < model->first_inside ? tag + model->first_inside - 1 : tag;
    return tag && inside < model->tag_count ? inside : 0;
}

#endif

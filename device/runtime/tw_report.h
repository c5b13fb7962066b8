/* Private: what every kernel's tagger starts with, and reporting words and spans in their order.
 *
 * The kernels are headers that tw_tagger.c includes. A call costs an XScale some 25 cycles, and a
 * word would need seven of them. */
#ifndef TW_REPORT_H
#define TW_REPORT_H

#include "tw_format.h"

/* A token that has been pushed and not yet reported. */
typedef struct {
    uint32_t start, end;
    uint32_t marks; /* TW_OPENS, plus TW_UNREAD for each token of punctuation just before it */
} tw_pending;
enum { TW_OPENS = 1, TW_UNREAD = 2 };

/* TW_OPENED after a sentence's first token; TW_READING after the first that the model reads. */
enum { TW_BETWEEN, TW_OPENED, TW_READING };

/* A confidence is kept as a point on a cascade's curves or a command's margin, or as this. */
#define TW_CERTAIN 255

enum { TW_LINEAR_KERNEL, TW_CASCADE_KERNEL, TW_COMMAND_KERNEL };

struct TW_MAY_ALIAS tw_tagger {
    const tw_model *model;
    tw_config config;
    tw_pending *oldest, *vacant, *ring, *ring_end;
    uint8_t kernel, phase;
    uint8_t first_inside, filler_tag;
    uint8_t last_tag, span_tag;
    uint8_t word_point, span_point;
    uint32_t unread;
    uint32_t span_start, span_end;
};

static inline int tw_runs_commands(const tw_tagger *tagger) {
    return TW_HAS_COMMANDS && (!TW_HAS_TAGGERS || tagger->kernel == TW_COMMAND_KERNEL);
}

static inline int tw_runs_cascade(const tw_tagger *tagger) {
    return TW_HAS_CASCADES &&
           (!(TW_HAS_VERSION_1 || TW_HAS_COMMANDS) || tagger->kernel == TW_CASCADE_KERNEL);
}

static inline void tw_start_reporting(tw_tagger *tagger, void *ring, void *ring_end,
                                      uint8_t first_inside, uint8_t filler_tag) {
    tagger->oldest = tagger->vacant = tagger->ring = ring;
    tagger->ring_end = ring_end;
    tagger->first_inside = first_inside;
    tagger->filler_tag = filler_tag;
}

/* The one I- tag that may follow `tag`, or 0 for none. */
static inline unsigned tw_continuation(unsigned first_inside, unsigned tag_count, unsigned tag) {
    unsigned inside = tag < first_inside ? tag + first_inside - 1 : tag;
    return tag && inside < tag_count ? inside : 0;
}

/* Queues a token that the model reads, whose end is noted. Returns whether it is the first. */
TW_INLINE unsigned tw_enqueue(tw_tagger *tagger, uint32_t start) {
    tw_pending *token = tagger->vacant;
    unsigned opens = tagger->phase == TW_OPENED;
    tagger->phase = TW_READING;
    token->start = start;
    token->marks = tagger->unread | opens;
    tagger->unread = 0;
    tagger->vacant = token + 1 == tagger->ring_end ? tagger->ring : token + 1;
    return opens;
}

TW_NOINLINE void tw_close_span(tw_tagger *tagger) {
    if (tagger->span_tag) {
        const char *name = tw_tag_name(tagger->model, tagger->span_tag);
        tw_span span = {tagger->span_start, tagger->span_end, name + 2};
        tagger->span_tag = 0;
        tagger->config.on_span(tagger->config.context, &span);
    }
}

/* Reports the tokens of punctuation that `marks` counts, at `place`. */
TW_NOINLINE void tw_report_unread(tw_tagger *tagger, uint32_t marks, uint32_t place, unsigned tag) {
    uint8_t next_point = tagger->word_point;
    tagger->word_point = TW_CERTAIN;
    for (; marks >= TW_UNREAD && tagger->config.on_word;
         marks = (marks - TW_UNREAD) & ~(uint32_t)TW_OPENS) {
        tw_word word = {place, place, (uint8_t)tag, marks & TW_OPENS};
        tagger->config.on_word(tagger->config.context, &word);
    }
    tagger->word_point = next_point;
}

#define TW_HAS_SPANS (TW_HAS_VERSION_1 || TW_HAS_SPAN_CASCADE)

/* Gives the oldest pending token its tag. */
TW_INLINE void tw_report(tw_tagger *tagger, unsigned tag) {
    tw_pending *token = tagger->oldest;
    tagger->oldest = token + 1 == tagger->ring_end ? tagger->ring : token + 1;
    tagger->last_tag = (uint8_t)tag;
    if (TW_HAS_SPANS && tagger->config.on_span) {
        if (tag < tagger->first_inside) {
            tw_close_span(tagger);
            tagger->span_tag = (uint8_t)tag;
            tagger->span_start = token->start;
        }
        tagger->span_end = token->end;
    }
    if (token->marks >= TW_UNREAD) {
        tw_report_unread(tagger, token->marks, token->start,
                         tag < tagger->first_inside ? tagger->filler_tag : tag);
    }
    if (tagger->config.on_word) {
        tw_word word = {token->start, token->end, (uint8_t)tag, token->marks == TW_OPENS};
        tagger->config.on_word(tagger->config.context, &word);
    }
}

static inline void tw_report_end(tw_tagger *tagger, uint32_t marks) {
    if (TW_HAS_SPANS) {
        tw_close_span(tagger);
    }
    tw_report_unread(tagger, marks, tagger->vacant->end, tagger->filler_tag);
}

/* One copy for the decoders that are not on the quickest path. */
TW_NOINLINE void tw_report_noinline(tw_tagger *tagger, unsigned tag) {
    tw_report(tagger, tag);
}

#endif

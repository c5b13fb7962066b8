/* Private: reporting words and spans to the caller, in the order of the text. */
#ifndef TW_REPORT_H
#define TW_REPORT_H

#include "tw_state.h"

TW_NOINLINE void tw_close_span(tw_tagger *tagger) {
    if (tagger->span_tag) {
        const char *name = tw_tag_name(tagger->model, tagger->span_tag);
        tw_span span = {tagger->span_start, tagger->span_end, name + 2};
        tagger->span_tag = 0;
        tagger->config.on_span(tagger->config.context, &span);
    }
}

/* Reports the tokens of punctuation that `marks` counts, at `place`. */
TW_NOINLINE void tw_report_unread(const tw_tagger *tagger, uint32_t marks, uint32_t place,
                                  unsigned tag) {
    for (; marks >= TW_UNREAD && tagger->config.on_word;
         marks = (marks - TW_UNREAD) & ~(uint32_t)TW_OPENS) {
        tw_word word = {place, place, (uint8_t)tag, marks & TW_OPENS};
        tagger->config.on_word(tagger->config.context, &word);
    }
}

TW_INLINE void tw_report(tw_tagger *tagger, unsigned tag) {
    const tw_model *model = tagger->model;
    tw_pending *token = tagger->oldest;
    tagger->oldest = token + 1 == tagger->ring_end ? tagger->ring : token + 1;
    tagger->last_tag = (uint8_t)tag;
    if (tagger->config.on_span) {
        if (tag < model->first_inside) {
            tw_close_span(tagger);
            tagger->span_tag = (uint8_t)tag;
            tagger->span_start = token->start;
        }
        tagger->span_end = token->end;
    }
    if (token->marks >= TW_UNREAD) {
        tw_report_unread(tagger, token->marks, token->start,
                         tag < model->first_inside ? model->filler_tag : tag);
    }
    if (tagger->config.on_word) {
        tw_word word = {token->start, token->end, (uint8_t)tag, token->marks == TW_OPENS};
        tagger->config.on_word(tagger->config.context, &word);
    }
}

static inline void tw_report_end(tw_tagger *tagger, uint32_t marks) {
    tw_close_span(tagger);
    tw_report_unread(tagger, marks, tagger->vacant->end, tagger->model->filler_tag);
}

/* One copy for the decoders that are not on the quickest path. */
TW_NOINLINE void tw_report_noinline(tw_tagger *tagger, unsigned tag) {
    tw_report(tagger, tag);
}

#endif

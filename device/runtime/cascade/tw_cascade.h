/* Private: lays out a cascade's workspace, and hands its tokens to one of the two kernels. */
#ifndef TW_CASCADE_H
#define TW_CASCADE_H

#include "tw_spans.h"
#include "tw_words.h"

static size_t tw_cascade_size(const tw_model *model) {
    const tw_settings *settings = tw_settings_of(model);
    return sizeof(tw_cascade) + (tw_marks_spans(model)
                                     ? tw_paths_bytes(settings) + tw_pending_bytes(settings)
                                     : tw_waiting_bytes(model));
}

static void tw_cascade_start(tw_cascade *tagger) {
    const tw_model *model = tagger->base.model;
    const tw_settings *settings = tagger->settings = tw_settings_of(model);
    tagger->base.filler_tag = settings->filler_tag;
    if (tw_marks_spans(model)) {
        uint8_t *ring = (uint8_t *)(tagger + 1) + tw_paths_bytes(settings);
        tw_start_reporting(&tagger->base, ring, ring + tw_pending_bytes(settings),
                           settings->first_inside, 0);
        tagger->continuing = tw_contents(model, TW_CONTINUING);
    }
    tagger->behind = (uint8_t)(settings->reach * sizeof(tw_record));
    tagger->speech = model->flags & TW_SPEECH;
    tagger->guess_classes = settings->guess_classes;
    tagger->word_classes = settings->word_classes;
    tagger->pilots = tw_contents(model, TW_PILOTS);
    tagger->entries = tw_contents(model, TW_ENTRIES);
    tagger->cells = tw_contents(model, TW_CELLS);
    tagger->candidates = tw_contents(model, TW_CANDIDATES);
    tagger->templates = tw_contents(model, TW_TEMPLATES);
    tagger->weights = tw_contents(model, TW_WEIGHTS);
    tagger->buckets = tw_find_section(model, TW_PILOTS)->size;
    tagger->slots = tw_find_section(model, TW_ENTRIES)->size / 2;
    tagger->rows = tw_row_count(settings, tw_find_section(model, TW_WEIGHTS)->size);
}

static inline int tw_runs_spans(const tw_cascade *tagger) {
    return TW_HAS_SPAN_CASCADE && (!TW_HAS_CASCADE || tagger->continuing);
}

TW_INLINE void tw_cascade_push(tw_cascade *tagger, const char *token, size_t length,
                               uint32_t offset) {
    if (tw_runs_spans(tagger)) {
        tw_push_span(tagger, token, length, offset);
    } else {
        tw_push_word(tagger, token, length, offset);
    }
}

TW_NOINLINE void tw_cascade_end(tw_cascade *tagger) {
    tw_tagger *base = &tagger->base;
    if (base->phase == TW_READING) {
        tw_runs_spans(tagger) ? tw_end_spans(tagger) : tw_end_words(tagger);
    }
    if (base->unread) {
        uint32_t place = tw_runs_spans(tagger) ? base->vacant->end : base->span_end;
        tw_report_unread(base, base->unread | (base->phase == TW_OPENED), place, base->filler_tag);
    }
    base->unread = 0;
    base->phase = TW_BETWEEN;
}

static inline int tw_percent_at(const tw_tagger *tagger, unsigned point) {
    return point == TW_CERTAIN ? 100
                               : ((const uint8_t *)tw_contents(tagger->model, TW_CURVES))[point];
}

#endif

/* Private. The word window: lays out the workspace, and moves tokens through it step by step. */
#ifndef TW_WINDOW_H
#define TW_WINDOW_H

#include "tw_dense.h"
#include "tw_greedy.h"
#include "tw_packed.h"
#include "tw_token.h"
#include "tw_viterbi.h"

#define DEFAULT_WWIN 10
#define DEFAULT_FWIN 50
/* Spare rows make the window slide less often. They are added up to this many bytes. */
#define BUFFER_BYTES 1100

#define IS_DENSE(model) (TW_HAS_DENSE && (!TW_HAS_PACKED || (model)->dense_offset != 0))
#define HAS_BEAM(model) (TW_HAS_PACKED && (model)->beam_width)

/* Offsets into the workspace. */
typedef struct {
    size_t ring, buffer, scratch, end;
    unsigned stride, wwin;
} layout;

static void lay_out(layout *plan, const tw_linear_model *model, const tw_config *config) {
    size_t scratch_bytes = model->beam_width ? tw_viterbi_bytes(model) : 0;
    unsigned waiting = model->reach + model->lookahead + 1u;
    plan->stride = tw_stride(model);
    plan->wwin = config && config->wwin ? config->wwin : DEFAULT_WWIN;
    if (IS_DENSE(model)) {
        plan->stride = 2u * model->group_count;
        waiting += plan->wwin;
        scratch_bytes = tw_dense_bytes(model, plan->wwin);
    }
    size_t row_bytes = 2 * plan->stride, buffer_bytes = model->window_rows * row_bytes;
    for (unsigned spare = 5u * (model->window_rows - 1u);
         spare && buffer_bytes + row_bytes + scratch_bytes <= BUFFER_BYTES; spare--) {
        buffer_bytes += row_bytes;
    }
    plan->ring = sizeof(tw_linear) + 4u * (TW_SLOTS + model->earlier_count);
    plan->buffer = plan->ring + waiting * sizeof(tw_pending);
    plan->scratch = plan->buffer + buffer_bytes;
    plan->end = plan->scratch + scratch_bytes;
}

static size_t tw_linear_size(const tw_linear_model *model, const tw_config *config) {
    layout plan;
    lay_out(&plan, model, config);
    return plan.end;
}

static void tw_linear_start(tw_linear *tagger, const tw_config *config) {
    const tw_linear_model *model = tw_model_of(tagger);
    uint8_t *start = (uint8_t *)tagger;
    layout plan;
    lay_out(&plan, model, config);
    tw_start_reporting(&tagger->base, start + plan.ring, start + plan.buffer, model->first_inside,
                       model->filler_tag);
    tagger->groups = tw_groups(model);
    tagger->earlier = tw_earlier(model);
    tagger->base.config.wwin = (uint16_t)plan.wwin;
    tagger->base.config.fwin = config && config->fwin ? config->fwin : DEFAULT_FWIN;
    tagger->stride = (uint16_t)plan.stride;
    tagger->scratch = start + plan.scratch;
    tagger->last_window = (tw_u16 *)tagger->scratch - model->window_rows * plan.stride;
    tagger->blank_row = IS_DENSE(model) ? tagger->scratch : tw_bias(model);
}

TW_INLINE void blank(const tw_linear *tagger, unsigned row) {
    tw_copy_scores(tagger->window + row * tagger->stride, tagger->blank_row, tagger->stride);
}

static void clear_affixes(uint32_t *values) {
    for (unsigned slot = TW_PREFIX; slot < TW_SLOTS; slot++) {
        ((volatile uint32_t *)values)[slot] = TW_ABSENT;
    }
}

/* Scores the values of the newest token, decides row 0, and moves the window on by one.
 * `letters` is NULL for a place outside the sentence. */
static void step(tw_linear *tagger, const tw_letters *letters) {
    const tw_linear_model *model = tw_model_of(tagger);
    uint32_t *values = tagger->values;
    const tw_group *group = tagger->groups;
    unsigned word_class = 0, groups = model->common_groups;
    if (TW_HAS_PACKED && model->flags & TW_LEXICON) {
        word_class = values[TW_WORD] == TW_ABSENT ? 0 : tw_add_word(tagger);
        group++;
    }
    values[TW_CLASS] = letters ? TW_NUMBER + word_class : values[TW_WORD];
    if (letters && word_class < model->affix_below) {
        tw_read_affixes(values, letters);
        groups = model->group_count;
    } else {
        clear_affixes(values);
    }
    if (IS_DENSE(model)) {
        tw_dense_note(tagger, groups);
    } else {
        tw_add_groups(tagger, group, tagger->groups + groups);
    }

    for (unsigned index = model->earlier_count; index--;) {
        values[TW_SLOTS + index] = values[tagger->earlier[index]];
    }
    if (tagger->steps_to_first) {
        values[TW_TAG] = --tagger->steps_to_first ? TW_ABSENT : TW_BOUNDARY;
    } else if (HAS_BEAM(model)) {
        tw_viterbi_step(tagger);
    } else if (IS_DENSE(model)) {
        tw_dense_take(tagger);
    } else {
        unsigned tag = tw_decide(tagger, tagger->window);
        values[TW_TAG] = TW_NUMBER + tag;
        tw_report(&tagger->base, tag);
    }

    tw_u16 *next = tagger->window + tagger->stride;
    if (next > tagger->last_window) {
        tw_copy_scores(tw_buffer(tagger), next, (model->window_rows - 1u) * tagger->stride);
        next = tw_buffer(tagger);
    }
    tagger->window = next;
}

static void step_outside(tw_linear *tagger, uint32_t word) {
    uint32_t *values = tagger->values;
    values[TW_WORD] = word;
    values[TW_SHAPE] = values[TW_CAPITAL] = values[TW_FIRST] = TW_ABSENT;
    step(tagger, NULL);
}

TW_NOINLINE void open_sentence(tw_linear *tagger) {
    const tw_linear_model *model = tw_model_of(tagger);
    tagger->base.phase = TW_OPENED;
    tagger->steps_to_first = (uint8_t)(model->reach + 1u);
    tagger->window = tw_buffer(tagger);
    for (unsigned row = model->reach + 1u; row < model->window_rows; row++) {
        blank(tagger, row);
    }
    tagger->values[TW_TAG] = TW_ABSENT;
    for (unsigned index = 0; index < model->earlier_count; index++) {
        ((volatile uint32_t *)tagger->values)[TW_SLOTS + index] = TW_ABSENT;
    }
    step_outside(tagger, TW_BOUNDARY);
}

TW_NOINLINE void tw_linear_push(tw_linear *tagger, const char *token, size_t length,
                                uint32_t offset) {
    const tw_linear_model *model = tw_model_of(tagger);
    tw_letters letters;
    if (tagger->base.phase == TW_BETWEEN) {
        open_sentence(tagger);
    }
    tagger->base.vacant->end = offset + (uint32_t)length;
    tw_read_token(tagger->values, &letters, token, length, model->flags & TW_SPEECH);
    if (!letters.count && model->flags & TW_SPEECH) {
        tagger->base.unread += TW_UNREAD;
        return;
    }
    tagger->values[TW_FIRST] = TW_NUMBER + tw_enqueue(&tagger->base, offset);
    blank(tagger, model->window_rows - 1u);
    step(tagger, &letters);
}

static void tw_linear_end(tw_linear *tagger) {
    const tw_linear_model *model = tw_model_of(tagger);
    for (unsigned after = 0; tagger->base.phase == TW_READING && after < model->reach; after++) {
        step_outside(tagger, after ? TW_ABSENT : TW_BOUNDARY);
    }
    if (HAS_BEAM(model)) {
        tw_viterbi_end(tagger);
    }
    if (IS_DENSE(model) && tagger->base.unread) {
        tw_dense_flush(tagger);
    }
    if (!tagger->held) {
        tw_report_end(&tagger->base, tagger->base.unread | (tagger->base.phase == TW_OPENED));
    }
    tagger->base.unread = 0;
    tagger->base.phase = TW_BETWEEN;
}

/* Reports what the dense kernel holds back after a sentence's end. */
static void tw_linear_flush(tw_linear *tagger) {
    if (IS_DENSE(tw_model_of(tagger))) {
        tw_dense_flush(tagger);
        tw_report_end(&tagger->base, 0);
    }
}

#endif

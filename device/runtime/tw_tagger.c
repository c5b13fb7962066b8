/* The word window: lays out the workspace, and moves tokens through it one step at a time. */
#include "tw_dense.h"
#include "tw_greedy.h"
#include "tw_packed.h"
#include "tw_token.h"
#include "tw_viterbi.h"

#define DEFAULT_WWIN 10
#define DEFAULT_FWIN 50
/* Spare rows make the window slide less often. They are added up to this many bytes. */
#define BUFFER_BYTES 1100

#ifdef TW_NO_DENSE
#define IS_DENSE(model) 0
#else
#define IS_DENSE(model) ((model)->dense_offset != 0)
#endif

/* Offsets into the workspace. */
typedef struct {
    size_t ring, buffer, scratch, end;
    unsigned stride, wwin;
} layout;

static void lay_out(layout *plan, const tw_model *model, const tw_config *config) {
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
    plan->ring = sizeof(tw_tagger) + 4u * (TW_SLOTS + model->earlier_count);
    plan->buffer = plan->ring + waiting * sizeof(tw_pending);
    plan->scratch = plan->buffer + buffer_bytes;
    plan->end = plan->scratch + scratch_bytes;
}

size_t tw_workspace_size(const tw_model *model, const tw_config *config) {
    layout plan;
    lay_out(&plan, model, config);
    return plan.end;
}

tw_status tw_start(tw_tagger **started, const tw_model *model, const tw_config *config,
                   void *workspace, size_t size) {
    layout plan;
    uint8_t *base = workspace;
    lay_out(&plan, model, config);
    if (plan.wwin > TW_MAX_WWIN) {
        return TW_ERR_WINDOW;
    }
    if (size < plan.end) {
        return TW_ERR_WORKSPACE;
    }
    if ((uintptr_t)workspace & (sizeof(void *) - 1)) {
        return TW_ERR_ALIGNMENT;
    }
    /* Volatile, or the compiler would call a memset that bare firmware may lack. */
    for (size_t word = 0; word < plan.end / 4; word++) {
        ((volatile tw_u32 *)workspace)[word] = 0;
    }
    tw_tagger *tagger = *started = workspace;
    tagger->model = model;
    tagger->groups = tw_groups(model);
    tagger->earlier = tw_earlier(model);
    if (config) {
        tagger->config.on_word = config->on_word;
        tagger->config.on_span = model->flags & TW_SPANS ? config->on_span : NULL;
        tagger->config.context = config->context;
    }
    tagger->config.wwin = (uint16_t)plan.wwin;
    tagger->config.fwin = config && config->fwin ? config->fwin : DEFAULT_FWIN;
    tagger->stride = (uint16_t)plan.stride;
    tagger->oldest = tagger->vacant = tagger->ring = (tw_pending *)(base + plan.ring);
    tagger->ring_end = (tw_pending *)(base + plan.buffer);
    tagger->buffer = (tw_u16 *)(base + plan.buffer);
    tagger->scratch = base + plan.scratch;
    tagger->last_window = (tw_u16 *)tagger->scratch - model->window_rows * plan.stride;
    tagger->blank_row = IS_DENSE(model) ? tagger->scratch : tw_bias(model);
    return TW_OK;
}

TW_INLINE void blank(const tw_tagger *tagger, unsigned row) {
    tw_copy_scores(tagger->window + row * tagger->stride, tagger->blank_row, tagger->stride);
}

static void clear_affixes(uint32_t *values) {
    for (unsigned slot = TW_PREFIX; slot < TW_SLOTS; slot++) {
        ((volatile uint32_t *)values)[slot] = TW_ABSENT;
    }
}

/* Scores the values of the newest token, decides row 0, and moves the window on by one.
 * `letters` is NULL for a place outside the sentence. */
static void step(tw_tagger *tagger, const tw_letters *letters) {
    const tw_model *model = tagger->model;
    uint32_t *values = tagger->values;
    const tw_group *group = tagger->groups;
    unsigned word_class = 0, groups = model->common_groups;
    if (model->flags & TW_LEXICON) {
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
    } else if (model->beam_width) {
        tw_viterbi_step(tagger);
    } else if (IS_DENSE(model)) {
        tw_dense_take(tagger);
    } else {
        unsigned tag = tw_decide(tagger, tagger->window);
        values[TW_TAG] = TW_NUMBER + tag;
        tw_report(tagger, tag);
    }

    tw_u16 *next = tagger->window + tagger->stride;
    if (next > tagger->last_window) {
        tw_copy_scores(tagger->buffer, next, (model->window_rows - 1u) * tagger->stride);
        next = tagger->buffer;
    }
    tagger->window = next;
}

static void step_outside(tw_tagger *tagger, uint32_t word) {
    uint32_t *values = tagger->values;
    values[TW_WORD] = word;
    values[TW_SHAPE] = values[TW_CAPITAL] = values[TW_FIRST] = TW_ABSENT;
    step(tagger, NULL);
}

TW_NOINLINE void open_sentence(tw_tagger *tagger) {
    const tw_model *model = tagger->model;
    tagger->phase = TW_OPENED;
    tagger->steps_to_first = (uint8_t)(model->reach + 1u);
    tagger->window = tagger->buffer;
    for (unsigned row = model->reach + 1u; row < model->window_rows; row++) {
        blank(tagger, row);
    }
    tagger->values[TW_TAG] = TW_ABSENT;
    for (unsigned index = 0; index < model->earlier_count; index++) {
        ((volatile uint32_t *)tagger->values)[TW_SLOTS + index] = TW_ABSENT;
    }
    step_outside(tagger, TW_BOUNDARY);
}

void tw_push(tw_tagger *tagger, const char *token, size_t length, uint32_t offset) {
    const tw_model *model = tagger->model;
    tw_letters letters;
    if (tagger->phase == TW_BETWEEN) {
        open_sentence(tagger);
    }
    tw_pending *pending = tagger->vacant;
    pending->end = offset + (uint32_t)length;
    tw_read_token(tagger->values, &letters, token, length, model->flags & TW_SPEECH);
    if (!letters.count && model->flags & TW_SPEECH) {
        tagger->unread += TW_UNREAD;
        return;
    }
    unsigned opens = tagger->phase == TW_OPENED;
    tagger->phase = TW_READING;
    tagger->values[TW_FIRST] = TW_NUMBER + opens;
    pending->start = offset;
    pending->marks = tagger->unread | opens;
    tagger->unread = 0;
    tagger->vacant = pending + 1 == tagger->ring_end ? tagger->ring : pending + 1;
    blank(tagger, model->window_rows - 1u);
    step(tagger, &letters);
}

void tw_end_sentence(tw_tagger *tagger) {
    const tw_model *model = tagger->model;
    for (unsigned after = 0; tagger->phase == TW_READING && after < model->reach; after++) {
        step_outside(tagger, after ? TW_ABSENT : TW_BOUNDARY);
    }
    if (model->beam_width) {
        tw_viterbi_end(tagger);
    }
    if (IS_DENSE(model) && tagger->unread) {
        tw_dense_flush(tagger);
    }
    if (!tagger->held) {
        tw_report_end(tagger, tagger->unread | (tagger->phase == TW_OPENED));
    }
    tagger->unread = 0;
    tagger->phase = TW_BETWEEN;
}

void tw_finish(tw_tagger *tagger) {
    tw_end_sentence(tagger);
    if (IS_DENSE(tagger->model)) {
        tw_dense_flush(tagger);
        tw_report_end(tagger, 0);
    }
}

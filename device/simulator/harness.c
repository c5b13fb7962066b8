/* What `tagwren simulate` runs: the minimum that a user's firmware would do to tag a text. */
#include "tagwren_commands.h"
#include "tagwren_text.h"

#define END_OF_SENTENCE 0xFF

/* The host fills in all up to `tags`. */
typedef struct {
    const void *model_bytes;
    uint32_t model_size;
    uint32_t wwin, fwin;
    void *workspace;
    const uint8_t *text, *text_end; /* raw, or each token after its length and END_OF_SENTENCE */
    uint8_t *tags;
    const tw_model *model;
    uint8_t *next_tag;
    tw_tagger *tagger;
    int is_started;
} job;

static void keep_tag(void *context, const tw_word *word) {
    *((job *)context)->next_tag++ = word->tag;
}

/* A command's job includes finding its values. */
static void read_slots(void *context) {
    tw_slot slot;
    for (unsigned index = 0; tw_get_slot(((job *)context)->tagger, index, &slot);) {
        index++;
    }
}

static tw_config config_of(job *work) {
    return (tw_config){.on_word = keep_tag,
                       .context = work,
                       .wwin = (uint16_t)work->wwin,
                       .fwin = (uint16_t)work->fwin};
}

tw_status harness_open(job *work) {
    return tw_model_open(&work->model, work->model_bytes, work->model_size);
}

size_t harness_workspace_size(job *work) {
    tw_config config = config_of(work);
    return tw_workspace_size(work->model, &config);
}

static inline tw_status start(job *work, size_t workspace_size) {
    tw_config config = config_of(work);
    return tw_start(&work->tagger, work->model, &config, work->workspace, workspace_size);
}

/* Firmware starts a tagger once for all its commands, as the agent does, so this is not timed. */
tw_status harness_start_commands(job *work, size_t workspace_size) {
    tw_status status = start(work, workspace_size);
    if ((work->is_started = status == TW_OK)) {
        tw_on_command(work->tagger, read_slots);
    }
    return status;
}

/* The part that is timed, in a job of tokens. */
tw_status harness_tag(job *work, size_t workspace_size) {
    tw_status status = work->is_started ? TW_OK : start(work, workspace_size);
    if (status != TW_OK) {
        return status;
    }
    work->next_tag = work->tags;
    tw_tagger *tagger = work->tagger;
    for (const uint8_t *next = work->text, *end = work->text_end; next < end;) {
        uint8_t length = *next++;
        if (length == END_OF_SENTENCE) {
            tw_end_sentence(tagger);
        } else {
            tw_push(tagger, (const char *)next, length, 0);
            next += length;
        }
    }
    tw_finish(tagger);
    return TW_OK;
}

/* The same from raw text. */
tw_status harness_tag_raw(job *work, size_t workspace_size) {
    tw_text text;
    tw_status status = work->is_started ? TW_OK : start(work, workspace_size);
    if (status != TW_OK) {
        return status;
    }
    work->next_tag = work->tags;
    tw_tagger *tagger = work->tagger;
    tw_text_start(&text, tagger, work->model);
    tw_text_feed(&text, (const char *)work->text, (size_t)(work->text_end - work->text));
    tw_text_finish(&text);
    return TW_OK;
}

static void count_token(void *context, const char *token, size_t length, uint32_t offset) {
    (void)length, (void)offset;
    ((job *)context)->next_tag += token != NULL;
}

/* The tokeniser alone. It moves past a tag for each token, and writes none. */
tw_status harness_split(job *work) {
    tw_text text;
    work->next_tag = work->tags;
    tw_text_start_tokens_for(&text, work->model, count_token, work);
    tw_text_feed(&text, (const char *)work->text, (size_t)(work->text_end - work->text));
    tw_text_finish(&text);
    return TW_OK;
}

/* The tagger's calls, each of which goes to the model's kernel. */
#include "cascade/tw_cascade.h"
#include "commands/tw_calls.h"
#include "linear/tw_window.h"

size_t tw_workspace_size(const tw_model *model, const tw_config *config) {
    return tw_has_intents(model)    ? tw_commands_size(tw_contents(model, TW_SETTINGS))
           : tw_is_version_2(model) ? tw_cascade_size(model)
                                    : tw_linear_size((const tw_linear_model *)model, config);
}

tw_status tw_start(tw_tagger **started, const tw_model *model, const tw_config *config,
                   void *workspace, size_t size) {
    size_t needed = tw_workspace_size(model, config);
    if (config && config->wwin > TW_MAX_WWIN) {
        return TW_ERR_WINDOW;
    }
    if (size < needed) {
        return TW_ERR_WORKSPACE;
    }
    if ((uintptr_t)workspace & (sizeof(void *) - 1)) {
        return TW_ERR_ALIGNMENT;
    }
    int has_intents = tw_has_intents(model);
    needed = has_intents ? offsetof(tw_commands, matches) : needed;
    /* Volatile, or the compiler would call a memset that bare firmware may lack. */
    for (size_t word = 0; word < needed / 4; word++) {
        ((volatile tw_u32 *)workspace)[word] = 0;
    }
    tw_tagger *tagger = *started = workspace;
    tagger->model = model;
    tagger->kernel = has_intents ? TW_COMMAND_KERNEL : (uint8_t)tw_is_version_2(model);
    if (config) {
        tagger->config.on_word = config->on_word;
        tagger->config.on_span = model->flags & TW_SPANS ? config->on_span : NULL;
        tagger->config.context = config->context;
    }
    if (tw_runs_cascade(tagger)) {
        tw_cascade_start(workspace);
    } else if (has_intents) {
        tw_commands_start(workspace);
    } else {
        tw_linear_start(workspace, config);
    }
    return TW_OK;
}

void tw_push(tw_tagger *tagger, const char *token, size_t length, uint32_t offset) {
    if (tw_runs_cascade(tagger)) {
        tw_cascade_push((tw_cascade *)tagger, token, length, offset);
    } else if (tw_runs_commands(tagger)) {
        tw_commands_push((tw_commands *)tagger, token, length, offset);
    } else {
        tw_linear_push((tw_linear *)tagger, token, length, offset);
    }
}

void tw_end_sentence(tw_tagger *tagger) {
    if (tw_runs_cascade(tagger)) {
        tw_cascade_end((tw_cascade *)tagger);
    } else if (tw_runs_commands(tagger)) {
        tw_commands_end((tw_commands *)tagger);
    } else {
        tw_linear_end((tw_linear *)tagger);
    }
}

void tw_finish(tw_tagger *tagger) {
    tw_end_sentence(tagger);
    if (!tw_runs_cascade(tagger) && !tw_runs_commands(tagger)) {
        tw_linear_flush((tw_linear *)tagger);
    }
}

static int percent_at(const tw_tagger *tagger, unsigned point) {
    return tw_runs_cascade(tagger)    ? tw_percent_at(tagger, point)
           : tw_runs_commands(tagger) ? tw_percent_of(point)
                                      : TW_NO_CONFIDENCE;
}

int tw_word_confidence(const tw_tagger *tagger) {
    return percent_at(tagger, tagger->word_point);
}

int tw_span_confidence(const tw_tagger *tagger) {
    return percent_at(tagger, tagger->span_point);
}

/* The least firmware that tags raw text with a packed model: what `make size` weighs. */
#include "tagwren_text.h"

typedef struct {
    const tw_model *model;
    const char *name;
} listener;

static void on_word(void *context, const tw_word *word) {
    listener *heard = context;
    heard->name = tw_tag_name(heard->model, word->tag);
}

static void on_span(void *context, const tw_span *span) {
    ((listener *)context)->name = span->type;
}

/* The tokeniser's state is a local here, so it counts as stack. */
tw_status tag_text(const void *bytes, size_t size, void *workspace, const char *text,
                   size_t length) {
    listener heard;
    const tw_config config = {.on_word = on_word, .on_span = on_span, .context = &heard};
    tw_tagger *tagger;
    tw_text splitter;
    tw_status status = tw_model_open(&heard.model, bytes, size);
    if (status == TW_OK) {
        status = tw_start(&tagger, heard.model, &config, workspace,
                          tw_workspace_size(heard.model, &config));
    }
    if (status == TW_OK) {
        tw_text_start(&splitter, tagger, heard.model);
        tw_text_feed(&splitter, text, length);
        tw_text_finish(&splitter);
    }
    return status;
}

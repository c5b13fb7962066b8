/* A firmware's use of the first release's two headers. Never edit it to suit a later one.
 * Usage: first_release MODEL TEXT. Prints all that the API reports. */
#include <stdio.h>
#include <string.h>

#include "tagwren.h"
#include "tagwren_text.h"

static uint32_t bytes[1 << 18];
static void *workspace[1 << 13];
static const tw_model *model;

static void on_word(void *context, const tw_word *word) {
    fprintf(context, "word %u %u %s %d\n", (unsigned)word->start, (unsigned)word->end,
            tw_tag_name(model, word->tag), word->opens_sentence);
}

static void on_span(void *context, const tw_span *span) {
    fprintf(context, "span %u %u %s\n", (unsigned)span->start, (unsigned)span->end, span->type);
}

static void on_token(void *context, const char *token, size_t length, uint32_t offset) {
    fprintf(context, "token %.*s %u\n", token ? (int)length : 0, token ? token : "",
            token ? (unsigned)offset : 0);
}

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
    if (!file) {
        return 2;
    }
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    const tw_status statuses[] = {TW_OK,
                                  TW_ERR_NOT_A_MODEL,
                                  TW_ERR_VERSION,
                                  TW_ERR_TRUNCATED,
                                  TW_ERR_CHECKSUM,
                                  TW_ERR_MALFORMED,
                                  TW_ERR_ALIGNMENT,
                                  TW_ERR_NO_DENSE,
                                  TW_ERR_WORKSPACE,
                                  TW_ERR_WINDOW};
    for (unsigned number = 0; number < sizeof statuses / sizeof *statuses; number++) {
        if ((unsigned)statuses[number] != number) {
            return 3;
        }
    }
    if (TW_FORMAT_VERSION < 1 || TW_MAX_TOKEN_BYTES != 96 || TW_MAX_WWIN < 1024 ||
        tw_model_open(&model, bytes, size - 1) != TW_ERR_TRUNCATED ||
        tw_model_open(&model, bytes, size) != TW_OK) {
        return 4;
    }
    printf("model %u %08x %u %d %08x\n", (unsigned)tw_model_size(model),
           (unsigned)tw_model_crc32(model), tw_tag_count(model), tw_splits_contractions(model),
           (unsigned)tw_crc32(0, bytes, size));

    const tw_config config = {on_word, on_span, stdout, 2, 20};
    tw_tagger *tagger;
    if (tw_start(&tagger, model, &config, workspace, 8) != TW_ERR_WORKSPACE ||
        tw_start(&tagger, model, &config, workspace, tw_workspace_size(model, &config))) {
        return 5;
    }
    tw_push(tagger, "Owls", 4, 0);
    tw_end_sentence(tagger);
    tw_push(tagger, "hunt", 4, 5);
    tw_finish(tagger);

    tw_text text;
    tw_text_start(&text, tagger, model);
    tw_text_feed(&text, arguments[2], strlen(arguments[2]));
    tw_text_finish(&text);
    tw_text_start_tokens(&text, 1, on_token, stdout);
    tw_text_feed(&text, arguments[2], strlen(arguments[2]));
    tw_text_finish(&text);
    return 0;
}

/* What firmware does: tags standard input with the model argv[1], a byte at a time. */
#include <stdio.h>

#include "tagwren_text.h"

static uint32_t model_bytes[1 << 16];
static void *workspace[1 << 10];

static void on_word(void *model, const tw_word *word) {
    printf("word %u %u %s\n", (unsigned)word->start, (unsigned)word->end,
           tw_tag_name(model, word->tag));
}

static void on_span(void *model, const tw_span *span) {
    (void)model;
    printf("span %u %u %s\n", (unsigned)span->start, (unsigned)span->end, span->type);
}

int main(int argc, char **argv) {
    FILE *file = fopen(argv[argc - 1], "rb");
    size_t size = fread(model_bytes, 1, sizeof model_bytes, file);
    fclose(file);
    const tw_model *model;
    tw_tagger *tagger;
    tw_text text;
    if (tw_model_open(&model, model_bytes, size) != TW_OK) {
        return 1;
    }
    tw_config config = {.on_word = on_word, .on_span = on_span, .context = (void *)model};
    if (tw_start(&tagger, model, &config, workspace, sizeof workspace) != TW_OK) {
        return 1;
    }
    tw_text_start(&text, tagger, model);
    for (char byte; fread(&byte, 1, 1, stdin);) {
        tw_text_feed(&text, &byte, 1);
    }
    tw_text_finish(&text);
    return 0;
}

/* Drives the C API from records on standard input: a letter, a 32-bit length and that many bytes.
 * Every buffer is allocated at its exact size, so that ASan sees any access beyond it. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tagwren_text.h"

static uint8_t *model_bytes;
static const tw_model *model;
static void *workspace;
static tw_tagger *tagger;
static uint32_t offset;

static void print_word(void *context, const tw_word *word) {
    assert(context == &tagger && tw_tag_name(model, word->tag));
    printf("word %u %u %u %u\n", word->tag, word->start, word->end, word->opens_sentence);
    printf("percent %d\n", tw_word_confidence(tagger));
}

static void print_span(void *context, const tw_span *span) {
    assert(context == &tagger);
    printf("span %u %u ", span->start, span->end);
    for (const char *at = span->type; *at; at++) {
        printf("%02x", (uint8_t)*at);
    }
    printf("\nspan-percent %d\n", tw_span_confidence(tagger));
}

static tw_config config = {print_word, print_span, &tagger, 0, 0};

static uint8_t *copy_of(const uint8_t *bytes, size_t size, size_t shift) {
    uint8_t *copy = malloc(size + shift);
    memcpy(copy + shift, bytes, size);
    return copy;
}

static tw_status start(const uint8_t *bytes, size_t size) {
    free(model_bytes);
    free(workspace);
    workspace = tagger = NULL;
    offset = 0;
    model_bytes = copy_of(bytes, size, 0);
    tw_status status = tw_model_open(&model, model_bytes, size);
    if (status != TW_OK) {
        return status;
    }
    size_t needed = tw_workspace_size(model, &config);
    workspace = memset(malloc(needed), 0xA5, needed);
    return tw_start(&tagger, model, &config, workspace, needed);
}

/* What the API says to each way of misusing the current model. */
static void misuse(void) {
    const tw_model *other;
    tw_tagger *refused;
    size_t needed = tw_workspace_size(model, &config), size = tw_model_size(model);
    uint8_t *small = malloc(needed - 1), *large = malloc(needed + 1);
    uint8_t *shifted = copy_of(model_bytes, size, 2);
    printf("misuse %d %d %d %d %d\n", tw_start(&refused, model, &config, small, needed - 1),
           tw_start(&refused, model, &config, NULL, 0),
           tw_start(&refused, model, &config, large + 1, needed),
           tw_model_open(&other, shifted + 2, size), !tw_tag_name(model, tw_tag_count(model)));
    free(small);
    free(large);
    free(shifted);
}

static void push(const uint8_t *bytes, uint32_t length) {
    uint8_t *token = copy_of(bytes, length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES, 0);
    tw_push(tagger, length ? (const char *)token : NULL, length, offset);
    offset += length + 1;
    free(token);
}

static void tag_text(const uint8_t *bytes, uint32_t length) {
    tw_text text;
    tw_text_start(&text, tagger, model);
    tw_text_feed(&text, (const char *)bytes, length);
    tw_text_finish(&text);
}

int main(void) {
    uint32_t length;
    for (int letter; (letter = getchar()) != EOF && fread(&length, 4, 1, stdin);) {
        uint8_t *bytes = malloc(length);
        assert(fread(bytes, 1, length, stdin) == length);
        if (letter == 'C') {
            memcpy(&config.wwin, bytes, 2);
            memcpy(&config.fwin, bytes + 2, 2);
            config.on_word = bytes[4] ? print_word : NULL;
            config.on_span = bytes[5] ? print_span : NULL;
        } else if (letter == 'M') {
            printf("status %d\n", start(bytes, length));
        } else if (tagger && letter == 'T') {
            push(bytes, length);
        } else if (tagger && letter == 'E') {
            tw_end_sentence(tagger);
        } else if (tagger && letter == 'F') {
            tw_finish(tagger);
        } else if (tagger && letter == 'X') {
            tag_text(bytes, length);
        } else if (tagger && letter == '?') {
            misuse();
        }
        free(bytes);
    }
    return 0;
}

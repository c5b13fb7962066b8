/* Opens the input as a model, with its size and checksum put right so that mutations get past
 * them, and tags with whatever is accepted. */
#include <stdlib.h>
#include <string.h>

#include "tagwren_commands.h"
#include "tagwren_text.h"

#define VERSION_FIELD 4
#define SIZE_FIELD 8
#define CRC_FIELD 12
#define FIELDS_END 16
#define TAIL_BYTES 160

static const char text[] = "Dr. Wren didn't book 2 flights to Z\xC3\xBCrich, did she?\n"
                           "play the well-known BBC \xE6\x9D\xB1\xE4\xBA\xAC \xFF at 7:30\n?!\n"
                           "\"Ring O\xC2\xB4Neil on 3. Mai\n"
                           "minus two point five million and a half\nquarter to 7 pm\n"
                           "1,200.5 hours and twenty one minutes\nthe owl hunts in Oslo\nthe";

typedef struct {
    const tw_model *model;
    tw_tagger *tagger;
    size_t words, letters, spans, slots, text_size;
} seen;

static void check_confidence(const seen *so_far, int percent) {
    int is_version_1 = ((const uint8_t *)so_far->model)[VERSION_FIELD] == 1;
    if (is_version_1 != (percent == TW_NO_CONFIDENCE)) {
        abort();
    }
}

static void on_word(void *context, const tw_word *word) {
    seen *so_far = context;
    so_far->words++;
    so_far->letters += strlen(tw_tag_name(so_far->model, word->tag));
    check_confidence(so_far, tw_word_confidence(so_far->tagger));
}

static void on_span(void *context, const tw_span *span) {
    seen *so_far = context;
    so_far->spans++;
    so_far->letters += strlen(span->type);
    check_confidence(so_far, tw_span_confidence(so_far->tagger));
    if (span->start > span->end || span->end > so_far->text_size) {
        abort();
    }
}

static void on_command(void *context) {
    seen *so_far = context;
    int intent = tw_intent(so_far->tagger);
    tw_slot slot;
    if (intent != TW_NO_INTENT) {
        so_far->letters += strlen(tw_intent_name(so_far->model, intent));
    }
    for (unsigned index = 0; tw_get_slot(so_far->tagger, index, &slot); index++) {
        so_far->slots++;
        so_far->letters += strlen(tw_slot_name(so_far->model, slot.type));
        so_far->letters += slot.kind == TW_VALUE_NAME ? strlen(slot.name) : 0;
        if (intent == TW_NO_INTENT || slot.start >= slot.end || slot.end > so_far->text_size ||
            slot.confidence > 100 || slot.decimals > 9) {
            abort();
        }
    }
    if (tw_intent_confidence(so_far->tagger) > 100 || so_far->slots != so_far->spans) {
        abort();
    }
}

/* The input's last bytes, which may lie after the model, are names to add and an utterance. */
static void try_commands(seen *so_far, const uint8_t *data, size_t size) {
    size_t length = size < TAIL_BYTES ? size : TAIL_BYTES;
    char *tail = memcpy(calloc(length + 1, 1), data + size - length, length);
    size_t room = (uint8_t)tail[0];
    void *names = malloc(room);
    so_far->text_size = length;
    tw_use_names(so_far->tagger, names, room);
    tw_set_threshold(so_far->tagger, size % 3 ? 0 : (uint8_t)tail[1]);
    for (size_t at = 0; at < length; at += strlen(tail + at) + 1) {
        tw_add_name(so_far->tagger, at % 4, tail + at, at % 3 ? NULL : tail + at / 2);
    }
    tw_understand(so_far->tagger, tail, length);
    free(tail);
    free(names);
}

static void count_token(void *count, const char *token, size_t length, uint32_t offset) {
    (void)length, (void)offset;
    *(size_t *)count += token != NULL;
}

static void tag_with(const tw_model *model, const uint8_t *data, size_t data_size) {
    seen so_far = {.model = model, .text_size = sizeof text};
    const tw_config config = {on_word, on_span, &so_far, data_size % 4, data_size / 4 % 4};
    size_t size = tw_workspace_size(model, &config), tokens = 0;
    void *workspace = malloc(size);
    tw_text splitter;
    if (tw_start(&so_far.tagger, model, &config, workspace, size) != TW_OK) {
        abort();
    }
    tw_on_command(so_far.tagger, on_command);
    tw_text_start(&splitter, so_far.tagger, model);
    tw_text_feed(&splitter, text, sizeof text - 1);
    tw_text_finish(&splitter);

    tw_text_start_tokens_for(&splitter, model, count_token, &tokens);
    tw_text_feed(&splitter, text, sizeof text - 1);
    tw_text_finish(&splitter);
    if (so_far.words != tokens) {
        abort();
    }
    try_commands(&so_far, data, data_size);
    free(workspace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A copy of just this size, so that a read past its end is caught. */
    uint8_t *bytes = malloc(size ? size : 1);
    const tw_model *model;
    memcpy(bytes, data, size);
    if (tw_model_open(&model, bytes, size) != TW_OK && size >= FIELDS_END) {
        uint32_t stated = (uint32_t)size;
        memcpy(bytes + SIZE_FIELD, &stated, 4);
        stated = tw_crc32(tw_crc32(0, bytes, CRC_FIELD), bytes + FIELDS_END, size - FIELDS_END);
        memcpy(bytes + CRC_FIELD, &stated, 4);
    }
    if (tw_model_open(&model, bytes, size) == TW_OK) {
        tag_with(model, data, size);
    }
    free(bytes);
    return 0;
}

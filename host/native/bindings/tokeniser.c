/* Gathers the tokeniser's results in an array, since a call into Python for each would be slow. */
#include "tagwren_text.h"
#include "tw_format.h"

typedef struct {
    tw_text text;
    uint32_t *next;
} collector;

static void collect(void *context, const char *token, size_t length, uint32_t offset) {
    collector *state = context;
    *state->next++ = offset;
    *state->next++ = token ? (uint32_t)length : 0;
}

size_t twh_text_size(void) {
    return sizeof(collector);
}

void twh_text_start(collector *state, int flags, int format_version) {
    /* The tokeniser reads no other part of a model. */
    const tw_model header = {.version = (uint16_t)format_version, .flags = (uint8_t)flags};
    tw_text_start_tokens_for(&state->text, &header, collect, state);
}

/* Writes an offset and a length for each token, with a length of 0 for each sentence's end, and
 * returns how many numbers that is. Each byte fed or still held can give four at most. */
size_t twh_text_feed(collector *state, const char *bytes, size_t length, uint32_t *out) {
    state->next = out;
    tw_text_feed(&state->text, bytes, length);
    return (size_t)(state->next - out);
}

/* Drives the C API from records: a letter, a 32-bit length and that many bytes.
 * Every buffer is allocated at its exact size, so that ASan sees any access beyond it. */
#include "driver_platform.h"
#include "tagwren_commands.h"
#include "tagwren_text.h"

static uint8_t *model_bytes, *names;
static const tw_model *model;
static void *workspace;
static tw_tagger *tagger;
static uint32_t offset, piece, names_size;

static void print(const char *text) {
    while (*text) {
        put(*text++);
    }
}

static void print_hex(uint32_t number, unsigned digits) {
    while (digits--) {
        put("0123456789abcdef"[number >> 4 * digits & 15]);
    }
}

/* A line of a kind, its numbers and perhaps a name. Hexadecimal needs no division. */
static void print_line(const char *kind, const char *name, const int32_t *numbers, size_t count) {
    for (print(kind); count; count--, numbers++) {
        uint32_t size = *numbers < 0 ? 0 - (uint32_t)*numbers : (uint32_t)*numbers;
        print(*numbers < 0 ? " -0x" : " 0x");
        print_hex(size, size < 256 ? 2 : 8);
    }
    for (put(' '); name && *name; name++) {
        print_hex((uint8_t)*name, 2);
    }
    put('\n');
}

#define PRINT(kind, name, ...)                                                                     \
    do {                                                                                           \
        const int32_t numbers[] = {__VA_ARGS__};                                                   \
        print_line(kind, name, numbers, sizeof numbers / sizeof *numbers);                         \
    } while (0)

static void print_word(void *context, const tw_word *word) {
    assert(context == &tagger && tw_tag_name(model, word->tag));
    PRINT("word", NULL, word->tag, word->start, word->end, word->opens_sentence);
    PRINT("percent", NULL, tw_word_confidence(tagger));
}

static void print_span(void *context, const tw_span *span) {
    assert(context == &tagger);
    PRINT("span", span->type, span->start, span->end);
    PRINT("span-percent", NULL, tw_span_confidence(tagger));
}

static void print_command(void *context) {
    tw_slot slot;
    assert(context == &tagger && !tw_get_slot(tagger, UINT_MAX, &slot));
    PRINT("command", NULL, tw_intent(tagger), tw_intent_confidence(tagger));
    for (unsigned index = 0; tw_get_slot(tagger, index, &slot); index++) {
        assert((slot.kind == TW_VALUE_NAME) == (slot.name != NULL));
        PRINT("slot", slot.name, slot.type, slot.start, slot.end, slot.confidence, slot.kind,
              slot.number, slot.decimals);
    }
}

static tw_config config = {print_word, print_span, &tagger, 0, 0};

static uint8_t *copy_of(const uint8_t *bytes, size_t size, size_t shift) {
    uint8_t *copy = allocate(size + shift);
    while (size--) {
        copy[shift + size] = bytes[size];
    }
    return copy;
}

static uint8_t *dirty(size_t size) {
    volatile uint8_t *bytes = allocate(size);
    while (size--) {
        bytes[size] = 0xA5;
    }
    return (uint8_t *)bytes;
}

static tw_status start(const uint8_t *bytes, size_t size) {
    release(model_bytes);
    release(workspace);
    workspace = tagger = NULL;
    offset = 0;
    piece = UINT32_MAX;
    model_bytes = copy_of(bytes, size, 0);
    tw_status status = tw_model_open(&model, model_bytes, size);
    if (status != TW_OK) {
        return status;
    }
    size_t needed = tw_workspace_size(model, &config);
    status = tw_start(&tagger, model, &config, workspace = dirty(needed), needed);
    if (status == TW_OK) {
        tw_on_command(tagger, print_command);
    }
    return status;
}

/* What the API says to each way of misusing the current model. */
static void misuse(void) {
    const tw_model *other;
    tw_tagger *refused;
    size_t needed = tw_workspace_size(model, &config), size = tw_model_size(model);
    uint8_t *small = allocate(needed - 1), *large = allocate(needed + 1);
    uint8_t *shifted = copy_of(model_bytes, size, 2);
    PRINT("misuse", NULL, tw_start(&refused, model, &config, small, needed - 1),
          tw_start(&refused, model, &config, NULL, 0),
          tw_start(&refused, model, &config, large + 1, needed),
          tw_model_open(&other, shifted + 2, size), !tw_tag_name(model, tw_tag_count(model)));
    release(small);
    release(large);
    release(shifted);
}

static void push(const uint8_t *bytes, uint32_t length) {
    uint8_t *token = copy_of(bytes, length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES, 0);
    tw_push(tagger, length ? (const char *)token : NULL, length, offset);
    offset += length + 1;
    release(token);
}

static void tag_text(const uint8_t *bytes, uint32_t length) {
    tw_text text;
    tw_text_start(&text, tagger, model);
    for (uint32_t size; length; bytes += size, length -= size) {
        uint8_t *copy = copy_of(bytes, size = length < piece ? length : piece, 0);
        tw_text_feed(&text, (const char *)copy, size);
        release(copy);
    }
    tw_text_finish(&text);
}

static void print_facts(void) {
    const char *name;
    PRINT("result", NULL, tw_intent_count(model), tw_model_threshold(model));
    assert(!tw_intent_name(model, TW_NO_INTENT) && !tw_slot_name(model, UINT_MAX));
    for (int intent = 0; (name = tw_intent_name(model, intent)); intent++) {
        print_line("name", name, NULL, 0);
    }
    for (unsigned slot = 0; (name = tw_slot_name(model, slot)); slot++) {
        print_line("name", name, NULL, 0);
    }
}

static tw_status use_names(uint32_t size, uint32_t shift) {
    uint8_t *buffer = size ? dirty(size + shift) : NULL;
    tw_status status = tw_use_names(tagger, size ? buffer + shift : NULL, size);
    release(status == TW_OK ? names : buffer);
    if (status == TW_OK) {
        names = buffer, names_size = size;
    }
    return status;
}

/* The spoken name, and perhaps its form, each end in a 0. */
static tw_status add_name(unsigned slot, const char *spoken, const char *end) {
    const char *form = spoken;
    while (*form++) {
    }
    uint32_t before = tw_crc32(0, names, names_size);
    tw_status status = tw_add_name(tagger, slot, spoken, form == end ? NULL : form);
    assert(status == TW_OK || tw_crc32(0, names, names_size) == before);
    return status;
}

static void call(int letter, const uint8_t *bytes, uint32_t length) {
    const uint32_t *given = (const void *)bytes;
    const char *text = (const char *)bytes;
    if (letter == 'T') {
        push(bytes, length);
    } else if (letter == 'E') {
        tw_end_sentence(tagger);
    } else if (letter == 'F') {
        tw_finish(tagger);
    } else if (letter == 'P') {
        piece = given[0];
    } else if (letter == 'X') {
        tag_text(bytes, length);
    } else if (letter == '?') {
        misuse();
    } else if (letter == 'U') {
        PRINT("result", NULL, tw_understand(tagger, length ? text : NULL, length));
    } else if (letter == 'A') {
        print_command(&tagger);
    } else if (letter == 'Q') {
        tw_on_command(tagger, NULL);
    } else if (letter == 'H') {
        tw_set_threshold(tagger, given[0]);
    } else if (letter == 'I') {
        print_facts();
    } else if (letter == 'B') {
        PRINT("result", NULL, use_names(given[0], given[1]));
    } else if (letter == 'N') {
        PRINT("result", NULL, add_name(given[0], text + 4, text + length));
    }
}

static void run(void) {
    uint8_t letter;
    for (uint32_t length; receive(&letter, 1) && receive(&length, 4);) {
        uint8_t *bytes = allocate(length);
        assert(receive(bytes, length));
        if (letter == 'C') {
            config.wwin = (uint16_t)(bytes[0] | bytes[1] << 8);
            config.fwin = (uint16_t)(bytes[2] | bytes[3] << 8);
            config.on_word = bytes[4] ? print_word : NULL;
            config.on_span = bytes[5] ? print_span : NULL;
        } else if (letter == 'M') {
            PRINT("status", NULL, start(bytes, length));
        } else if (tagger) {
            call(letter, bytes, length);
        }
        release(bytes);
    }
}

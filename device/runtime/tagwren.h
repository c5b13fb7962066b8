/* The Tagwren runtime: tags UTF-8 tokens with a .twm model.
 *
 * C99 with no heap, float, libc or globals, for little-endian cores. The model is read in place,
 * and all state lives in a workspace that the caller supplies, so RAM does not grow with the
 * input. Taggers with separate workspaces may share a model between threads.
 *
 * Small firmware can leave out any of the five kernels, by defining TW_NO_PACKED, TW_NO_DENSE,
 * TW_NO_CASCADE, TW_NO_SPAN_CASCADE or TW_NO_COMMANDS. */
#ifndef TAGWREN_H
#define TAGWREN_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#if UINT_MAX < 0xFFFFFFFF
#error "Tagwren needs an int of at least 32 bits. Build it for a 32-bit core."
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The newest format of model. All earlier ones open too. */
#define TW_FORMAT_VERSION 2

/* Only this many bytes of a token decide its tag, so a sender may cut longer tokens to it. */
#define TW_MAX_TOKEN_BYTES 96

#define TW_MAX_WWIN 1024

typedef enum {
    TW_OK = 0,
    TW_ERR_NOT_A_MODEL = 1,
    TW_ERR_VERSION = 2,   /* a format, or a required section, that this runtime does not know */
    TW_ERR_TRUNCATED = 3, /* fewer bytes than the header states */
    TW_ERR_CHECKSUM = 4,
    TW_ERR_MALFORMED = 5,  /* the checksum is right but the contents are not */
    TW_ERR_ALIGNMENT = 6,  /* a model not on a 4-byte boundary, or a workspace not on a pointer's */
    TW_ERR_NO_DENSE = 7,   /* a dense model, in a build with TW_NO_DENSE */
    TW_ERR_WORKSPACE = 8,  /* less than tw_workspace_size() */
    TW_ERR_WINDOW = 9,     /* wwin above TW_MAX_WWIN */
    TW_ERR_NO_KERNEL = 10, /* any other model whose kernel the build left out */
    TW_ERR_FULL = 11,      /* no room in the buffer of names */
    TW_ERR_NAME = 12 /* a name with no word or over 255 bytes, or for a slot that the model lacks */
} tw_status;

typedef struct tw_model tw_model;
typedef struct tw_tagger tw_tagger;

/* A tagged token, which covers bytes [start, end) of the caller's text. A speech model, or one
 * with intents, does not read tokens of punctuation alone; it reports each with an empty range. */
typedef struct {
    uint32_t start, end;
    uint8_t tag;
    uint8_t opens_sentence;
} tw_word;

/* A name or slot over bytes [start, end). `type` points into the model: "city" for B-city. */
typedef struct {
    uint32_t start, end;
    const char *type;
} tw_span;

/* Callbacks come in the order of the text, and must not call into the same tagger, except for a
 * confidence. */
typedef struct {
    void (*on_word)(void *context, const tw_word *word); /* once per token; may be NULL */
    void (*on_span)(void *context, const tw_span *span); /* span models only; may be NULL */
    void *context;
    /* The dense kernel's word and feature windows; 0 for the default. They never change a tag. */
    uint16_t wwin, fwin;
} tw_config;

/* Checks the model at `bytes`, of which `size` may be read; bytes after its end are ignored.
 * After TW_OK, no call reads outside the model, whatever it holds. The bytes must then stay in
 * place and unchanged. */
tw_status tw_model_open(const tw_model **model, const void *bytes, size_t size);

uint32_t tw_model_size(const tw_model *model);
uint32_t tw_model_crc32(const tw_model *model);
unsigned tw_tag_count(const tw_model *model);

/* Whether raw text for this model has English contractions split: "don't" as "do", "n't". */
int tw_splits_contractions(const tw_model *model);

/* The tag's name in UTF-8, or NULL if the model has no such tag. */
const char *tw_tag_name(const tw_model *model, unsigned tag);

/* The bytes that tw_start() needs. `config` may be NULL, for the default windows. */
size_t tw_workspace_size(const tw_model *model, const tw_config *config);

/* Makes a tagger in `workspace`, which must be aligned for a pointer. `config` is copied. */
tw_status tw_start(tw_tagger **tagger, const tw_model *model, const tw_config *config,
                   void *workspace, size_t size);

/* Adds the sentence's next token, which may be empty or invalid UTF-8 and is not kept. `offset`
 * is its place in the caller's text, and only comes back in the callbacks. A token is reported
 * a few tokens later, once all that decides its tag is known. */
void tw_push(tw_tagger *tagger, const char *token, size_t length, uint32_t offset);

/* Ends the sentence. The dense kernel may still hold words back, until its window is full. */
void tw_end_sentence(tw_tagger *tagger);

/* Ends the sentence and reports every token still held. The tagger can then be used again. */
void tw_finish(tw_tagger *tagger);

#define TW_NO_CONFIDENCE (-1)

/* Within on_word or on_span: the chance in percent that the tag, or the whole span, is right.
 * Models of format version 1 give TW_NO_CONFIDENCE. */
int tw_word_confidence(const tw_tagger *tagger);
int tw_span_confidence(const tw_tagger *tagger);

/* zlib's CRC-32. Start with a `crc` of 0, and pass the result back to continue. */
uint32_t tw_crc32(uint32_t crc, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif

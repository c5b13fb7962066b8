/* Splits raw UTF-8 text into sentences and tokens, as it arrives.
 *
 * The text may come in pieces of any size, which never change the result, and may be invalid
 * UTF-8. A line break always ends a sentence. docs/tag.md gives the rules. */
#ifndef TAGWREN_TEXT_H
#define TAGWREN_TEXT_H

#include "tagwren.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Called for the token over bytes [offset, offset + length) of the text, of which `token` holds
 * the first TW_MAX_TOKEN_BYTES at least. A NULL `token` ends a sentence, which is never empty. */
typedef void (*tw_token_callback)(void *context, const char *token, size_t length, uint32_t offset);

/* The caller supplies this, and leaves its fields alone. */
typedef struct {
    tw_token_callback on_token;
    void *context;
    uint32_t offset; /* of bytes[0] */
    uint32_t held;   /* more than fit in `bytes` while an overlong token passes */
    uint8_t rules, sentence;
    uint8_t bytes[TW_MAX_TOKEN_BYTES + 18];
} tw_text;

/* Starts a text whose tokens go to `tagger`, split as its `model` expects. The tagger's callbacks
 * then give each word and span with its bytes in the text, by the end of its sentence. */
void tw_text_start(tw_text *text, tw_tagger *tagger, const tw_model *model);

/* Starts a text whose tokens go to `on_token` instead, split as `model` expects. */
void tw_text_start_tokens_for(tw_text *text, const tw_model *model, tw_token_callback on_token,
                              void *context);

/* The same with no model, by format version 1's rules. With `english`, "don't" is "do" and "n't".
 */
void tw_text_start_tokens(tw_text *text, int english, tw_token_callback on_token, void *context);

/* Adds bytes, which are not kept. A token is reported once the space after it has come. */
void tw_text_feed(tw_text *text, const char *bytes, size_t length);

/* Ends the text and reports all that is held. What is fed next is a new text, from offset 0. */
void tw_text_finish(tw_text *text);

#ifdef __cplusplus
}
#endif

#endif

#include "commands/tw_layout.h"
#include "tagwren_text.h"
#include "text/tw_command_tokens.h"
#include "text/tw_patterns.h"
#include "text/tw_sentences.h"
#include "text/tw_text_fast.h"

#define LOOKAHEAD (sizeof((tw_text *)0)->bytes - TW_MAX_TOKEN_BYTES)

static uint32_t offset_of(const tw_text *text, place held) {
    return text->offset + (uint32_t)(held - text->bytes);
}

/* Reports the held tokens, except those that reach into the last `keep` bytes. */
static void drain(tw_text *text, size_t keep) {
    place at = text->bytes;
    uint32_t done = text->held;
    cursor held = {at, at + (done < sizeof text->bytes ? done : sizeof text->bytes), END,
                   text->rules};
    if (done > sizeof text->bytes) {
        report(text, &held, at, done - 1, text->offset);
    } else {
        for (; at < held.end - keep; at = held.at) {
            held.at = at;
            unsigned kind = take(&held);
            if (kind > GAP) {
                place stop = splits_commands(text) ? command_token_end(&held, at, kind)
                                                   : token_end(&held, at);
                if (stop > held.end - keep) {
                    break;
                }
                report(text, &held, at, (size_t)(stop - at), offset_of(text, at));
                held.at = stop;
            }
        }
        done = (uint32_t)(at - text->bytes);
        for (volatile uint8_t *to = text->bytes; at < held.end;) { /* volatile: no memmove */
            *to++ = *at++;
        }
    }
    text->offset += done;
    text->held -= done;
}

/* Holds a byte until a space comes. */
static void hold(tw_text *text, uint8_t byte) {
    if (text->held == sizeof text->bytes) {
        drain(text, LOOKAHEAD);
    }
    if (text->held < sizeof text->bytes) {
        text->bytes[text->held] = byte;
    }
    text->held += text->held < UINT32_MAX;
    if (byte > ' ') {
        return;
    }
    if (TW_FAST && !splits_commands(text) && text->held <= sizeof text->bytes) {
        split_in_place(text, text->bytes, text->bytes + text->held);
        text->held = 0;
    } else {
        drain(text, 0);
        end_sentence_at(text, byte);
    }
}

TW_INLINE void start(tw_text *text, unsigned rules, tw_token_callback on_token, void *context) {
    text->on_token = on_token;
    text->context = context;
    text->offset = text->held = 0;
    text->rules = (uint8_t)rules;
    text->sentence = NO_SENTENCE;
}

/* Every version of the format keeps these two fields in the same place. */
TW_INLINE unsigned rules_of(const tw_model *model) {
    return (model->flags & (TW_CONTRACTIONS | TW_COMMANDS)) | (model->version > 1 ? VERSION_2 : 0);
}

void tw_text_start_tokens(tw_text *text, int english, tw_token_callback on_token, void *context) {
    start(text, english ? ENGLISH : 0, on_token, context);
}

void tw_text_start_tokens_for(tw_text *text, const tw_model *model, tw_token_callback on_token,
                              void *context) {
    start(text, rules_of(model), on_token, context);
}

static void tag_token(void *tagger, const char *token, size_t length, uint32_t offset) {
    if (token) {
        tw_push(tagger, token, length, offset);
    } else {
        tw_finish(tagger);
    }
}

void tw_text_start(tw_text *text, tw_tagger *tagger, const tw_model *model) {
    /* Not tw_runs_cascade(): the tagger may be another exported library's, with another kernel. */
    int is_cascade = TW_HAS_CASCADES && tagger->kernel == TW_CASCADE_KERNEL;
    int hashes = TW_FAST && is_cascade && !(model->flags & TW_SPEECH);
    start(text, rules_of(model) | (hashes ? HASHES : 0), tag_token, tagger);
}

TW_NOINLINE void feed_commands(tw_text *text, const char *bytes, size_t length) {
    for (; length; length--) {
        uint8_t byte = (uint8_t)*bytes++;
        if (text->held > sizeof text->bytes - 2) {
            hold(text, byte);
        } else if (byte > ' ') {
            text->bytes[text->held++] = byte;
        } else {
            split_command(text, byte);
        }
    }
}

void tw_text_feed(tw_text *text, const char *bytes, size_t length) {
    if (splits_commands(text)) {
        feed_commands(text, bytes, length);
        return;
    }
    size_t whole = TW_FAST ? length : 0; /* the bytes up to the last space, with it */
    while (whole && (uint8_t)bytes[whole - 1] > ' ') {
        whole--;
    }
    for (size_t at = 0; at != length;) {
        if (at < whole && !text->held) {
            at = (size_t)(split_in_place(text, (place)bytes + at, (place)bytes + whole) -
                          (place)bytes);
        }
        if (at != length) {
            hold(text, (uint8_t)bytes[at++]);
        }
    }
}

void tw_text_finish(tw_text *text) {
    tw_text_feed(text, "\n", 1);
    text->offset = 0;
}

static void push_token(void *tagger, const char *token, size_t length, uint32_t offset) {
    if (token) {
        tw_push(tagger, token, length, offset);
    }
}

int tw_understand(tw_tagger *tagger, const char *bytes, size_t length) {
    if (!tw_runs_commands(tagger)) {
        return TW_NO_INTENT;
    }
    tw_text text;
    tw_finish(tagger);
    tw_forget_answer((tw_commands *)tagger);
    start(&text, VERSION_2 | COMMANDS, push_token, tagger);
    tw_text_feed(&text, bytes, length);
    tw_text_finish(&text);
    tw_finish(tagger);
    return tw_intent(tagger);
}

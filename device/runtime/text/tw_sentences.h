/* Private: reporting the tokeniser's tokens, and deciding where their sentences end. */
#ifndef TW_SENTENCES_H
#define TW_SENTENCES_H

#include "../tagwren_text.h"
#include "tw_patterns.h"

enum { NO_SENTENCE, IN_SENTENCE, MAY_END, ENDS };

static void end_sentence(tw_text *text) {
    if (text->sentence != NO_SENTENCE) {
        text->sentence = NO_SENTENCE;
        text->on_token(text->context, NULL, 0, text->offset);
    }
}

TW_INLINE void end_sentence_at(tw_text *text, unsigned space) {
    if (space == '\n' || space == '\r') {
        end_sentence(text);
    }
}

/* Ends the sentence if the stop before a token of this kind, which is no closer, was an end. */
TW_INLINE void end_sentence_before(tw_text *text, unsigned first) {
    if (text->sentence == ENDS || first != LOWER) {
        end_sentence(text);
    }
}

/* The state after a token, which is `otherwise` unless the token is a stop. */
TW_INLINE uint8_t state_after(unsigned first, place start, size_t length, unsigned otherwise) {
    if (first == '.' && length > 1) { /* an ellipsis, unless it is .5 */
        return (uint8_t)(start[1] == '.' ? MAY_END : otherwise);
    }
    return (uint8_t)(first == '.' || first == '!' || first == '?' ? ENDS : otherwise);
}

static inline int splits_commands(const tw_text *text) {
    return TW_HAS_COMMANDS && text->rules & COMMANDS;
}

/* Reports a token, first ending the sentence if the stop before it was really an end. */
static void report(tw_text *text, cursor *held, place start, size_t length, uint32_t offset) {
    held->at = start;
    unsigned first = take(held), state = IN_SENTENCE;
    if (text->sentence >= MAY_END) {
        if (match(held, closers, start)) {
            state = MAY_END - (first == ',');
        } else {
            end_sentence_before(text, first);
        }
    }
    text->sentence = splits_commands(text) ? IN_SENTENCE : state_after(first, start, length, state);
    text->on_token(text->context, (const char *)start, length, offset);
}

#endif

/* Private: splitting commands, whose rules are the same in every language. */
#ifndef TW_COMMAND_TOKENS_H
#define TW_COMMAND_TOKENS_H

#include "tw_sentences.h"

/* take(), with every letter as LOWER. A short command from a cold cache cannot afford the rest. */
TW_NOINLINE unsigned take_quickly(cursor *text) {
    place at = text->at;
    if (text->end - at < 2 || at[0] >= 0x7F || at[1] >= 0x80) {
        return take(text);
    }
    unsigned c = *text->at++;
    return (c | 0x20) - 'a' < 26 || c == '_' ? LOWER : c - '0' < 10 ? DIGIT : c > ' ' ? c : GAP;
}

/* A token is a run of letters, a number with its sign, or any other one character. `kind` is that
 * of its first, which the cursor has passed. */
TW_SHORT place command_token_end(cursor *text, place start, unsigned kind) {
    place stop = text->at;
    int is_sign = kind == '-' || (kind == OTHER && tw_next_char(&start, stop) == TW_MINUS_SIGN);
    if (is_sign || kind == '.') {
        kind = take_quickly(text);
        kind = is_sign && kind == '.' ? take_quickly(text) : kind;
        kind = kind == DIGIT ? DIGIT : END;
    }
    while (kind >= DIGIT) {
        stop = text->at;
        /* A mark may follow the last of a run of a to z, so that one is left to take(). */
        while (kind != DIGIT && text->end - stop > 1 && *stop - (unsigned)'a' < 26 &&
               stop[1] < 0x80) {
            stop++;
        }
        text->at = stop;
        unsigned next = stop != text->end && *stop <= ' ' ? GAP : take_quickly(text);
        if (next == '-' || (kind == DIGIT && (next - ',' < 4 || next == ':'))) {
            kind = take_quickly(text) == DIGIT ? DIGIT : END;
        } else {
            kind = (next == DIGIT) == (kind == DIGIT) ? next : END;
        }
    }
    return stop;
}

/* Reports the held tokens, once a space has come after them. */
TW_SHORT void split_command(tw_text *text, unsigned space) {
    /* Two spaces, so that take_quickly() can always look ahead. */
    place end = text->bytes + text->held;
    text->bytes[text->held] = text->bytes[text->held + 1] = ' ';
    cursor held = {text->bytes, end + 2, END, text->rules};
    for (place at = text->bytes; at != end; at = held.at) {
        unsigned kind = take_quickly(&held);
        if (kind > GAP) {
            held.at = command_token_end(&held, at, kind);
            text->sentence = IN_SENTENCE;
            text->on_token(text->context, (const char *)at, (size_t)(held.at - at),
                           text->offset + (uint32_t)(at - text->bytes));
        }
    }
    text->offset += text->held + 1;
    text->held = 0;
    end_sentence_at(text, space);
}

#endif

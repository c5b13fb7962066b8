/* Private: where a token ends in a command, whose rules are the same in every language. */
#ifndef TW_COMMAND_TOKENS_H
#define TW_COMMAND_TOKENS_H

#include "tw_patterns.h"

/* A token is a run of letters, a number with its sign, or any other one character. */
static place command_token_end(cursor *text, place start) {
    text->at = start;
    unsigned kind = take(text);
    place stop = text->at;
    int is_sign = kind == '-' || (kind == OTHER && tw_next_char(&start, stop) == TW_MINUS_SIGN);
    if (is_sign || kind == '.') {
        kind = take(text);
        kind = is_sign && kind == '.' ? take(text) : kind;
        if (kind != DIGIT) {
            return stop;
        }
    }
    while (kind >= DIGIT) {
        /* All but the last of a run of a to z, since a mark may follow that one. */
        while (kind != DIGIT && text->end - text->at > 1 && text->at[0] - (unsigned)'a' < 26 &&
               text->at[1] < 0x80) {
            text->at++;
        }
        stop = text->at;
        unsigned next = take(text);
        if (next == '-' || (kind == DIGIT && next > OTHER && among(".,:/", next))) {
            kind = take(text) == DIGIT ? DIGIT : END;
        } else {
            kind = (next == DIGIT) == (kind == DIGIT) ? next : END;
        }
    }
    return stop;
}

#endif

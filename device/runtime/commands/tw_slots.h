/* Private: finding the best spans of the types that the intent allows.
 *
 * A span scores its first word's `begin`, each word's `inside` and its last word's `end`. A word
 * outside scores 0. So Viterbi keeps one open span of each type, and a word costs the types.
 * Column 0 is for every type, and the others for the intent's own. */
#ifndef TW_COMMAND_SLOTS_H
#define TW_COMMAND_SLOTS_H

#include "tw_intent.h"

static inline unsigned tw_lesser(unsigned one, unsigned other) {
    return one < other ? one : other;
}

/* Moves each row to the word before. The row for later words stays, and starts the newest. */
TW_NOINLINE void tw_shift_rows(tw_column *column, const tw_column *end) {
    for (; column != end; column++) {
        volatile tw_u32 *pair = (tw_u32 *)column; /* volatile: no memmove */
        pair[0] = pair[2], pair[1] = pair[3], pair[2] = pair[4], pair[3] = pair[5];
        pair[4] = pair[6], pair[5] = pair[7], pair[6] = pair[8], pair[7] = pair[9];
        pair[8] = pair[10], pair[9] = pair[11];
    }
}

/* Takes a type's open span on to the word `index`, or begins a new one, whichever is better than
 * `before`, the best way to end the words so far. Returns its score if it ends there. */
TW_NOINLINE int tw_extend_span(tw_column *column, const tw_score *every, int before,
                               unsigned index) {
    int score = before + every[TW_BEGIN] + column->rows[0][TW_BEGIN], lead = score - column->open;
    if (lead > 0 || !index) {
        column->first = (uint8_t)index;
        column->margin = (uint8_t)(lead > 255 || !index ? 255 : lead);
    } else {
        score = column->open;
        column->margin = (uint8_t)tw_lesser((unsigned)-lead, column->margin);
    }
    score += every[TW_INSIDE] + column->rows[0][TW_INSIDE] - before;
    column->open = (tw_score)score;
    return score + every[TW_END] + column->rows[0][TW_END];
}

/* Notes the best way to end at a word, and returns what that adds to the score. */
TW_INLINE int tw_decide_word(tw_commands *tagger, const tw_column *end, const uint8_t *type,
                             int before, unsigned index) {
    tw_spoken *word = tw_words_of(tagger) + index;
    int best = 0, second = -255;
    for (tw_column *column = tagger->columns; ++column != end; type++) {
        int score = tw_extend_span(column, tagger->columns->rows[0], before, index);
        if (score > best) {
            second = best, best = score;
            word->type = *type + 1, word->first = column->first, word->margin = column->margin;
        } else if (score > second) {
            second = score;
        }
    }
    word->margin = (uint8_t)tw_lesser((unsigned)(best - second), word->margin);
    return best;
}

/* From the last word back, gives each span's type, start and margin to all its words. */
TW_NOINLINE void tw_trace_back(tw_spoken *words, tw_spoken *word) {
    /* A span is only as sure as the word after it, which might have gone on with it. */
    for (unsigned after = 255; word != words;) {
        if (!(--word)->type) {
            after = word->margin;
            continue;
        }
        word->margin = (uint8_t)tw_lesser(word->margin, after);
        for (after = 255; word != words + word->first; word--) {
            word[-1].type = word->type, word[-1].first = word->first;
            word[-1].margin = word->margin;
        }
    }
}

/* Starts every row with what the intent and the whole utterance say. Returns the columns' end. */
TW_NOINLINE tw_column *tw_open_columns(tw_commands *tagger, const uint8_t *type, unsigned count) {
    const tw_score *sums = tagger->sums + tagger->settings->intent_count + 1;
    tw_column *column = tagger->columns, *end = column + count + 1;
    volatile uint8_t *column_of = tagger->column_of; /* volatile: no memset */
    tw_clear((tw_score *)column, (tw_score *)end);
    for (unsigned left = tagger->settings->type_count; left; left--) {
        column_of[left] = TW_NO_COLUMN;
    }
    for (unsigned number = 0, own = 0;; own = type[number++] + 1u) {
        column_of[own] = (uint8_t)number;
        column[number].rows[TW_FOR_LATER - 1][TW_BEGIN] = sums[own];
        if (number == count) {
            break;
        }
    }
    tw_add_key(tagger, TW_KEY_INTENT, tagger->intent);
    for (unsigned row = 1; row < TW_FOR_LATER; row++) {
        tw_shift_rows(column, end);
    }
    return end;
}

TW_NOINLINE void tw_find_slots(tw_commands *tagger) {
    const tw_u16 *allowed = tw_region_of(tagger, TW_ALLOWED)->at;
    const uint8_t *types = (const uint8_t *)allowed + allowed[tagger->intent];
    unsigned count = (unsigned)(allowed[tagger->intent + 1] - allowed[tagger->intent]);
    if (!count) {
        return;
    }
    const tw_column *end = tw_open_columns(tagger, types, count);
    int best = 0;
    for (unsigned index = 0; index <= tagger->count + 1; index++) {
        if (index <= tagger->count) {
            tw_add_features(tagger, index);
        }
        if (index >= 2) {
            best = tw_decide_word(tagger, end, types, best, index - 2);
        }
        tw_shift_rows(tagger->columns, end);
    }
    tw_trace_back(tw_words_of(tagger), tw_words_of(tagger) + tagger->count);
}

#endif

/* Private: finding the best spans of the types that the intent allows.
 *
 * A span scores its first word's `begin`, each word's `inside` and its last word's `end`. A word
 * outside scores 0. So Viterbi keeps one open span of each type, and a word costs the types.
 * Column 0 is for every type, and the others for the intent's own. */
#ifndef TW_COMMAND_SLOTS_H
#define TW_COMMAND_SLOTS_H

#include "tw_intent.h"

/* The spare cell of the row for later words holds the column's type + 1. */
#define TW_TYPE_CELL (TW_NEAR_CELLS + TW_PARTS)

static inline unsigned tw_lesser(unsigned one, unsigned other) {
    return one < other ? one : other;
}

/* Turns the ring by a word. The oldest row starts the newest again, as the row for later words. */
TW_NOINLINE void tw_turn_rows(tw_commands *tagger, const tw_column *end) {
    unsigned turn = tagger->turn;
    tagger->turn = turn == TW_NEAR_CELLS - TW_ROW_CELLS ? 0 : turn + TW_ROW_CELLS;
    for (tw_column *column = tagger->columns; column != end; column++) {
        const tw_u32 *later = (const tw_u32 *)(column->cells + TW_NEAR_CELLS);
        volatile tw_u32 *row = (tw_u32 *)(column->cells + turn); /* volatile: no memcpy */
        row[0] = later[0], row[1] = later[1];
    }
}

/* Notes the best way to end at a word, and returns what that adds to `before`, the last word's.
 * Each type's open span goes on to the word, or a new one begins, whichever is better. */
TW_SHORT int tw_decide_word(tw_commands *tagger, const tw_column *end, int before, unsigned index) {
    tw_column *column = tagger->columns, *winner = NULL;
    const tw_score *every = column->cells + tagger->turn, *own = every;
    int begin = before + every[TW_BEGIN], inside = every[TW_INSIDE] - before;
    /* These leave out what every type gains by ending here. */
    int best = -every[TW_END], second = best - 255;
    while (++column != end) {
        own += sizeof *column / sizeof *own;
        int score = column->open, lead = begin + own[TW_BEGIN] - score;
        if (lead > 0 || !index) {
            score += lead;
            column->first = (uint8_t)index;
            column->margin = (uint8_t)(lead > 255 || !index ? 255 : lead);
        } else if (-lead < column->margin) {
            column->margin = (uint8_t)-lead;
        }
        column->open = (tw_score)(score += inside + own[TW_INSIDE]);
        if ((score += own[TW_END]) > best) {
            second = best, best = score, winner = column;
        } else if (score > second) {
            second = score;
        }
    }
    tw_spoken *word = tw_words_of(tagger) + index;
    if (winner) {
        word->type = (uint8_t)winner->cells[TW_TYPE_CELL];
        word->first = winner->first, word->margin = winner->margin;
    }
    word->margin = (uint8_t)tw_lesser((unsigned)(best - second), word->margin);
    return best + every[TW_END];
}

/* From the last word back, gives each span's type, start and margin to all its words. */
TW_SHORT void tw_trace_back(tw_spoken *words, tw_spoken *word) {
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
    tw_clear(column, end);
    for (unsigned left = tagger->settings->type_count; left; left--) {
        column_of[left] = TW_NO_COLUMN;
    }
    for (unsigned number = 0, own = 0;; own = type[number++] + 1u) {
        column_of[own] = (uint8_t)number;
        column[number].cells[TW_NEAR_CELLS + TW_BEGIN] = sums[own];
        column[number].cells[TW_TYPE_CELL] = (tw_score)own;
        if (number == count) {
            break;
        }
    }
    tw_add_key(tagger, TW_KEY_INTENT, tagger->intent);
    for (unsigned row = 1; row < TW_FOR_LATER; row++) {
        tw_turn_rows(tagger, end);
    }
    return end;
}

TW_SHORT void tw_find_slots(tw_commands *tagger) {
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
            best = tw_decide_word(tagger, end, best, index - 2);
        }
        tw_turn_rows(tagger, end);
    }
    tw_trace_back(tw_words_of(tagger), tw_words_of(tagger) + tagger->count);
}

#endif

/* Private: finding the best spans of the types that the intent allows.
 *
 * A span scores its first word's `begin`, each word's `inside` and its last word's `end`. A word
 * outside scores 0. So Viterbi keeps one open span of each type, and a word costs the types. */
#ifndef TW_COMMAND_SLOTS_H
#define TW_COMMAND_SLOTS_H

#include "tw_intent.h"

#define TW_NO_COLUMN 255

/* Column 0 is for every type, and column c for the intent's type number c - 1. */
typedef struct {
    tw_score *rows[TW_NEAR_ROWS]; /* from two words before the one being added to two after */
    tw_score *far;
    tw_open_span *open;
    uint8_t *columns;
    const uint8_t *types;
    unsigned count;
} tw_decoder;

TW_NOINLINE void tw_add_for_slots(const tw_decoder *decoder, const tw_weights *weights,
                                  const int8_t *levels, unsigned first_role) {
    /* Backwards, since the weights for intents come first. */
    for (const tw_u16 *at = weights->end; at != weights->at;) {
        unsigned weight = *--at, role = weight >> TW_ROLE_SHIFT, type = weight >> 6 & 127;
        if (role >= TW_FOR_NEAR) {
            unsigned column = decoder->columns[type];
            if (column != TW_NO_COLUMN) {
                decoder->rows[role - TW_FOR_NEAR][column * TW_PARTS + (weight >> 4 & 3)] +=
                    levels[weight & 15];
            }
        } else if (role < first_role) {
            break;
        } else if (role == TW_FOR_LATER) {
            decoder->far[2 * type + 1] += levels[weight & 15];
        } else {
            decoder->far[2 * type] -= levels[weight & 15];
        }
    }
}

/* Adds the sums of far words to a row: 0 for those after it, and 1 for those before. */
TW_NOINLINE void tw_add_far(const tw_decoder *decoder, tw_score *row, unsigned side) {
    row[TW_BEGIN] += decoder->far[side];
    for (unsigned column = 0; column < decoder->count; column++) {
        row += TW_PARTS;
        row[TW_BEGIN] += decoder->far[2 * (decoder->types[column] + 1) + side];
    }
}

static inline unsigned tw_lesser(unsigned one, unsigned other) {
    return one < other ? one : other;
}

/* Notes the best way to end at a word. Scores start again from that one's. */
TW_NOINLINE void tw_decide_word(const tw_decoder *decoder, tw_spoken *word, unsigned index) {
    const tw_score *every = decoder->rows[0], *own = every;
    tw_open_span *span = decoder->open, *end = span + decoder->count, *winner = NULL;
    int best = 0, second = -255;
    for (; span != end; span++) {
        own += TW_PARTS;
        int score = every[TW_BEGIN] + own[TW_BEGIN], lead = index ? score - span->score : 255;
        if (lead > 0) {
            span->first = (uint8_t)index;
            span->margin = (uint8_t)tw_lesser((unsigned)lead, 255);
        } else {
            score = span->score;
            span->margin = (uint8_t)tw_lesser((unsigned)-lead, span->margin);
        }
        score += every[TW_INSIDE] + own[TW_INSIDE];
        span->score = (tw_score)score;
        score += every[TW_END] + own[TW_END];
        if (score > best) {
            second = best, best = score, winner = span;
        } else if (score > second) {
            second = score;
        }
    }
    word->margin = (uint8_t)tw_lesser((unsigned)(best - second), winner ? winner->margin : 255);
    if (winner) {
        word->type = (uint8_t)(decoder->types[winner - decoder->open] + 1);
        word->first = winner->first;
        for (span = decoder->open; span != end; span++) {
            span->score = (tw_score)(span->score - best);
        }
    }
}

/* From the last word back, gives each span's type, start and margin to all its words. */
TW_INLINE void tw_trace_back(tw_spoken *words, unsigned count) {
    /* A span is only as sure as the word after it, which might have gone on with it. */
    for (unsigned after = 255; count;) {
        const tw_spoken *last = words + --count;
        if (!last->type) {
            after = last->margin;
            continue;
        }
        uint8_t margin = words[count].margin = (uint8_t)tw_lesser(last->margin, after);
        for (after = 255; count > last->first;) {
            tw_spoken *word = words + --count;
            word->type = last->type, word->first = last->first, word->margin = margin;
        }
    }
}

TW_NOINLINE void tw_find_slots(tw_commands *tagger) {
    const tw_u16 *allowed = tw_contents(tagger->base.model, TW_ALLOWED);
    tw_decoder decoder;
    decoder.types = (const uint8_t *)allowed + allowed[tagger->intent];
    decoder.count = (unsigned)(allowed[tagger->intent + 1] - allowed[tagger->intent]);
    if (!decoder.count) {
        return;
    }
    unsigned width = TW_PARTS * (decoder.count + 1);
    tw_score *row = tw_room(tagger);
    tw_clear(row, TW_NEAR_ROWS * width);
    for (unsigned index = 0; index < TW_NEAR_ROWS; index++, row += width) {
        decoder.rows[index] = row;
    }
    decoder.far = tw_far_sums(tagger);
    decoder.open = (tw_open_span *)row;
    decoder.columns = (uint8_t *)(decoder.open + decoder.count);
    for (unsigned type = 0; type <= tagger->settings->type_count; type++) {
        ((volatile uint8_t *)decoder.columns)[type] = type ? TW_NO_COLUMN : 0; /* no memset */
    }
    for (unsigned column = 0; column < decoder.count; column++) {
        decoder.columns[decoder.types[column] + 1] = (uint8_t)(column + 1);
    }
    for (unsigned index = 0; index <= tagger->count + 1u; index++) {
        uint32_t keys[TW_MAX_KEYS];
        const uint32_t *end = index <= tagger->count ? tw_keys_of(tagger, index, keys) : keys;
        for (const uint32_t *key = keys; key != end; key++) {
            tw_weights weights;
            if (tw_weights_of(tagger, *key, &weights)) {
                tw_add_for_slots(&decoder, &weights, tagger->settings->slot_levels,
                                 (*key & 15) < TW_KEY_INTENT ? TW_FOR_EARLIER : TW_FOR_NEAR);
            }
        }
        row = decoder.rows[0];
        if (index >= 2) {
            tw_add_far(&decoder, row, 0);
            tw_decide_word(&decoder, tw_words_of(tagger) + index - 2, index - 2);
        }
        tw_clear(row, width);
        tw_add_far(&decoder, row, 1);
        tw_score *volatile *rows = decoder.rows; /* volatile: no memmove */
        for (unsigned place = 1; place < TW_NEAR_ROWS; place++) {
            rows[place - 1] = rows[place];
        }
        rows[TW_NEAR_ROWS - 1] = row;
    }
    tw_trace_back(tw_words_of(tagger), tagger->count);
}

#endif

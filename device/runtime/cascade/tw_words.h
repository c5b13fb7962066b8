/* Private. The cascade's kernel for a tag a word: the best of the word's candidates, if it has any.
 */
#ifndef TW_WORDS_H
#define TW_WORDS_H

#include "tw_scoring.h"

/* A token that is not yet decided. These follow the state, in a ring that keeps step with that of
 * the records. */
typedef struct TW_MAY_ALIAS {
    tw_word word;
    tw_cell cell;
} tw_waiting;

#define TW_WAITING (TW_MAX_REACH + 1)

/* A speech model then has the marks of each, as in tw_pending. */
static inline size_t tw_waiting_bytes(const tw_model *model) {
    return TW_WAITING * (sizeof(tw_waiting) + (model->flags & TW_SPEECH ? 4 : 0));
}

TW_INLINE tw_waiting *tw_waiting_at(tw_cascade *tagger, unsigned offset) {
    return (tw_waiting *)(tagger + 1) + offset / sizeof(tw_record) % TW_WAITING;
}

TW_INLINE tw_u32 *tw_marks_at(tw_cascade *tagger, unsigned offset) {
    return (tw_u32 *)((tw_waiting *)(tagger + 1) + TW_WAITING) +
           offset / sizeof(tw_record) % TW_WAITING;
}

/* Returns the best candidate's lead over the next x 256 + its tag. */
TW_INLINE uint32_t tw_best_candidate(const tw_candidate *candidate, const tw_candidate *last,
                                     const tw_u32 *const *rows, const tw_u32 *const *end) {
    uint32_t sums[2], best = 0, second = 0, rank = *candidate;
    for (;;) {
        unsigned eight = rank & 0xF8;
        tw_sum_eight(rows, end, eight / 8, sums);
        do {
            /* A rank is score x 256 + tag, so the higher tag wins a tie. */
            rank += ((uint8_t *)sums)[rank & 7] * 256u;
            uint32_t lower = rank < best ? rank : best;
            second = lower > second ? lower : second;
            best = rank > best ? rank : best;
            if (++candidate == last) {
                return best - (second & ~255u);
            }
            rank = *candidate;
        } while ((rank & 0xF8) == eight);
    }
}

/* Scores by the cell's plan and, if that leaves the word in doubt, by the next as well. Returns
 * the point on the curves x 256 + the tag. */
TW_NOINLINE uint32_t tw_score_word(const tw_cascade *tagger, const tw_cell *cell, unsigned offset) {
    const tw_u32 *rows[TW_PLAN_TEMPLATES], **end = rows;
    const tw_candidate *candidates = tagger->candidates + cell->at;
    TW_PREFETCH(candidates);
    for (unsigned plan = tw_plan_of(cell);; plan++) {
        end = tw_find_rows(tagger, plan, offset, end);
        uint32_t found =
            tw_best_candidate(candidates, candidates + tw_candidate_count(cell), rows, end);
        const uint8_t *next = tagger->settings->plans + plan + 1;
        if (plan & 1 || found >> 8 >= tagger->settings->exit_margin || next[0] == next[1]) {
            return tw_curve_point(plan, found >> 8) * 256u + (found & 255);
        }
    }
}

/* No token is this long, so it can stand for a place after the sentence's end. */
#define TW_OUTSIDE SIZE_MAX

/* Takes a token, and then decides the one that can now see all that it needs. */
TW_NOINLINE void tw_push_word(tw_cascade *tagger, const char *token, size_t length,
                              uint32_t start) {
    unsigned newest = tagger->newest;
    if (length == TW_OUTSIDE) {
        tw_blank_record(tw_record_at(tagger, newest));
    } else {
        if (tagger->base.phase == TW_BETWEEN) {
            tw_open_sentence(tagger);
        }
        tw_waiting *next = tw_waiting_at(tagger, newest);
        next->word.start = start;
        next->word.end = start + (uint32_t)length;
        const tw_cell *cell = tw_read_record(tagger, token, length);
        if (!cell) {
            tagger->base.span_end = next->word.end;
            return;
        }
        *(tw_u32 *)&next->cell = *(const tw_u32 *)cell;
        next->word.opens_sentence = tagger->base.phase == TW_OPENED;
        tagger->base.phase = TW_READING;
        if (tagger->speech) {
            *tw_marks_at(tagger, newest) = tagger->base.unread | next->word.opens_sentence;
            next->word.opens_sentence &= !tagger->base.unread;
            tagger->base.unread = 0;
        }
    }
    tagger->newest = (uint8_t)(newest + sizeof(tw_record));
    if (tagger->lead) {
        tagger->lead--;
        return;
    }

    unsigned offset = newest - tagger->behind;
    tw_waiting *due = tw_waiting_at(tagger, offset);
    unsigned tag = due->cell.guess, point = TW_SURE * TW_CURVE_POINTS + due->cell.at / 2u;
    ((uint8_t *)&tw_record_at(tagger, offset)->kinds)[3] = (uint8_t)(tagger->base.last_tag + 1);
    if (tw_plan_of(&due->cell) != TW_SURE) {
        uint32_t found = tw_score_word(tagger, &due->cell, offset);
        tag = found & 255;
        point = found >> 8;
    }
    due->word.tag = tagger->base.last_tag = (uint8_t)tag;
    tagger->base.word_point = (uint8_t)point;
    if (tagger->speech) {
        tw_report_unread(&tagger->base, *tw_marks_at(tagger, offset), due->word.start,
                         tagger->base.filler_tag);
    }
    if (tagger->base.config.on_word) {
        tagger->base.config.on_word(tagger->base.config.context, &due->word);
    }
}

static inline void tw_end_words(tw_cascade *tagger) {
    for (unsigned left = tagger->settings->reach; left; left--) {
        tw_push_word(tagger, NULL, TW_OUTSIDE, 0);
    }
}

#endif

/* Private. The cascade's kernel for spans: Viterbi with a beam, in bounded memory.
 *
 * Only going on with a span has a weight, so O and every B- tag follow the best path, and each
 * other path has one way on. A token then costs the tags plus the paths, and not their product. */
#ifndef TW_SPANS_H
#define TW_SPANS_H

#include "tw_scoring.h"

enum { TW_WORD_CURVE, TW_SPAN_CURVE };

/* A token's place in a path is that of its record. */
typedef struct TW_MAY_ALIAS {
    int32_t rank; /* score x 256 + 255 - the last tag, so the lower tag wins a tie */
    uint8_t tags[TW_RECORDS];
    uint8_t margins[TW_RECORDS]; /* how far behind was the best path beaten that had another tag */
} tw_path;

typedef struct {
    tw_path *paths, *end, *full;
    int32_t floor, margin; /* a rank below the floor is pruned */
} tw_open_paths;

static inline int32_t tw_score_part(int32_t rank) {
    return rank & -256;
}

/* The paths, and then a byte for each tag's score. */
static inline size_t tw_paths_bytes(const tw_settings *settings) {
    return settings->beam_width * sizeof(tw_path) + 8 * tw_row_words(settings);
}

static inline size_t tw_pending_bytes(const tw_settings *settings) {
    return (settings->reach + settings->most_held + 1u) * sizeof(tw_pending);
}

TW_INLINE void tw_copy_path(tw_path *to, const tw_path *from) {
    const volatile tw_u32 *in = (const tw_u32 *)from; /* volatile: no memcpy */
    volatile tw_u32 *out = (tw_u32 *)to;
    uint32_t a = in[0], b = in[1], c = in[2];
    out[0] = a, a = in[3];
    out[1] = b, b = in[4];
    out[2] = c, out[3] = a, out[4] = b;
}

TW_INLINE void tw_beat(tw_path *winner, const tw_path *loser) {
    uint32_t lead = (uint32_t)(tw_score_part(winner->rank) - tw_score_part(loser->rank)) / 256;
    for (unsigned half = 0; half < TW_RECORDS; half += 4) {
        uint32_t other =
            *(const tw_u32 *)(winner->tags + half) ^ *(const tw_u32 *)(loser->tags + half);
        for (uint8_t *margin = winner->margins + half; other; other >>= 8, margin++) {
            if (other & 255 && lead < *margin) {
                *margin = (uint8_t)lead;
            }
        }
    }
}

/* Copies the best path, as it stands once it has beaten all the others. */
TW_NOINLINE void tw_take_best(const tw_cascade *tagger, tw_path *winner) {
    const tw_path *paths = (const tw_path *)(tagger + 1), *end = paths + tagger->path_count;
    const tw_path *best = paths;
    for (const tw_path *path = paths + 1; path < end; path++) {
        best = path->rank > best->rank ? path : best;
    }
    tw_copy_path(winner, best);
    for (const tw_path *path = paths; path < end; path++) {
        if (path != best) {
            tw_beat(winner, path);
        }
    }
}

/* Reports the oldest token held, whose place is `held` before `place`. */
TW_NOINLINE void tw_settle(tw_cascade *tagger, const tw_path *best, unsigned place) {
    place = (place - tagger->held--) % TW_RECORDS;
    unsigned tag = best->tags[place], margin = best->margins[place];
    /* A span is only as sure as the token after it, which might have gone on with it. */
    unsigned least = margin < tagger->span_margin ? margin : tagger->span_margin;
    tagger->base.span_point = tw_curve_point(TW_SPAN_CURVE, least);
    tagger->span_margin = (uint8_t)(tag < tagger->base.first_inside ? margin : least);
    tagger->base.word_point = tw_curve_point(TW_WORD_CURVE, margin);
    tw_report_noinline(&tagger->base, tag);
}

TW_INLINE void tw_raise_floor(tw_open_paths *beam, int32_t rank) {
    int32_t floor = tw_score_part(rank) - beam->margin;
    beam->floor = floor > beam->floor ? floor : beam->floor;
}

/* tw_sum_eight() for three words of each row at once. */
TW_NOINLINE void tw_sum_24(const tw_u32 *const *rows, const tw_u32 *const *end, unsigned word,
                           tw_u32 *sums) {
    uint32_t even[3] = {0, 0, 0}, shifted[3] = {0, 0, 0};
    while (rows != end) {
        const volatile tw_u32 *row = *rows++ + word; /* volatile: ldm is slower on an XScale */
        uint32_t a = row[0], b = row[1], c = row[2];
        even[0] += a & TW_EVEN, even[1] += b & TW_EVEN, even[2] += c & TW_EVEN;
        shifted[0] += a >> 4, shifted[1] += b >> 4, shifted[2] += c >> 4;
    }
    tw_store_sums(sums, even[0], shifted[0]);
    tw_store_sums(sums + 2, even[1], shifted[1]);
    tw_store_sums(sums + 4, even[2], shifted[2]);
}

TW_NOINLINE void tw_score_tags(const tw_cascade *tagger, const tw_cell *cell, unsigned offset,
                               uint8_t *scores) {
    const tw_u32 *rows[TW_PLAN_TEMPLATES],
        **end = tw_find_rows(tagger, tw_plan_of(cell), offset, rows);
    unsigned word = 0, words = tw_row_words(tagger->settings);
    for (; TW_FAST && word + 3 <= words; word += 3) {
        tw_sum_24(rows, end, word, (tw_u32 *)scores + 2 * word);
    }
    for (; word < words; word++) {
        tw_sum_eight(rows, end, word, (tw_u32 *)scores + 2 * word);
    }
    const tw_candidate *candidate = tagger->candidates + cell->at;
    for (unsigned left = tw_candidate_count(cell); left; left--, candidate++) {
        unsigned score = scores[*candidate & 255] + *candidate / 256u;
        scores[*candidate & 255] = (uint8_t)(score < 255 ? score : 255);
    }
}

/* Gives each path its I- tag, in place. Those that have none go, as do those whose tag at `settled`
 * is not the best path's. Scores start again from the best path's. */
TW_INLINE void tw_continue_paths(const tw_cascade *tagger, tw_open_paths *beam, const tw_path *best,
                                 const uint8_t *scores, unsigned place, unsigned settled) {
    const tw_settings *settings = tagger->settings;
    tw_path *kept = beam->paths;
    for (tw_path *path = beam->paths; path != beam->end; path++) {
        unsigned last = ~path->rank & 255;
        unsigned tag = tw_continuation(settings->first_inside, settings->tag_count, last);
        if (!tag || (settled < TW_RECORDS && path->tags[settled] != best->tags[settled])) {
            continue;
        }
        /* The rank keeps the last tag for now, to settle a tie between B- and I-. */
        path->rank += (tagger->continuing[last] + scores[tag]) * 256 - tw_score_part(best->rank);
        path->tags[place] = (uint8_t)tag;
        path->margins[place] = 255;
        tw_raise_floor(beam, path->rank);
        tw_path *rival = beam->paths;
        while (rival != kept && rival->tags[place] != tag) {
            rival++;
        }
        if (rival == kept) {
            tw_copy_path(kept++, path);
        } else if (rival->rank > path->rank) {
            tw_beat(rival, path);
        } else {
            tw_beat(path, rival);
            tw_copy_path(rival, path);
        }
    }
    beam->end = kept;
    for (tw_path *path = beam->paths; path != kept; path++) {
        path->rank = tw_score_part(path->rank) + 255 - path->tags[place];
    }
}

/* Adds the best path with one more tag, in place of the worst if the beam is full. */
TW_INLINE void tw_offer_path(tw_open_paths *beam, const tw_path *best, int32_t rank,
                             unsigned place) {
    tw_path *spot = beam->end;
    if (spot == beam->full) {
        spot = beam->paths;
        for (tw_path *path = spot + 1; path != beam->end; path++) {
            spot = path->rank < spot->rank ? path : spot;
        }
        if (spot->rank > rank) {
            beam->floor = spot->rank > beam->floor ? spot->rank : beam->floor;
            return;
        }
    } else {
        beam->end++;
    }
    tw_copy_path(spot, best);
    spot->rank = rank;
    spot->tags[place] = (uint8_t)~rank;
    spot->margins[place] = 255;
    tw_raise_floor(beam, rank);
}

/* Whether any of four scores reaches `least`, which is from 1 to 255. */
TW_INLINE int tw_any_reaches(uint32_t scores, uint32_t least) {
    uint32_t gaps = (256 - least) * 0x10001;
    return ((((scores & 0xFF00FF) + gaps) | ((scores >> 8 & 0xFF00FF) + gaps)) & 0x1000100) != 0;
}

/* Offers the best path each tag that may come anywhere. */
TW_INLINE void tw_open_spans(tw_open_paths *beam, const tw_path *best, const uint8_t *scores,
                             unsigned count, unsigned guess, unsigned place) {
    tw_raise_floor(beam, scores[guess < count ? guess : guess - count + 1] * 256);
    for (unsigned tag = 0; tag < count;) {
        if (TW_FAST && beam->floor >= 256) {
            uint32_t least = (uint32_t)beam->floor / 256;
            while (tag < count &&
                   (least > 255 || !tw_any_reaches(*(const tw_u32 *)(scores + tag), least))) {
                tag += 4;
            }
        }
        for (unsigned end = tag + 4 < count ? tag + 4 : count; tag < end; tag++) {
            int32_t rank = scores[tag] * 256 + 255 - (int32_t)tag;
            if (rank >= beam->floor) {
                tw_offer_path(beam, best, rank, place);
            }
        }
    }
}

TW_NOINLINE void tw_decide_span(tw_cascade *tagger, unsigned offset) {
    const tw_settings *settings = tagger->settings;
    const tw_cell *cell = tw_cell_of(tagger, tw_record_at(tagger, offset)->kinds);
    unsigned place = offset / sizeof(tw_record) % TW_RECORDS, settled = TW_RECORDS;
    tw_path *paths = (tw_path *)(tagger + 1), best;
    tw_take_best(tagger, &best);
    if (tagger->held == settings->most_held) {
        settled = (place - tagger->held) % TW_RECORDS;
        tw_settle(tagger, &best, place);
    }
    tagger->held++;

    tw_open_paths beam = {paths, paths, paths + settings->beam_width, INT32_MIN,
                          settings->beam_margin * 256};
    if (tw_plan_of(cell) == TW_SURE) {
        tw_offer_path(&beam, &best, 255 - cell->guess, place);
        paths->margins[place] = (uint8_t)cell->at;
        tagger->path_count = 1;
        return;
    }
    uint8_t *scores = (uint8_t *)beam.full;
    tw_score_tags(tagger, cell, offset, scores);
    beam.end += tagger->path_count;
    tw_continue_paths(tagger, &beam, &best, scores, place, settled);
    tw_open_spans(&beam, &best, scores, settings->first_inside, cell->guess, place);
    for (tw_path *path = beam.end; path-- != paths;) {
        if (path->rank < beam.floor) {
            tw_copy_path(path, --beam.end);
        }
    }
    tagger->path_count = (uint8_t)(beam.end - paths);
}

/* Once the newest record is filled, decides the token that can now see all that it needs. */
TW_INLINE void tw_advance_spans(tw_cascade *tagger) {
    unsigned offset = (unsigned)(tagger->newest - tagger->behind);
    tagger->newest = (uint8_t)(tagger->newest + sizeof(tw_record));
    if (tagger->lead) {
        tagger->lead--;
    } else {
        tw_decide_span(tagger, offset);
    }
}

TW_NOINLINE void tw_push_span(tw_cascade *tagger, const char *token, size_t length,
                              uint32_t start) {
    if (tagger->base.phase == TW_BETWEEN) {
        tw_open_sentence(tagger);
    }
    tagger->base.vacant->end = start + (uint32_t)length;
    if (tw_read_record(tagger, token, length)) {
        tw_enqueue(&tagger->base, start);
        tw_advance_spans(tagger);
    }
}

TW_NOINLINE void tw_end_spans(tw_cascade *tagger) {
    unsigned after = tagger->newest / sizeof(tw_record);
    for (unsigned left = tagger->settings->reach; left; left--) {
        tw_blank_record(tw_record_at(tagger, tagger->newest));
        tw_advance_spans(tagger);
    }
    tw_path best;
    tw_take_best(tagger, &best);
    while (tagger->held) {
        tw_settle(tagger, &best, after);
    }
    tagger->base.span_point = tw_curve_point(TW_SPAN_CURVE, tagger->span_margin);
    tw_close_span(&tagger->base);
    tagger->path_count = 0;
}

#endif

/* Private. Viterbi decoding in bounded memory. It keeps the best path to each of the best few
 * tags, and settles a token's tag a fixed number of tokens later. */
#ifndef TW_VITERBI_H
#define TW_VITERBI_H

#include "tw_packed.h"

/* A path's last eight tags, a byte each, the newest lowest. */
typedef struct {
    tw_u32 recent, older;
} tw_history;

/* A rank is score << 16 | (255 - tag) << 8 | (255 - the path extended), so one comparison also
 * settles ties. */
typedef struct {
    int32_t *ranks; /* best first, one for each tag at most */
    unsigned count, width;
    int32_t margin, floor; /* a rank below the floor is pruned */
} tw_beam;

#define TW_SCORE_UNIT 0x10000
#define TW_SCORE_OF(rank) ((rank) & -TW_SCORE_UNIT)

static inline unsigned tw_tag_back(const tw_history *history, unsigned tokens) {
    return (tokens < 4 ? history->recent : history->older) >> 8 * (tokens % 4) & 255;
}

/* Each path has a history, a rank, and a 16-bit score behind the best. Then comes room for a row
 * of scores, which also serves to copy the histories. */
static inline size_t tw_viterbi_bytes(const tw_linear_model *model) {
    size_t histories = model->beam_width * sizeof(tw_history), row = 2 * tw_stride(model);
    return histories + 4 * (model->beam_width + (model->beam_width + 1u) / 2) +
           (row > histories ? row : histories);
}

TW_NOINLINE void tw_offer(tw_beam *beam, int32_t rank) {
    int32_t *at = beam->ranks, *end = at + beam->count;
    while (at != end && (*at ^ rank) & 0xFF00) {
        at++;
    }
    if (at == beam->ranks + beam->width) {
        at--;
    }
    if (at == end) {
        beam->count++;
    } else if (*at > rank) {
        return;
    }
    for (; at != beam->ranks && at[-1] < rank; at--) {
        at[0] = at[-1];
    }
    *at = rank;
    beam->floor = TW_SCORE_OF(beam->ranks[0]) - beam->margin;
    if (beam->count == beam->width && beam->ranks[beam->width - 1] > beam->floor) {
        beam->floor = beam->ranks[beam->width - 1];
    }
}

TW_INLINE void tw_try(tw_beam *beam, int32_t base, const tw_u16 *scores, unsigned tag) {
    int32_t rank = base + (int32_t)((scores[tag] & 0x7FFFu) << 16) - (int32_t)(tag << 8);
    if (rank >= beam->floor) {
        tw_offer(beam, rank);
    }
}

/* `base` is the rank of this path's extension by tag 0 with a score of 0. */
TW_INLINE void tw_extend(tw_beam *beam, int32_t base, const tw_u16 *scores, unsigned count) {
    for (unsigned tag = 0; tag < count;) {
        int32_t threshold = beam->floor / TW_SCORE_UNIT - base / TW_SCORE_UNIT - 3;
        if (TW_FAST && (uint32_t)threshold < 0x8000) {
            uint32_t gaps = tw_gaps_to((uint32_t)threshold);
            while (tag + 8 <= count && !tw_any_above(scores + tag, gaps)) {
                tag += 8;
            }
        }
        for (unsigned end = TW_FAST && tag + 8 < count ? tag + 8 : count; tag < end; tag++) {
            tw_try(beam, base, scores, tag);
        }
    }
}

TW_NOINLINE void tw_viterbi_step(tw_linear *tagger) {
    const tw_linear_model *model = tw_model_of(tagger);
    unsigned width = model->beam_width, opens = !tagger->path_count;
    tw_history *histories = tagger->scratch;
    tw_beam beam = {(int32_t *)(histories + width), 0, width, model->beam_margin * TW_SCORE_UNIT,
                    INT32_MIN};
    tw_u16 *behind = (tw_u16 *)(beam.ranks + width), *scores = behind + ((width + 1) & ~1u);
    TW_OBSERVE(tagger, tagger->window);
    if (opens) {
        behind[0] = 0;
        histories->recent = 0;
    }
    unsigned paths = tagger->path_count + opens;
    for (unsigned path = 0; path < paths; path++) {
        unsigned last = histories[path].recent & 255,
                 inside = tw_continuation(model->first_inside, model->tag_count, last);
        int32_t base = 0xFFFF - (int32_t)path - behind[path] * TW_SCORE_UNIT;
        tw_copy_scores(scores, tagger->window, tagger->stride);
        tw_add_transitions(tagger, opens ? TW_BOUNDARY : TW_NUMBER + last, scores);
        tw_try(&beam, base, scores, inside); /* The likeliest, and so it raises the floor early. */
        tw_extend(&beam, base, scores, model->first_inside);
    }

    /* Paths that disagree with a settled tag are dropped, so the tags reported form one path. */
    tw_history *before = (tw_history *)scores, *kept = histories;
    tw_copy_scores(scores, (const tw_u16 *)histories, paths * sizeof(tw_history) / 2);
    unsigned settles = tagger->held == model->lookahead;
    for (unsigned path = 0; path < beam.count && beam.ranks[path] >= beam.floor; path++) {
        int32_t rank = beam.ranks[path];
        const tw_history *from = before + (~rank & 255);
        kept->older = from->older << 8 | from->recent >> 24;
        kept->recent = from->recent << 8 | ((uint32_t)~rank >> 8 & 255);
        if (!settles ||
            tw_tag_back(kept, model->lookahead) == tw_tag_back(histories, model->lookahead)) {
            behind[kept++ - histories] =
                (uint16_t)((TW_SCORE_OF(beam.ranks[0]) - TW_SCORE_OF(rank)) >> 16);
        }
    }
    tagger->path_count = (uint8_t)(kept - histories);
    if (settles) {
        tw_report_noinline(&tagger->base, tw_tag_back(histories, model->lookahead));
    } else {
        tagger->held++;
    }
}

static inline void tw_viterbi_end(tw_linear *tagger) {
    while (tagger->held) {
        tw_report_noinline(&tagger->base, tw_tag_back(tagger->scratch, --tagger->held));
    }
    tagger->path_count = 0;
}

#endif

/* Viterbi decoding in bounded memory. It keeps the best path to each of the best few tags, and
 * settles a token's tag a fixed number of tokens later. */
#include "tw_state.h"

static int32_t rank_of(int32_t score, unsigned tag) {
    return score * 256 + 255 - (int32_t)tag;
}

static unsigned tag_back(const tw_path *path, unsigned tokens) {
    return path->tags[tokens / 4] >> 8 * (tokens % 4) & 255;
}

size_t tw_viterbi_bytes(const tw_model *model) {
    return 2 * model->beam_width * sizeof(tw_path) + 2 * tw_stride(model);
}

typedef struct {
    tw_path *paths; /* best first, one for each tag at most */
    unsigned count, width;
    int32_t margin, floor; /* a rank below the floor cannot stay */
} beam;

static void copy_path(tw_path *to, const tw_path *from) {
    to->rank = from->rank;
    to->tags[0] = from->tags[0];
    to->tags[1] = from->tags[1];
}

static void offer(beam *next, const tw_path *from, int32_t rank, unsigned tag) {
    unsigned place = 0;
    while (place < next->count && tag_back(next->paths + place, 0) != tag) {
        place++;
    }
    if (place == next->width) {
        place--;
    }
    if (place == next->count) {
        next->count++;
    } else if (next->paths[place].rank >= rank) {
        return;
    }
    tw_path *path = next->paths + place;
    for (; path != next->paths && path[-1].rank < rank; path--) {
        copy_path(path, path - 1);
    }
    path->rank = rank;
    path->tags[1] = from->tags[1] << 8 | from->tags[0] >> 24;
    path->tags[0] = from->tags[0] << 8 | tag;
    next->floor = (next->paths[0].rank & ~255) - next->margin;
}

static void extend(beam *next, const tw_model *model, const tw_path *from, const tw_u16 *scores) {
    unsigned inside = tw_continuation(model, tag_back(from, 0));
    for (unsigned tag = 0; tag < model->first_inside + (inside != 0u); tag++) {
        unsigned candidate = tag < model->first_inside ? tag : inside;
        int32_t rank = from->rank + rank_of((int16_t)scores[candidate], candidate);
        if (rank >= next->floor) {
            offer(next, from, rank, candidate);
        }
    }
}

void tw_viterbi_step(tw_tagger *tagger) {
    const tw_model *model = tagger->model;
    tw_path *paths = tagger->scratch;
    beam next = {paths + model->beam_width, 0, model->beam_width, model->beam_margin * 256,
                 INT32_MIN};
    tw_u16 *scores = (tw_u16 *)(next.paths + next.width);
    TW_OBSERVE(tagger, tagger->window);
    unsigned opens = !tagger->path_count;
    if (opens) {
        paths->rank = 0;
        paths->tags[0] = paths->tags[1] = 0;
    }
    for (const tw_path *from = paths; from != paths + tagger->path_count + opens; from++) {
        tw_copy_scores(scores, tagger->window, tagger->stride);
        tw_add_transitions(tagger, opens ? TW_BOUNDARY : TW_NUMBER + tag_back(from, 0), scores);
        extend(&next, model, from, scores);
    }

    /* Paths that disagree with a settled tag go, so the tags reported are always one path. */
    unsigned settles = tagger->held == model->lookahead, kept = 0;
    unsigned settled = tag_back(next.paths, model->lookahead);
    for (const tw_path *path = next.paths; path != next.paths + next.count; path++) {
        if (path->rank >= next.floor && (!settles || tag_back(path, model->lookahead) == settled)) {
            copy_path(paths + kept, path);
            paths[kept++].rank = (path->rank & ~255) - (next.paths->rank & ~255);
        }
    }
    tagger->path_count = (uint8_t)kept;
    if (settles) {
        tw_report(tagger, settled);
    } else {
        tagger->held++;
    }
}

void tw_viterbi_end(tw_tagger *tagger) {
    while (tagger->held) {
        tw_report(tagger, tag_back(tagger->scratch, --tagger->held));
    }
    tagger->path_count = 0;
}

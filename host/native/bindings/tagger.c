/* The runtime as Python calls it: many tokens per call, and access to the scores. */
#include <string.h>

#include "tw_dense.h"
#include "tw_packed.h"
#include "tw_token.h"

typedef struct {
    tw_tagger *tagger;
    uint8_t *tags;
    int16_t *scores;
    size_t tag_count, score_count;
} session;

static void take_word(void *context, const tw_word *word) {
    session *s = context;
    s->tags[s->tag_count++] = word->tag;
}

static void take_scores(void *context, const tw_u16 *scores) {
    session *s = context;
    size_t tags = s->tagger->model->tag_count;
    memcpy(s->scores + s->score_count++ * tags, scores, tags * sizeof *scores);
}

size_t twh_session_bytes(const tw_model *model) {
    return sizeof(session) + tw_workspace_size(model, NULL);
}

size_t twh_board_ram_bytes(const tw_model *model) {
    return tw_workspace_size(model, NULL) - sizeof(tw_tagger) + TW_STATE_BYTES_32;
}

/* `memory` holds twh_session_bytes(). `scores`, if given, gets a row for each token read. */
void twh_start(session *memory, const tw_model *model, int16_t *scores) {
    tw_config config = {take_word, NULL, memory, 0, 0};
    tw_start(&memory->tagger, model, &config, memory + 1, tw_workspace_size(model, NULL));
    memory->tagger->observe = scores ? take_scores : NULL;
    memory->scores = scores;
    memory->score_count = 0;
}

/* Pushes the tokens of `text`, each of which ends in `separator`, as sentences of the given
 * lengths. The last is left open unless `finish`. Returns how many tags it wrote. */
size_t twh_feed(session *s, const char *text, int separator, const uint32_t *lengths,
                size_t sentences, int finish, uint8_t *tags) {
    s->tags = tags;
    s->tag_count = 0;
    for (size_t sentence = 0; sentence < sentences; sentence++) {
        if (sentence) {
            tw_end_sentence(s->tagger);
        }
        for (uint32_t left = lengths[sentence]; left; left--) {
            size_t length = 0;
            while ((uint8_t)text[length] != separator) {
                length++;
            }
            tw_push(s->tagger, text, length, 0);
            text += length + 1;
        }
    }
    if (finish) {
        tw_finish(s->tagger);
    }
    return s->tag_count;
}

/* A Viterbi model's row of weights after the tag `previous`, or at the start if that is -1. */
void twh_transitions(const session *s, int previous, int16_t *row) {
    tw_add_transitions(s->tagger, (uint32_t)(TW_NUMBER + previous), (tw_u16 *)row);
}

static int packed_holds(const tw_model *model, unsigned index, uint32_t value) {
    const tw_group *group = tw_groups(model) + index;
    tw_bytes found;
    return tw_find_row(&found, model, group, group->flags, value,
                       index == 0 && model->flags & TW_LEXICON);
}

static int dense_holds(const tw_model *model, unsigned group, uint32_t value) {
    const tw_u32 *feature = (const tw_u32 *)model + model->dense_offset / 4;
    uint32_t identity = tw_dense_identity(tw_groups(model) + group, value);
    for (uint32_t left = model->feature_count; left; left--) {
        if (feature[0] == identity && feature[1] == group) {
            return 1;
        }
        feature += 2 + tw_dense_quads(model);
    }
    return 0;
}

/* Whether the model reads the token at all, and whether it holds anything for that exact word. */
enum { UNREAD, UNKNOWN, KNOWN };

int twh_look_up_word(const tw_model *model, const char *token, size_t length) {
    uint32_t values[TW_SLOTS];
    tw_letters letters;
    tw_read_token(values, &letters, token, length, model->flags & TW_SPEECH);
    if (!letters.count && model->flags & TW_SPEECH) {
        return UNREAD;
    }
    for (unsigned index = 0; index < model->group_count; index++) {
        const tw_group *group = tw_groups(model) + index;
        if (group->atoms[0] == TW_WORD && group->atoms[1] == TW_NO_ATOM &&
            (model->dense_offset ? dense_holds : packed_holds)(model, index, values[TW_WORD])) {
            return KNOWN;
        }
    }
    return UNKNOWN;
}

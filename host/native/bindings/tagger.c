/* The runtime as Python calls it: many tokens per call, and access to scores and confidences. */
#include <string.h>

#include "cascade/tw_scoring.h"
#include "commands/tw_features.h"
#include "linear/tw_dense.h"
#include "linear/tw_packed.h"
#include "linear/tw_token.h"

typedef struct {
    tw_tagger *tagger;
    uint8_t *tags;
    int16_t *scores;
    uint8_t *word_confidences, *span_confidences;
    size_t tag_count, score_count;
} session;

static void take_word(void *context, const tw_word *word) {
    session *s = context;
    s->tags[s->tag_count++] = word->tag;
}

static void take_word_and_confidence(void *context, const tw_word *word) {
    session *s = context;
    *s->word_confidences++ = (uint8_t)tw_word_confidence(s->tagger);
    take_word(context, word);
}

static void take_span(void *context, const tw_span *span) {
    session *s = context;
    (void)span;
    *s->span_confidences++ = (uint8_t)tw_span_confidence(s->tagger);
}

static void take_scores(void *context, const tw_u16 *scores) {
    session *s = context;
    size_t tags = tw_tag_count(s->tagger->model);
    memcpy(s->scores + s->score_count++ * tags, scores, tags * sizeof *scores);
}

size_t twh_session_bytes(const tw_model *model) {
    return sizeof(session) + tw_workspace_size(model, NULL);
}

size_t twh_board_ram_bytes(const tw_model *model) {
    size_t size = tw_workspace_size(model, NULL);
    return tw_has_intents(model)    ? size - sizeof(tw_commands) + TW_COMMANDS_BYTES_32
           : tw_is_version_2(model) ? size - sizeof(tw_cascade) + TW_CASCADE_BYTES_32
                                    : size - sizeof(tw_linear) + TW_STATE_BYTES_32;
}

/* `memory` holds twh_session_bytes(). */
void twh_start(session *memory, const tw_model *model) {
    tw_config config = {take_word, NULL, memory, 0, 0};
    tw_start(&memory->tagger, model, &config, memory + 1, tw_workspace_size(model, NULL));
}

/* From now on, a version 1 model writes a row of scores for each token read. */
void twh_keep_scores(session *s, int16_t *scores) {
    ((tw_linear *)s->tagger)->observe = take_scores;
    s->scores = scores;
    s->score_count = 0;
}

/* From now on, a version 2 model writes a confidence for each word and for each span. */
void twh_keep_confidences(session *s, uint8_t *words, uint8_t *spans) {
    s->tagger->config.on_word = take_word_and_confidence;
    s->tagger->config.on_span = s->tagger->model->flags & TW_SPANS ? take_span : NULL;
    s->word_confidences = words;
    s->span_confidences = spans;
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
    tw_add_transitions((tw_linear *)s->tagger, (uint32_t)(TW_NUMBER + previous), (tw_u16 *)row);
}

static int packed_holds(const tw_linear_model *model, unsigned index, uint32_t value) {
    const tw_group *group = tw_groups(model) + index;
    tw_bytes found;
    return tw_find_row(&found, model, group, group->flags, value,
                       index == 0 && model->flags & TW_LEXICON);
}

static int dense_holds(const tw_linear_model *model, unsigned group, uint32_t value) {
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

static int look_up_linear(const tw_linear_model *model, const char *token, size_t length) {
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

static int look_up_cascade(const tw_cascade *tagger, const char *token, size_t length) {
    tw_spelling spelt;
    tw_spell_any(&spelt, (const uint8_t *)token, tw_bytes_read(length), tagger->speech);
    if (!spelt.shape && tagger->speech) {
        return UNREAD;
    }
    return tw_look_up(tagger, spelt.hash) < tagger->settings->word_classes ? KNOWN : UNKNOWN;
}

static int look_up_spoken(const tw_commands *tagger, const char *token, size_t length) {
    tw_spoken word;
    const tw_u16 *end;
    tw_spell_word(&word, (const uint8_t *)token, (const uint8_t *)token + tw_bytes_read(length));
    return !word.length                                                  ? UNREAD
           : tw_weights_of(tagger, tw_key(TW_KEY_WORD, word.hash), &end) ? KNOWN
                                                                         : UNKNOWN;
}

/* Leaves the session as it is. */
int twh_look_up_word(const session *s, const char *token, size_t length) {
    if (tw_runs_commands(s->tagger)) {
        return look_up_spoken((const tw_commands *)s->tagger, token, length);
    }
    return tw_runs_cascade(s->tagger)
               ? look_up_cascade((const tw_cascade *)s->tagger, token, length)
               : look_up_linear((const tw_linear_model *)s->tagger->model, token, length);
}

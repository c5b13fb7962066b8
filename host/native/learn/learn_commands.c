/* An AdaGrad epoch for a model with intents: a softmax over intents, and a CRF over the spans that
 * the right intent allows. Both sum the weights as device/runtime/commands/ does. */
#include <math.h>
#include <stdlib.h>

#include "commands/tw_features.h"
#include "learn_math.h"

#define MAX_WORDS 256
#define MAX_WIDTH (TW_PARTS * (TW_MAX_TYPES + 1))
#define MIN_ERROR 0.002f /* less makes no update */
#define CODES 4096       /* a weight's 16 bits, without its level */
#define STARTS_SPAN 256  /* in a word's label, above its type + 1 */

/* Feature f has weights starts[f] to starts[f + 1], in order of code. */
typedef struct {
    const int32_t *starts;
    const uint16_t *codes;
    float *weights, *squares;
    const int32_t *allowed_starts; /* of each intent's types */
    const uint8_t *allowed;
    int32_t intents, types, unknown;
} model;

/* An utterance has one more word than was spoken, for its edge. */
typedef struct {
    const int32_t *features; /* -1 for one too rare to have weights */
    const uint8_t *kinds;
    const int64_t *word_starts, *utterance_starts, *order;
    const int16_t *labels;  /* of each word; -1 throughout if its slots are not known */
    const int16_t *intents; /* `intents` of the model for none */
    const float *dropout;   /* for each kind of key */
    int64_t visits;
    uint64_t random;
    float rate;
} pass;

typedef struct {
    int32_t features[MAX_WORDS][TW_MAX_KEYS];
    int counts[MAX_WORDS];
    int words, width; /* without the edge; and of a row, whose column 0 is for every type */
    int16_t columns[TW_MAX_TYPES + 1];
    float intents[MAX_TAGS];
    float rows[MAX_WORDS][MAX_WIDTH]; /* scores, and then errors */
    float far[2][MAX_WORDS + 3][TW_MAX_TYPES + 1];
    double open[MAX_WORDS][TW_MAX_TYPES + 1], growth[MAX_WORDS];
} utterance;

static void drop_out(utterance *u, const model *m, pass *p, int64_t first) {
    for (int word = 0; word <= u->words; word++) {
        u->counts[word] = 0;
        for (int64_t at = p->word_starts[first + word]; at < p->word_starts[first + word + 1]; at++) {
            int32_t feature = p->features[at];
            p->random = p->random * 6364136223846793005u + 1442695040888963407u;
            if (feature < 0 || m->starts[feature] == m->starts[feature + 1] ||
                (float)(p->random >> 40) < p->dropout[p->kinds[at]] * (1 << 24)) {
                feature = p->kinds[at] == TW_KEY_WORD ? m->unknown : -1;
            }
            u->features[word][u->counts[word]] = feature;
            u->counts[word] += feature >= 0;
        }
    }
}

/* Where a weight of a word's feature is summed, or NULL. */
static inline float *place_of(utterance *u, int word, unsigned code) {
    int role = (int)(code >> 9), column = u->columns[code >> 2 & 127];
    if (role == TW_FOR_INTENT) {
        return &u->intents[code];
    } else if (column < 0) {
        return NULL;
    } else if (role < TW_FOR_NEAR) {
        return &u->far[role - TW_FOR_EARLIER][word][column];
    }
    word += role - TW_FOR_NEAR - 2;
    return word < 0 || word >= u->words ? NULL : &u->rows[word][column * TW_PARTS + (code & 3)];
}

/* Adds the weights to the scores or, with a rate, moves them against the errors. */
static void visit_weights(utterance *u, const model *m, float rate) {
    for (int word = 0; word <= u->words; word++) {
        for (int index = 0; index < u->counts[word]; index++) {
            int32_t feature = u->features[word][index];
            for (int32_t at = m->starts[feature]; at < m->starts[feature + 1]; at++) {
                if (!u->width && m->codes[at] >> 9 != TW_FOR_INTENT) {
                    break;
                }
                float *place = place_of(u, word, m->codes[at]);
                if (place && !rate) {
                    *place += m->weights[at];
                } else if (place && fabsf(*place) > MIN_ERROR) {
                    m->squares[at] += *place * *place;
                    m->weights[at] -= rate * *place / sqrtf(m->squares[at]);
                }
            }
        }
    }
}

/* A word's far weights reach the beginnings of words three or more away. */
static void spread_far_scores(utterance *u) {
    for (int column = 0; column * TW_PARTS < u->width; column++) {
        float from_after = 0, from_before = 0;
        for (int word = u->words - 3; word >= 0; word--) {
            from_after += u->far[0][word + 3][column];
            u->rows[word][column * TW_PARTS + TW_BEGIN] += from_after;
        }
        for (int word = 3; word < u->words; word++) {
            from_before += u->far[1][word - 3][column];
            u->rows[word][column * TW_PARTS + TW_BEGIN] += from_before;
        }
    }
}

static void gather_far_errors(utterance *u) {
    for (int column = 0; column * TW_PARTS < u->width; column++) {
        int begin = column * TW_PARTS + TW_BEGIN;
        float before = 0, after = 0;
        for (int word = 0, mirror = u->words; word <= u->words; word++, mirror--) {
            u->far[0][word][column] = before += word >= 3 ? u->rows[word - 3][begin] : 0;
            u->far[1][mirror][column] = after += word > 3 ? u->rows[mirror + 3][begin] : 0;
        }
    }
}

/* Replaces each score by the chance of that part, by forward and backward passes. */
static void find_chances(utterance *u) {
    int columns = u->width / TW_PARTS;
    for (int word = 0; word < u->words; word++) {
        float *row = u->rows[word];
        double growth = 1;
        for (int at = TW_PARTS; at < u->width; at++) {
            row[at] = plain_exp(row[at] + row[at % TW_PARTS]);
        }
        for (int column = 1; column < columns; column++) {
            const float *odds = row + column * TW_PARTS;
            double open = (odds[TW_BEGIN] + (word ? u->open[word - 1][column] : 0)) * odds[TW_INSIDE];
            growth += (u->open[word][column] = open) * odds[TW_END];
        }
        for (int column = 1; column < columns; column++) {
            u->open[word][column] /= growth;
        }
        u->growth[word] = growth;
    }
    double closed = 1, going_on[TW_MAX_TYPES + 1] = {0};
    for (int word = u->words - 1; word >= 0; word--) {
        double before = closed / u->growth[word];
        for (int column = 1; column < columns; column++) {
            float *odds = u->rows[word] + column * TW_PARTS;
            double ending = odds[TW_END] * closed, rest = ending + going_on[column];
            going_on[column] = odds[TW_INSIDE] * rest / u->growth[word];
            before += odds[TW_BEGIN] * going_on[column];
            odds[TW_BEGIN] = (float)(odds[TW_BEGIN] * going_on[column]);
            odds[TW_INSIDE] = (float)(u->open[word][column] * rest);
            odds[TW_END] = (float)(u->open[word][column] * ending);
        }
        closed = before;
    }
}

/* A bit for each part of a span that the word is. */
static unsigned parts_of(const int16_t *label) {
    unsigned ends = label[1] != (label[0] & ~STARTS_SPAN);
    return *label <= 0 ? 0 : 1u << TW_INSIDE | (*label >= STARTS_SPAN) << TW_BEGIN | ends << TW_END;
}

static void find_slot_errors(utterance *u, const int16_t *labels) {
    spread_far_scores(u);
    find_chances(u);
    for (int word = 0; word < u->words; word++) {
        float *row = u->rows[word];
        for (int part = 0; part < TW_PARTS; part++) {
            if (parts_of(labels + word) >> part & 1) {
                row[u->columns[labels[word] & 127] * TW_PARTS + part] -= 1;
            }
            row[part] = 0;
            for (int at = TW_PARTS + part; at < u->width; at += TW_PARTS) {
                row[part] += row[at];
            }
        }
    }
    gather_far_errors(u);
}

static void clear(utterance *u, const model *m, int intent, int has_slots) {
    int columns = 1;
    memset(u->columns + 1, -1, sizeof u->columns - sizeof *u->columns);
    for (int32_t at = m->allowed_starts[intent]; at < m->allowed_starts[intent + 1]; at++) {
        u->columns[m->allowed[at] + 1] = (int16_t)columns++;
    }
    u->width = has_slots && columns > 1 ? columns * TW_PARTS : 0;
    memset(u->intents, 0, sizeof u->intents);
    for (int word = 0; u->width && word <= u->words; word++) {
        memset(u->rows[word], 0, (size_t)u->width * sizeof(float));
        memset(u->far[0][word], 0, (size_t)columns * sizeof(float));
        memset(u->far[1][word], 0, (size_t)columns * sizeof(float));
    }
}

/* Returns 0 if there is no memory. */
int twl_command_pass(const model *m, pass *p) {
    utterance *u = calloc(1, sizeof *u);
    for (int64_t visit = 0; u && visit < p->visits; visit++) {
        int64_t number = p->order[visit], first = p->utterance_starts[number];
        u->words = (int)(p->utterance_starts[number + 1] - first) - 1;
        clear(u, m, p->intents[number], p->labels[first] >= 0);
        drop_out(u, m, p, first);
        visit_weights(u, m, 0);
        exponentiate(u->intents, m->intents + 1);
        normalise(u->intents, m->intents + 1);
        u->intents[p->intents[number]] -= 1;
        if (u->width) {
            find_slot_errors(u, p->labels + first);
        }
        visit_weights(u, m, p->rate);
    }
    int has_run = u != NULL;
    free(u);
    return has_run;
}

static void mark(uint64_t *seen, unsigned role, unsigned about) {
    unsigned code = role << 9 | about;
    seen[code / 64] |= (uint64_t)1 << code % 64;
}

/* What a feature of one word is seen with. `roles` has a bit for each role that it may take. */
static void mark_feature(uint64_t *seen, unsigned roles, const int16_t *labels, int words, int word) {
    for (int other = 0; other < words && *labels >= 0; other++) {
        unsigned role = other < word - 2   ? TW_FOR_EARLIER
                        : other > word + 2 ? TW_FOR_LATER
                                           : (unsigned)(TW_FOR_NEAR + 2 + other - word);
        unsigned parts = parts_of(labels + other), type = labels[other] & 127u;
        for (unsigned part = 0; part < TW_PARTS && roles >> role & 1; part++) {
            if (role >= TW_FOR_NEAR) {
                mark(seen, role, part);
            }
            if (parts >> part & 1 && (role >= TW_FOR_NEAR || part == TW_BEGIN)) {
                mark(seen, role, type << 2 | part);
            }
        }
    }
}

/* Sets a bit among each feature's CODES for each weight that is worth trying. */
void twl_command_candidates(const model *m, const pass *p, const uint8_t *roles, uint64_t *seen) {
    for (int64_t number = 0; number < p->visits; number++) {
        int64_t first = p->utterance_starts[number];
        int words = (int)(p->utterance_starts[number + 1] - first) - 1;
        for (int word = 0; word <= words; word++) {
            const int64_t *range = p->word_starts + first + word;
            for (int64_t at = range[0]; at <= range[1]; at++) {
                int is_own = at < range[1];
                int32_t feature = is_own ? p->features[at] : m->unknown;
                unsigned allowed = roles[is_own ? p->kinds[at] : TW_KEY_FIXED];
                if (feature < 0) {
                    continue;
                }
                uint64_t *codes = seen + (int64_t)feature * (CODES / 64);
                if (allowed >> TW_FOR_INTENT & 1) {
                    mark(codes, TW_FOR_INTENT, (unsigned)p->intents[number]);
                }
                if (p->intents[number] < m->intents &&
                    m->allowed_starts[p->intents[number]] < m->allowed_starts[p->intents[number] + 1]) {
                    mark_feature(codes, allowed, p->labels + first, words, word);
                }
            }
        }
    }
}

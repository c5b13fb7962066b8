/* An AdaGrad epoch for a model with intents: a softmax over intents, and a CRF over the spans that
 * the right intent allows. Both sum the weights as device/runtime/commands/ does. */
#include <math.h>
#include <stdlib.h>

#include "commands/tw_features.h"
#include "learn_math.h"

#define MAX_WORDS 256
#define MAX_KEYS (8 + TW_MAX_MATCHES)
#define MAX_WIDTH (TW_PARTS * (TW_MAX_TYPES + 1))
#define MIN_ERROR 0.002f /* less makes no update */
#define CODES 4096       /* a weight's 16 bits, without its level */
#define ANYWHERE 128     /* among a kind of key's roles: the whole utterance's sums for types */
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
    float margin; /* by which the right intent must lead, in nats */
} pass;

typedef struct {
    int32_t features[MAX_WORDS][MAX_KEYS];
    int counts[MAX_WORDS];
    int words, width; /* without the edge; and of a row, whose column 0 is for every type */
    int16_t columns[TW_MAX_TYPES + 1];
    int32_t bias; /* the intent's own feature, whose weights count for every word */
    float whole[MAX_TAGS + TW_MAX_TYPES + 1];
    float rows[MAX_WORDS][MAX_WIDTH];  /* scores, and then errors */
    float later[MAX_WORDS][MAX_WIDTH]; /* what counts from each word on, or the errors there */
    double open[MAX_WORDS][TW_MAX_TYPES + 1], growth[MAX_WORDS];
} utterance;

static void drop_out(utterance *u, const model *m, pass *p, int64_t first) {
    for (int word = 0; word <= u->words; word++) {
        u->counts[word] = 0;
        for (int64_t at = p->word_starts[first + word]; at < p->word_starts[first + word + 1];
             at++) {
            int32_t feature = p->features[at];
            p->random = p->random * 6364136223846793005u + 1442695040888963407u;
            if (feature < 0 || m->starts[feature] == m->starts[feature + 1] ||
                (float)(p->random >> 40) < p->dropout[p->kinds[at]] * (1 << 24)) {
                feature = p->kinds[at] == TW_KEY_WORD ? m->unknown : -1;
            }
            u->bias = p->kinds[at] == TW_KEY_INTENT ? feature : u->bias;
            u->features[word][u->counts[word]] = feature;
            u->counts[word] += feature >= 0;
        }
    }
}

/* Where a weight is summed, or NULL. The intent's own feature is at word -3. */
static inline float *place_of(utterance *u, int word, unsigned code) {
    int role = (int)(code >> 9);
    if (role == TW_FOR_WHOLE) {
        return &u->whole[code];
    }
    int column = u->columns[code & 127], cell = column * TW_PARTS + (int)(code >> 7 & 3);
    word += role - TW_FOR_OWN;
    return column < 0 || word < 0 || word >= u->words ? NULL
           : role == TW_FOR_LATER                     ? &u->later[word][cell]
                                                      : &u->rows[word][cell];
}

/* Adds the weights to the scores or, with a rate, moves them against the errors. */
static void visit_weights(utterance *u, const model *m, float rate) {
    for (int word = 0; word <= u->words; word++) {
        for (int index = 0; index < u->counts[word]; index++) {
            int32_t feature = u->features[word][index];
            for (int32_t at = m->starts[feature]; at < m->starts[feature + 1]; at++) {
                if (!u->width && m->codes[at] > m->intents) {
                    break;
                }
                float *place = place_of(u, feature == u->bias ? -3 : word, m->codes[at]);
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

/* `anywhere` is the whole utterance's sums for the types, which count for every beginning. */
static void spread_scores(utterance *u, const float *anywhere, int types) {
    for (int type = 0; type <= types; type++) {
        if (u->columns[type] >= 0) {
            u->later[0][u->columns[type] * TW_PARTS + TW_BEGIN] += anywhere[type];
        }
    }
    for (int word = 0; word < u->words; word++) {
        for (int cell = 0; cell < u->width; cell++) {
            u->rows[word][cell] += u->later[word][cell] += word ? u->later[word - 1][cell] : 0;
        }
    }
}

static void gather_errors(utterance *u, float *anywhere, int types) {
    for (int word = u->words - 1; word >= 0; word--) {
        for (int cell = 0; cell < u->width; cell++) {
            u->later[word][cell] = u->rows[word][cell] + u->later[word + 1][cell];
        }
    }
    for (int type = 0; type <= types; type++) {
        int column = u->columns[type];
        anywhere[type] = column < 0 ? 0 : u->later[0][column * TW_PARTS + TW_BEGIN];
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
            double open =
                (odds[TW_BEGIN] + (word ? u->open[word - 1][column] : 0)) * odds[TW_INSIDE];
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

static void find_slot_errors(utterance *u, const model *m, const int16_t *labels) {
    spread_scores(u, u->whole + m->intents + 1, m->types);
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
    gather_errors(u, u->whole + m->intents + 1, m->types);
}

static void clear(utterance *u, const model *m, int intent, int has_slots) {
    int columns = 1;
    memset(u->columns + 1, -1, sizeof u->columns - sizeof *u->columns);
    for (int32_t at = m->allowed_starts[intent]; at < m->allowed_starts[intent + 1]; at++) {
        u->columns[m->allowed[at] + 1] = (int16_t)columns++;
    }
    u->width = has_slots && columns > 1 ? columns * TW_PARTS : 0;
    u->bias = -1;
    memset(u->whole, 0, sizeof u->whole);
    for (int word = 0; u->width && word <= u->words; word++) {
        memset(u->rows[word], 0, (size_t)u->width * sizeof(float));
        memset(u->later[word], 0, (size_t)u->width * sizeof(float));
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
        u->whole[p->intents[number]] -= p->margin;
        exponentiate(u->whole, m->intents + 1);
        normalise(u->whole, m->intents + 1);
        u->whole[p->intents[number]] -= 1;
        if (u->width) {
            find_slot_errors(u, m, p->labels + first);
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

/* What a feature at `word` is seen with. `roles` has a bit for each role that it may take, and
 * ANYWHERE. Only the intent's own feature reaches far with more than a span's beginning. */
static void mark_feature(uint64_t *seen, const model *m, unsigned roles, const int16_t *labels,
                         int words, int word) {
    for (int other = 0; other < words && *labels >= 0; other++) {
        int role =
            other - word + TW_FOR_OWN < TW_FOR_LATER ? other - word + TW_FOR_OWN : TW_FOR_LATER;
        unsigned parts = parts_of(labels + other), type = labels[other] & 127u;
        if (roles & ANYWHERE && parts >> TW_BEGIN & 1) {
            mark(seen, TW_FOR_WHOLE, (unsigned)m->intents + 1 + type);
        }
        for (unsigned part = 0; part < TW_PARTS && role > 0 && roles >> role & 1; part++) {
            int is_near = role < TW_FOR_LATER || word < 0;
            if (is_near) {
                mark(seen, (unsigned)role, part << 7);
            }
            if (parts >> part & 1 && (is_near || part == TW_BEGIN)) {
                mark(seen, (unsigned)role, part << 7 | type);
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
                if (allowed >> TW_FOR_WHOLE & 1) {
                    mark(codes, TW_FOR_WHOLE, (unsigned)p->intents[number]);
                }
                if (p->intents[number] < m->intents &&
                    m->allowed_starts[p->intents[number]] <
                        m->allowed_starts[p->intents[number] + 1]) {
                    int is_bias = is_own && p->kinds[at] == TW_KEY_INTENT;
                    mark_feature(codes, m, allowed, p->labels + first, words, is_bias ? -3 : word);
                }
            }
        }
    }
}

/* One pass over a corpus for a sparse log-linear tagger: an AdaGrad epoch, or measuring each
 * weight's saliency. Tokens are independent (maxent) or form a chain (CRF). */
#include <math.h>
#include <stdlib.h>

#include "learn_chain.h"

#define MAX_TEMPLATES 64
#define SENTENCES_PER_BATCH 8 /* between updates of the transitions */
#define MIN_ERROR 0.003f      /* a token with less error than this makes no update */

/* Above this, transitions are sparse. That rounds differently, and the ready models must keep
 * their bytes. */
#define MAX_DENSE_TAGS 96

/* Feature f has weights starts[f] to starts[f + 1]. */
typedef struct {
    const int32_t *starts;
    const uint8_t *tag;
    float *weight;
    float *squares;         /* AdaGrad's sums; infinity freezes a weight */
    const float *decay;     /* the L2 penalty for one occurrence of each feature */
    const float *forbidden; /* 0 or FORBIDDEN, from the start and from each tag */
    const int32_t *follows; /* for a CRF, the features of those transitions, or -1 */
    int32_t tags, bias;     /* `bias` is the feature that every token has */
} model;

typedef struct {
    const int32_t *features; /* `width` for each token, or -1 */
    const int32_t *labels;   /* -1 where unknown */
    const int64_t *offsets, *order;
    int64_t sentences, visits, width;
    uint64_t random;
    float rate, dropout;
    float *saliency; /* if given, gets the rise in loss if each weight alone were zero */
} pass;

/* A token's features after dropout. The last is the bias. */
typedef struct {
    int32_t features[MAX_TEMPLATES + 1];
    int count;
} active;

static void drop_out(active *kept, const model *m, pass *p, const int32_t *features) {
    uint32_t threshold = (uint32_t)(p->dropout * 4294967296.0);
    int count = 0;
    for (int64_t column = 0; column < p->width; column++) {
        p->random = p->random * 6364136223846793005u + 1442695040888963407u;
        kept->features[count] = features[column];
        count += (features[column] >= 0) & ((uint32_t)(p->random >> 32) >= threshold);
    }
    kept->features[count] = m->bias;
    kept->count = count + 1;
}

static void add_row(const model *m, int32_t feature, float *restrict scores) {
    for (int32_t at = m->starts[feature], end = m->starts[feature + 1]; at < end; at++) {
        scores[m->tag[at]] += m->weight[at];
    }
}

static void score(const model *m, const pass *p, const active *kept, float *scores) {
    memset(scores, 0, (size_t)m->tags * sizeof *scores);
    for (int index = 0; index + 1 < kept->count; index++) {
        add_row(m, kept->features[index], scores);
    }
    float boost = 1 / (1 - p->dropout);
    for (int tag = 0; tag < m->tags; tag++) {
        scores[tag] *= boost;
    }
    add_row(m, m->bias, scores);
}

static void descend(const model *m, int32_t feature, const float *error, float uses, float rate) {
    int32_t start = m->starts[feature], count = m->starts[feature + 1] - start;
    float *restrict weight = m->weight + start, *restrict squares = m->squares + start;
    float gathered[MAX_TAGS], decay = m->decay[feature] * uses;
    for (int32_t at = 0; at < count; at++) {
        gathered[at] = error[m->tag[start + at]];
    }
    for (int32_t at = 0; at < count; at++) {
        float gradient = gathered[at] + decay * weight[at];
        squares[at] += gradient * gradient;
        weight[at] -= rate * gradient / sqrtf(squares[at]);
    }
}

static void update_token(const model *m, const pass *p, const active *kept, const float *predicted,
                         const float *wanted) {
    if (p->saliency) {
        for (int index = 0; index < kept->count; index++) {
            int32_t feature = kept->features[index];
            for (int32_t at = m->starts[feature]; at < m->starts[feature + 1]; at++) {
                float share = predicted[m->tag[at]], target = wanted[m->tag[at]];
                float weight = m->weight[at];
                if (share > 1e-4f || target > 1e-4f || weight < -2) {
                    float removal = plain_exp(-weight);
                    p->saliency[at] +=
                        plain_log(1 - share + share * removal) -
                        (target == 1 ? -weight : plain_log(1 - target + target * removal));
                }
            }
        }
        return;
    }
    float error[MAX_TAGS];
    int needs_update = 0;
    for (int tag = 0; tag < m->tags; tag++) {
        error[tag] = predicted[tag] - wanted[tag];
        needs_update |= error[tag] < -MIN_ERROR;
        error[tag] = fabsf(error[tag]) < 1e-9f ? 0 : error[tag];
    }
    for (int index = 0; needs_update && index < kept->count; index++) {
        descend(m, kept->features[index], error, 1, p->rate);
    }
}

static void pass_over_tokens(const model *m, pass *p) {
    float predicted[MAX_TAGS], wanted[MAX_TAGS] = {0};
    active kept;
    for (int64_t visit = 0; visit < p->visits; visit++) {
        int64_t first = p->offsets[p->order[visit]], end = p->offsets[p->order[visit] + 1];
        for (int64_t token = first; token < end; token++) {
            int32_t label = p->labels[token], previous = token == first ? -1 : p->labels[token - 1];
            if (label < 0) {
                continue;
            }
            drop_out(&kept, m, p, p->features + token * p->width);
            score(m, p, &kept, predicted);
            const float *forbidden = m->forbidden + (previous + 1) * m->tags;
            if ((token == first || previous >= 0) && forbidden[label] == 0) {
                for (int tag = 0; tag < m->tags; tag++) {
                    predicted[tag] += forbidden[tag];
                }
            }
            exponentiate(predicted, m->tags);
            normalise(predicted, m->tags);
            wanted[label] = 1;
            update_token(m, p, &kept, predicted, wanted);
            wanted[label] = 0;
        }
    }
}

static void load_transitions(const model *m, chain *c, float *table) {
    memcpy(table, m->forbidden, (size_t)((m->tags + 1) * m->tags) * sizeof *table);
    for (int row = 0; row <= m->tags; row++) {
        if (m->follows[row] >= 0) {
            add_row(m, m->follows[row], table + row * m->tags);
        }
    }
    chain_set(c, table);
}

/* Returns NULL if memory ran out. `marks` is room for a table of transitions. */
static links *weighted_links(const model *m, float *marks) {
    memcpy(marks, m->forbidden + m->tags, (size_t)(m->tags * m->tags) * sizeof *marks);
    for (int from = 0; from < m->tags; from++) {
        int32_t feature = m->follows[from + 1];
        if (feature >= 0) {
            for (int32_t at = m->starts[feature]; at < m->starts[feature + 1]; at++) {
                marks[from * m->tags + m->tag[at]] += 1;
            }
        }
    }
    return links_new(marks, m->tags);
}

/* `expected` and `seen` count each transition since the last call. */
static void update_transitions(const model *m, const pass *p, float *expected, float *seen) {
    for (int row = 0; row <= m->tags; row++, expected += m->tags, seen += m->tags) {
        int32_t feature = m->follows[row];
        if (feature >= 0 && p->saliency) {
            for (int32_t at = m->starts[feature]; at < m->starts[feature + 1]; at++) {
                p->saliency[at] += expected[m->tag[at]] * (plain_exp(-m->weight[at]) - 1) +
                                   seen[m->tag[at]] * m->weight[at];
            }
        } else if (feature >= 0) {
            float uses = 0;
            for (int tag = 0; tag < m->tags; tag++) {
                uses += seen[tag];
                expected[tag] -= seen[tag];
            }
            descend(m, feature, expected, uses, p->rate);
        }
        memset(expected, 0, (size_t)m->tags * sizeof *expected);
        memset(seen, 0, (size_t)m->tags * sizeof *seen);
    }
}

/* The marginals given the labels, which for a wholly labelled sentence are just those labels. */
static void target_marginals(chain *c, const float *potentials, size_t length,
                             const int32_t *labels, float *wanted, float *seen) {
    size_t tags = (size_t)c->tags;
    for (size_t token = 0; token < length; token++) {
        if (labels[token] < 0) {
            chain_marginals(c, potentials, length, labels, wanted, seen);
            return;
        }
    }
    memset(wanted, 0, length * tags * sizeof *wanted);
    for (size_t token = 0; token < length; token++) {
        wanted[token * tags + (size_t)labels[token]] = 1;
        seen[(token ? (size_t)labels[token - 1] + 1 : 0) * tags + (size_t)labels[token]] += 1;
    }
}

static int pass_over_chains(const model *m, pass *p) {
    size_t tags = (size_t)m->tags, cells = (tags + 1) * tags;
    size_t longest = longest_sentence(p->offsets, (size_t)p->sentences);
    chain c;
    active *kept = malloc(longest * sizeof *kept);
    float *table = calloc(3 * cells + 2 * longest * tags, sizeof *table);
    int ready = chain_open(&c, m->tags, longest) && kept && table;
    if (ready && m->tags > MAX_DENSE_TAGS) {
        c.sparse = weighted_links(m, table);
        ready = c.sparse != NULL;
    }
    for (int64_t visit = 0; ready && visit < p->visits; visit++) {
        float *expected = table + cells, *seen = expected + cells;
        float *predicted = seen + cells, *wanted = predicted + longest * tags;
        if (visit % SENTENCES_PER_BATCH == 0) {
            load_transitions(m, &c, table);
        }
        int64_t first = p->offsets[p->order[visit]];
        size_t length = (size_t)(p->offsets[p->order[visit] + 1] - first);
        for (size_t token = 0; token < length; token++) {
            drop_out(kept + token, m, p, p->features + (first + (int64_t)token) * p->width);
            score(m, p, kept + token, predicted + token * tags);
            exponentiate(predicted + token * tags, m->tags);
        }
        target_marginals(&c, predicted, length, p->labels + first, wanted, seen);
        chain_marginals(&c, predicted, length, NULL, predicted, expected);
        for (size_t token = 0; token < length; token++) {
            update_token(m, p, kept + token, predicted + token * tags, wanted + token * tags);
        }
        if ((visit + 1) % SENTENCES_PER_BATCH == 0 || visit + 1 == p->visits) {
            update_transitions(m, p, expected, seen);
        }
    }
    chain_close(&c);
    free(kept);
    free(table);
    return ready;
}

/* Returns 0 if memory ran out. */
int twl_pass(const model *m, pass *p) {
    if (m->follows) {
        return pass_over_chains(m, p);
    }
    pass_over_tokens(m, p);
    return 1;
}

/* Adds the rows of each token's `width` features to its row of `scores`. */
void twl_add_rows(const model *m, const int32_t *features, size_t tokens, size_t width,
                  float *scores) {
    for (; tokens; tokens--, scores += m->tags) {
        for (size_t column = 0; column < width; column++, features++) {
            if (*features >= 0) {
                add_row(m, *features, scores);
            }
        }
    }
}

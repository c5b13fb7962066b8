#include "learn_chain.h"

#include <stdlib.h>

/* Below this a probability changes no sum, and its products would be slow subnormals. */
#define NEGLIGIBLE 1e-18f

int chain_open(chain *c, int tags, size_t longest) {
    size_t table = (size_t)(tags + 1) * (size_t)tags;
    c->tags = tags;
    c->sparse = NULL;
    c->factors = malloc((2 * table + longest * (size_t)tags) * sizeof(float));
    if (c->factors) {
        c->transposed = c->factors + table;
        c->forward = c->transposed + table;
    }
    return c->factors != NULL;
}

void chain_close(chain *c) {
    free(c->factors);
    free(c->sparse);
}

void chain_set(chain *c, const float *transitions) {
    int tags = c->tags;
    int cells = c->sparse ? tags : (tags + 1) * tags; /* The start's row is always dense. */
    for (int cell = 0; cell < cells; cell++) {
        c->factors[cell] = transitions[cell] <= FORBIDDEN ? 0 : plain_exp(transitions[cell]);
    }
    if (c->sparse) {
        links_set(c->sparse, transitions + tags);
        return;
    }
    for (int from = 0; from < tags; from++) {
        for (int to = 0; to < tags; to++) {
            c->transposed[to * tags + from] = c->factors[(from + 1) * tags + to];
        }
    }
}

static void multiply(float *restrict out, const float *restrict vector, const float *restrict table,
                     int tags, float negligible) {
    memset(out, 0, (size_t)tags * sizeof *out);
    for (int row = 0; row < tags; row++, table += tags) {
        if (vector[row] > negligible) {
            for (int column = 0; column < tags; column++) {
                out[column] += vector[row] * table[column];
            }
        }
    }
}

/* Multiplies in a token's potentials, or keeps its label alone, and normalises. */
static float apply_potentials(float *values, const float *potentials, int label, int tags) {
    for (int tag = 0; tag < tags; tag++) {
        values[tag] *= label < 0 ? potentials[tag] : (float)(tag == label);
    }
    return normalise(values, tags);
}

/* Each transition into a token has the share of that tag's marginal that came along it. The loops
 * run along the rows, so that they are vectorised while each sum keeps its order. */
static void count_pairs(const chain *c, const float *before, const float *marginals, float *pairs) {
    int tags = c->tags;
    float scales[MAX_TAGS], likely[MAX_TAGS];
    multiply(scales, before, c->factors + tags, tags, 0);
    for (int to = 0; to < tags; to++) {
        likely[to] = marginals[to] > UNLIKELY ? marginals[to] : 0;
        scales[to] = scales[to] > 1e-36f ? 1 / scales[to] : 0;
    }
    for (int from = 0; from < tags; from++) {
        const float *restrict factors = c->factors + (from + 1) * tags;
        float *restrict row = pairs + (from + 1) * tags, reached = before[from];
        for (int to = 0; reached > 0 && to < tags; to++) {
            row[to] += likely[to] * (reached * factors[to] * scales[to]);
        }
    }
}

double chain_marginals(chain *c, const float *potentials, size_t length, const int32_t *labels,
                       float *marginals, float *pairs) {
    int tags = c->tags;
    size_t width = (size_t)tags;
    double log_partition = 0;
    for (size_t token = 0; token < length; token++) {
        float *forward = c->forward + token * width;
        if (token && c->sparse) {
            links_forward(c->sparse, forward, forward - width);
        } else if (token) {
            multiply(forward, forward - width, c->factors + width, tags, NEGLIGIBLE);
        } else {
            memcpy(forward, c->factors, width * sizeof *forward);
        }
        int label = labels ? labels[token] : -1;
        float sum = apply_potentials(forward, potentials + token * width, label, tags);
        if (!(sum > 1e-36f)) {
            /* The labels contradict the allowed transitions here: start afresh from this token. */
            for (int tag = 0; tag < tags; tag++) {
                forward[tag] = 1;
            }
            apply_potentials(forward, potentials + token * width, label, tags);
        }
        log_partition += plain_log(sum);
    }

    float backward[MAX_TAGS], ahead[MAX_TAGS];
    for (int tag = 0; tag < tags; tag++) {
        backward[tag] = 1;
    }
    for (size_t token = length; token--;) {
        const float *forward = c->forward + token * width;
        float *marginal = marginals + token * width;
        memcpy(ahead, backward, width * sizeof *ahead);
        apply_potentials(ahead, potentials + token * width, labels ? labels[token] : -1, tags);
        for (int tag = 0; tag < tags; tag++) {
            marginal[tag] = forward[tag] * backward[tag];
        }
        if (!(normalise(marginal, tags) > 1e-36f)) {
            memcpy(marginal, forward, width * sizeof *marginal);
            memcpy(ahead, forward, width * sizeof *ahead);
        }
        if (token && c->sparse) {
            links_backward(c->sparse, backward, ahead);
            if (pairs) {
                links_count(c->sparse, forward - width, backward, ahead, pairs + width);
            }
        } else if (token) {
            multiply(backward, ahead, c->transposed, tags, NEGLIGIBLE);
            if (pairs) {
                count_pairs(c, forward - width, marginal, pairs);
            }
        }
    }
    for (int tag = 0; pairs && length && tag < tags; tag++) {
        pairs[tag] += marginals[tag];
    }
    return log_partition;
}

/* Writes the best path and returns its score. `best` has a row for each token. */
static double viterbi(const float *scores, size_t length, const float *transitions, int tags,
                      float *best, int32_t *path) {
    size_t width = (size_t)tags;
    double total = 0;
    for (size_t token = 0; token < length; token++) {
        float *restrict row = best + token * width;
        for (int to = 0; to < tags; to++) {
            row[to] = token ? 4 * FORBIDDEN : transitions[to];
        }
        for (int from = 0; token && from < tags; from++) {
            float before = (row - width)[from];
            for (int to = 0; to < tags; to++) {
                float through = before + transitions[(from + 1) * tags + to];
                row[to] = through > row[to] ? through : row[to];
            }
        }
        float highest = 4 * FORBIDDEN;
        for (int to = 0; to < tags; to++) {
            row[to] += scores[token * width + (size_t)to];
            highest = row[to] > highest ? row[to] : highest;
        }
        for (int to = 0; to < tags; to++) {
            row[to] -= highest;
        }
        total += highest;
    }
    for (size_t token = length; token--;) {
        float highest = 0;
        for (int tag = 0; tag < tags; tag++) {
            float onward = token + 1 < length ? transitions[(tag + 1) * tags + path[token + 1]] : 0;
            float score = best[token * width + (size_t)tag] + onward;
            if (!tag || score > highest) {
                highest = score;
                path[token] = tag;
            }
        }
    }
    return total;
}

/* Replaces `scores` by marginals. Returns 0 if memory ran out. */
int twl_decode(float *scores, const int64_t *offsets, const float *transitions, int32_t *path,
               double *log_probability, size_t sentences, int tags) {
    chain c;
    size_t width = (size_t)tags;
    if (!chain_open(&c, tags, longest_sentence(offsets, sentences))) {
        return 0;
    }
    chain_set(&c, transitions);
    for (size_t sentence = 0; sentence < sentences; sentence++) {
        size_t start = (size_t)offsets[sentence], length = (size_t)offsets[sentence + 1] - start;
        float *rows = scores + start * width;
        double value = viterbi(rows, length, transitions, tags, c.forward, path + start);
        for (size_t token = 0; token < length; token++) {
            value -= exponentiate(rows + token * width, tags);
        }
        value -= chain_marginals(&c, rows, length, NULL, rows, NULL);
        log_probability[sentence] = value < 0 ? value : 0;
    }
    chain_close(&c);
    return 1;
}

void twl_softmax_rows(float *scores, size_t rows, int tags) {
    for (; rows; rows--, scores += tags) {
        exponentiate(scores, tags);
        normalise(scores, tags);
    }
}

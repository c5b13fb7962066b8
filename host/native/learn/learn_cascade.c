/* One pass over a corpus for a cascade: an AdaGrad epoch, or an audition of further templates.
 * Weights are in nats, and lie as the file's do: eight to a word, in rows that overlap. */
#include <math.h>
#include <stdlib.h>

#include "cascade/tw_record.h"
#include "learn_math.h"

#define MIN_ERROR 0.002f /* a tag with less error than this makes no update */
#define EARLY_SHARE 0.3f /* of the loss, for the scores after a word's first plan */
#define WORTH_FLOOR                                                                                \
    0.02f /* added to probabilities, so that no one token decides a template's worth */

typedef struct {
    const tw_template *templates;
    const int32_t *plans;      /* plan p is templates plans[p] to plans[p + 1] */
    const uint8_t *cell_plans; /* a cell that is TW_SURE has one candidate */
    const int32_t *starts;     /* cell c has candidates starts[c] to starts[c + 1] */
    const uint8_t *candidates;
    float *bias, *bias_squares;
    float *weight, *squares;
    float *shown; /* the weights as they are scored: rounded, once there is a step */
    float *continuing, *continuing_squares; /* for each tag, in a span model */
    int32_t tags, first_inside, rows;
    float limit, step; /* weights lie from -limit to 7/8 of it, on multiples of any step */
} model;

typedef struct {
    tw_record *records;    /* for this pass alone, with blanks between sentences */
    const int32_t *labels; /* for each record; -1 where unknown */
    const int64_t *firsts, *ends, *order;
    int64_t visits;
    uint64_t random;
    float rate, dropout, handicap; /* in training, a span model's right tag starts this far back */
    /* In an audition the model stays as it is. Each of these templates learns alone to correct it,
     * in its own rows, or with a rate of 0 adds the nats that it saves to `worth`, by plan. */
    const tw_template *extras;
    int64_t extra_count, extra_rows;
    float *extra_weights, *extra_squares;
    double *worth;
} pass;

/* A token's rows after dropout, and the tags that it may take. */
typedef struct {
    uint32_t rows[TW_PLAN_TEMPLATES];
    const tw_record *record;
    int32_t count, early; /* `early` of the rows are those of a word's first plan */
    int32_t first, end, plan, sure;
} active;

static size_t weight_at(uint32_t row, unsigned tag) {
    return row * 8 + tag;
}

static uint32_t row_of(const tw_template *reader, const tw_record *record, uint32_t rows) {
    const tw_u32 *words = (const tw_u32 *)record;
    uint32_t one = words[(int8_t)(reader->places >> 8) / 4];
    uint32_t other = words[(int8_t)(reader->places >> 16) / 4];
    return tw_scale(tw_feature(reader, reader->places, one, other) * TW_GOLDEN, rows);
}

static void find_rows(active *token, const model *m, pass *p, const tw_record *record) {
    unsigned cell = 2 * (record->kinds & 255) - 2 + (record->kinds >> 16 & TW_STARTS_UPPER);
    unsigned plan = m->cell_plans[cell];
    uint32_t threshold = (uint32_t)(p->dropout * 4294967296.0);
    token->first = m->starts[cell];
    token->end = m->starts[cell + 1];
    token->record = record;
    token->plan = (int32_t)plan;
    token->sure = plan == TW_SURE;
    token->count = token->early = 0;
    int32_t end = token->sure ? 0 : m->plans[plan + (m->continuing ? 1 : 2)];
    for (int32_t at = m->plans[plan]; at < end; at++) {
        p->random = p->random * 6364136223846793005u + 1442695040888963407u;
        token->rows[token->count] = row_of(m->templates + at, record, (uint32_t)m->rows);
        token->count += (uint32_t)(p->random >> 32) >= threshold;
        token->early = at < m->plans[plan + 1] ? token->count : token->early;
    }
}

static void adagrad(float *value, float *squares, float error, float rate) {
    *squares += error * error;
    *value -= rate * error / sqrtf(*squares);
}

static void update_tag(const model *m, const pass *p, const active *token, unsigned tag,
                       float early_error, float error) {
    for (int index = 0; index < token->count; index++) {
        size_t at = weight_at(token->rows[index], tag);
        adagrad(m->weight + at, m->squares + at, index < token->early ? early_error : error,
                p->rate);
        float value = m->weight[at], highest = m->limit * 0.875f;
        value = m->weight[at] = value < -m->limit ? -m->limit : value > highest ? highest : value;
        m->shown[at] = m->step > 0 ? (float)((int)(value / m->step + 8.5f) - 8) * m->step : value;
    }
}

/* `chances` has one for each of the `count` tags, of which the right one is at index `right`. */
static void audition(const pass *p, const active *token, const uint8_t *tags, const float *chances,
                     int count, int right) {
    uint8_t likely[MAX_TAGS];
    float before[MAX_TAGS], after[MAX_TAGS];
    int kept = 0;
    for (int at = right, left = count; left; left--, at = (at + 1) % count) {
        likely[kept] = tags ? tags[at] : (uint8_t)at;
        before[kept] = chances[at] + 1e-9f;
        kept += at == right || chances[at] > MIN_ERROR / 4;
    }
    for (int64_t extra = 0; kept > 1 && extra < p->extra_count; extra++) {
        size_t row =
            weight_at(row_of(p->extras + extra, token->record, (uint32_t)p->extra_rows), 0);
        row += (size_t)(extra * (8 * p->extra_rows + MAX_TAGS));
        for (int at = 0; at < kept; at++) {
            after[at] = before[at] * plain_exp(p->extra_weights[row + likely[at]]);
        }
        float total = normalise(after, kept), base = 0;
        for (int at = 0; at < kept; at++) {
            base += before[at];
            if (p->rate > 0 && total > 0) {
                adagrad(p->extra_weights + row + likely[at], p->extra_squares + row + likely[at],
                        after[at] - (float)(at == 0), p->rate);
            }
        }
        p->worth[token->plan * p->extra_count + extra] +=
            plain_log((after[0] + WORTH_FLOOR) / (before[0] / base + WORTH_FLOOR));
    }
}

/* Learns from one word, given the tag that the model gave the last. Returns the tag it gives this.
 */
static unsigned visit_word(const model *m, pass *p, const tw_record *record, int32_t label) {
    active token;
    find_rows(&token, m, p, record);
    const uint8_t *tags = m->candidates + token.first;
    int count = token.end - token.first, best = 0, right = -1;
    if (token.sure) {
        return tags[0];
    }
    float chances[MAX_TAGS], early[MAX_TAGS], boost = 1 / (1 - p->dropout);
    for (int at = 0; at < count; at++) {
        float sum = 0;
        int index = 0;
        for (; index < token.early; index++) {
            sum += m->shown[weight_at(token.rows[index], tags[at])];
        }
        early[at] = sum * boost + m->bias[token.first + at];
        for (; index < token.count; index++) {
            sum += m->shown[weight_at(token.rows[index], tags[at])];
        }
        chances[at] = sum * boost + m->bias[token.first + at];
        best = chances[at] >= chances[best] ? at : best;
        right = tags[at] == label ? at : right;
    }
    if (right < 0) {
        return tags[best];
    }
    exponentiate(chances, count);
    normalise(chances, count);
    exponentiate(early, count);
    normalise(early, count);
    if (p->worth) {
        audition(p, &token, tags, chances, count, right);
    }
    for (int at = 0; !p->worth && at < count; at++) {
        float error = chances[at] - (float)(at == right);
        float both = error + EARLY_SHARE * (early[at] - (float)(at == right));
        if (fabsf(error) > MIN_ERROR || fabsf(both) > MIN_ERROR) {
            adagrad(m->bias + token.first + at, m->bias_squares + token.first + at, both, p->rate);
            update_tag(m, p, &token, tags[at], both, error);
        }
    }
    return tags[best];
}

static void pass_over_words(const model *m, pass *p) {
    for (int64_t visit = 0; visit < p->visits; visit++) {
        uint32_t before = 0;
        int64_t first = p->firsts[p->order[visit]], end = p->ends[p->order[visit]];
        for (int64_t at = first; at < end; at++) {
            p->records[at].kinds |= before << 24;
            before = visit_word(m, p, p->records + at, p->labels[at]) + 1;
        }
    }
}

/* Writes exp(score) for each tag. A word that is sure teaches nothing, so it is given its label. */
static void score_tags(const model *m, const pass *p, const active *token, int32_t label,
                       float *scores) {
    float sums[MAX_TAGS] = {0}, boost = 1 / (1 - p->dropout);
    if (token->sure) {
        for (int tag = 0; tag < m->tags; tag++) {
            scores[tag] = tag == (label < 0 ? m->candidates[token->first] : label) ? 1 : 1e-12f;
        }
        return;
    }
    for (int index = 0; index < token->count; index++) {
        const float *row = m->shown + weight_at(token->rows[index], 0);
        for (int tag = 0; tag < m->tags; tag++) {
            sums[tag] += row[tag];
        }
    }
    for (int tag = 0; tag < m->tags; tag++) {
        scores[tag] = sums[tag] * boost;
    }
    for (int32_t at = token->first; at < token->end; at++) {
        scores[m->candidates[at]] += m->bias[at];
    }
    if (label >= 0) {
        scores[label] -= p->handicap;
    }
    exponentiate(scores, m->tags);
}

/* Forward-backward, where only going on with a span has a weight. Writes each token's marginals,
 * given `labels` if there are any, and adds `sign` x how often each tag is continued to `counts`.
 */
static void span_marginals(const model *m, const float *potentials, size_t length,
                           const int32_t *labels, float *marginals, float *counts, float sign) {
    int tags = m->tags, starts = m->first_inside;
    float factors[MAX_TAGS], backward[MAX_TAGS], ahead[MAX_TAGS];
    for (int tag = 0; tag < tags; tag++) {
        factors[tag] = plain_exp(m->continuing[tag]);
        backward[tag] = 1;
    }
    for (size_t token = 0; token < length; token++) {
        float *row = marginals + token * (size_t)tags;
        for (int tag = 0; tag < tags; tag++) {
            float into = tag < starts ? 1 : 1e-20f; /* not 0, since labels may break the rules */
            if (tag >= starts && token) {
                int begin = tag - starts + 1;
                into += row[begin - tags] * factors[begin] + row[tag - tags] * factors[tag];
            }
            float potential = labels && labels[token] >= 0
                                  ? (float)(tag == labels[token])
                                  : potentials[token * (size_t)tags + (size_t)tag];
            row[tag] = into * potential;
        }
        normalise(row, tags);
    }
    for (size_t token = length; token--;) {
        float *row = marginals + token * (size_t)tags, total = 0, opening = 1e-20f;
        for (int tag = 0; tag < tags; tag++) {
            total += row[tag] * backward[tag];
        }
        for (int tag = 0; tag < tags; tag++) {
            int inside = tag < starts ? tag + starts - 1 : tag;
            if (tag && inside < tags && token + 1 < length) {
                counts[tag] += sign * row[tag] * factors[tag] * ahead[inside] / total;
            }
            row[tag] *= backward[tag] / total;
        }
        for (int tag = 0; tag < tags; tag++) {
            float potential = labels && labels[token] >= 0
                                  ? (float)(tag == labels[token])
                                  : potentials[token * (size_t)tags + (size_t)tag];
            ahead[tag] = backward[tag] * potential;
        }
        normalise(ahead, tags);
        for (int tag = 0; tag < starts; tag++) {
            opening += ahead[tag];
        }
        for (int tag = 0; tag < tags; tag++) {
            int inside = tag < starts ? tag + starts - 1 : tag;
            backward[tag] = opening + (tag && inside < tags ? factors[tag] * ahead[inside] : 0);
        }
    }
}

static void learn_from_token(const model *m, const pass *p, const active *token,
                             const float *predicted, const float *wanted) {
    for (int tag = 0; tag < m->tags; tag++) {
        if (fabsf(predicted[tag] - wanted[tag]) > MIN_ERROR) {
            update_tag(m, p, token, (unsigned)tag, predicted[tag] - wanted[tag], 0);
        }
    }
    for (int32_t at = token->first; at < token->end; at++) {
        float error = predicted[m->candidates[at]] - wanted[m->candidates[at]];
        adagrad(m->bias + at, m->bias_squares + at, error, p->rate);
        m->bias[at] = m->bias[at] < 0 ? 0 : m->bias[at]; /* other tags have 0 */
    }
}

static int pass_over_spans(const model *m, pass *p) {
    size_t tags = (size_t)m->tags, longest = 1;
    for (int64_t visit = 0; visit < p->visits; visit++) {
        size_t length = (size_t)(p->ends[p->order[visit]] - p->firsts[p->order[visit]]);
        longest = length > longest ? length : longest;
    }
    active *tokens = malloc(longest * sizeof *tokens);
    float *potentials = malloc(3 * longest * tags * sizeof *potentials);
    int ready = tokens && potentials;
    for (int64_t visit = 0; ready && visit < p->visits; visit++) {
        float *predicted = potentials + longest * tags, *wanted = predicted + longest * tags;
        int64_t first = p->firsts[p->order[visit]];
        size_t length = (size_t)(p->ends[p->order[visit]] - first);
        const int32_t *labels = p->labels + first;
        float errors[MAX_TAGS] = {0};
        for (size_t at = 0; at < length; at++) {
            find_rows(tokens + at, m, p, p->records + first + at);
            score_tags(m, p, tokens + at, labels[at], potentials + at * tags);
        }
        span_marginals(m, potentials, length, NULL, predicted, errors, 1);
        if (!p->worth) {
            span_marginals(m, potentials, length, labels, wanted, errors, -1);
        }
        for (size_t at = 0; at < length; at++) {
            if (!tokens[at].sure && !p->worth) {
                learn_from_token(m, p, tokens + at, predicted + at * tags, wanted + at * tags);
            } else if (!tokens[at].sure && labels[at] >= 0) {
                audition(p, tokens + at, NULL, predicted + at * tags, m->tags, labels[at]);
            }
        }
        for (size_t tag = 0; !p->worth && tag < tags; tag++) {
            if (fabsf(errors[tag]) > MIN_ERROR) {
                adagrad(m->continuing + tag, m->continuing_squares + tag, errors[tag], 2 * p->rate);
            }
        }
    }
    free(tokens);
    free(potentials);
    return ready;
}

/* Returns 0 if memory ran out. */
int twl_cascade_pass(const model *m, pass *p) {
    if (m->continuing) {
        return pass_over_spans(m, p);
    }
    pass_over_words(m, p);
    return 1;
}

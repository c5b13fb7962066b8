#include "learn_links.h"

#include <stdlib.h>

#define LANES 8

links *links_new(const float *marks, int tags) {
    links *l = malloc(sizeof *l + (size_t)(tags * tags) * sizeof *l->list);
    if (!l) {
        return NULL;
    }
    l->tags = tags;
    for (int to = 0; to < tags; to++) {
        l->base[to] = 1;
        for (int from = 0; from < tags; from++) {
            l->base[to] = marks[from * tags + to] < 0 ? 0 : l->base[to];
        }
    }
    int count = l->starts[0] = 0;
    for (int from = 0; from < tags; from++, marks += tags) {
        for (int to = 0; to < tags; to++) {
            if (marks[to] > 0 || (marks[to] == 0 && l->base[to] == 0)) {
                l->list[count++].to = to;
            }
        }
        l->starts[from + 1] = count;
    }
    return l;
}

void links_set(links *l, const float *transitions) {
    for (int from = 0; from < l->tags; from++, transitions += l->tags) {
        for (int at = l->starts[from]; at < l->starts[from + 1]; at++) {
            tag_link *link = l->list + at;
            link->factor = plain_exp(transitions[link->to]);
            link->excess = link->factor - l->base[link->to];
        }
    }
}

/* Separate sums let the compiler vectorise it, in an order that is the same on every machine. */
static float dot(const float *one, const float *other, int count) {
    float sums[LANES] = {0}, total = 0;
    int index = 0;
    for (; index + LANES <= count; index += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            sums[lane] += one[index + lane] * other[index + lane];
        }
    }
    for (; index < count; index++) {
        total += one[index] * other[index];
    }
    for (int lane = 0; lane < LANES; lane++) {
        total += sums[lane];
    }
    return total;
}

/* Where a factor is near 0, rounding can leave the corrected sum just below 0. */
static float at_least_zero(float value) {
    return value > 0 ? value : 0;
}

void links_forward(const links *l, float *restrict out, const float *restrict before) {
    float total = 0;
    memset(out, 0, (size_t)l->tags * sizeof *out);
    for (int from = 0; from < l->tags; from++) {
        total += before[from];
        for (int at = l->starts[from]; at < l->starts[from + 1]; at++) {
            out[l->list[at].to] += before[from] * l->list[at].excess;
        }
    }
    for (int to = 0; to < l->tags; to++) {
        out[to] = at_least_zero(out[to] + total * l->base[to]);
    }
}

void links_backward(const links *l, float *restrict out, const float *restrict ahead) {
    float total = dot(ahead, l->base, l->tags);
    for (int from = 0; from < l->tags; from++) {
        float sum = total;
        for (int at = l->starts[from]; at < l->starts[from + 1]; at++) {
            sum += ahead[l->list[at].to] * l->list[at].excess;
        }
        out[from] = at_least_zero(sum);
    }
}

void links_count(const links *l, const float *before, const float *backward, const float *ahead,
                 float *restrict pairs) {
    float total = dot(before, backward, l->tags);
    for (int from = 0; total > 1e-36f && from < l->tags; from++, pairs += l->tags) {
        float share = before[from] / total;
        if (share * backward[from] > UNLIKELY) {
            for (int at = l->starts[from]; at < l->starts[from + 1]; at++) {
                const tag_link *link = l->list + at;
                pairs[link->to] += share * (link->factor * ahead[link->to]);
            }
        }
    }
}

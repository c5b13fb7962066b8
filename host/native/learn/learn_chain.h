/* Forward-backward over a linear chain of tags. */
#ifndef LEARN_CHAIN_H
#define LEARN_CHAIN_H

#include <stddef.h>

#include "learn_links.h"

/* Tables have a row for the start and then one for each previous tag. */
typedef struct {
    int tags;
    float *factors, *transposed; /* exp(transition); the second lacks the start's row */
    float *forward;              /* a row for each token of the longest sentence */
    links *sparse; /* if set after chain_open(), replaces the tables; chain_close() frees it */
} chain;

/* Returns 0 if memory ran out. chain_close() is safe either way. */
int chain_open(chain *c, int tags, size_t longest);
void chain_close(chain *c);
void chain_set(chain *c, const float *transitions);

/* From `potentials`, a row of exp(score) for each token, writes each token's marginals and
 * returns the log of the partition function. `labels`, if given, allow only that tag where they
 * are not negative. `pairs`, if given, gains each transition's expected count. */
double chain_marginals(chain *c, const float *potentials, size_t length, const int32_t *labels,
                       float *marginals, float *pairs);

static inline size_t longest_sentence(const int64_t *offsets, size_t sentences) {
    int64_t longest = 1;
    for (size_t index = 0; index < sentences; index++) {
        int64_t length = offsets[index + 1] - offsets[index];
        longest = length > longest ? length : longest;
    }
    return (size_t)longest;
}

#endif

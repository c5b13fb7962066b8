/* Sparse transitions. With many tags, most pairs have no weight, and so a factor of 1, or of 0 if
 * forbidden. A step of forward-backward is then one sum, corrected for the pairs that are listed.
 * This differs from the dense step only in its rounding. */
#ifndef LEARN_LINKS_H
#define LEARN_LINKS_H

#include "learn_math.h"

#define FORBIDDEN -1e4f
#define UNLIKELY 1e-6f /* the pairs of a tag with a lower marginal are not counted */

typedef struct {
    int to;
    float factor, excess; /* exp(transition), and that less the base of `to` */
} tag_link;

/* Tables have a row for each previous tag, and none for the start. */
typedef struct {
    int tags, starts[MAX_TAGS + 1]; /* the links from tag t are starts[t] to starts[t + 1] */
    float base[MAX_TAGS];           /* the factor of unlisted pairs: 1 if any tag may come before */
    tag_link list[];
} links;

/* `marks` is positive where a pair has a weight, negative where it is forbidden, and otherwise 0.
 * Returns NULL if memory ran out. The caller frees the result. */
links *links_new(const float *marks, int tags);
void links_set(links *l, const float *transitions);

void links_forward(const links *l, float *restrict out, const float *restrict before);
void links_backward(const links *l, float *restrict out, const float *restrict ahead);

/* Adds the expected count of each listed pair. `backward` is links_backward() of `ahead`. */
void links_count(const links *l, const float *before, const float *backward, const float *ahead,
                 float *restrict pairs);

#endif

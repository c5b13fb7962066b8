/* The runtime's own feature code over whole arrays, so that what is trained is what runs. */
#include "linear/tw_features.h"
#include "linear/tw_token.h"

/* Token i is text[starts[i] .. starts[i + 1]). Writes TW_SLOTS values and a length for each. */
void twh_read_tokens(const char *text, const int64_t *starts, size_t count, int speech,
                     uint32_t *values, uint32_t *lengths) {
    for (size_t index = 0; index < count; index++, values += TW_SLOTS) {
        tw_letters letters;
        tw_read_token(values, &letters, text + starts[index],
                      (size_t)(starts[index + 1] - starts[index]), speech);
        tw_read_affixes(values, &letters);
        lengths[index] = letters.count;
    }
}

void twh_join(uint32_t *left, const uint32_t *right, size_t count) {
    for (size_t index = 0; index < count; index++) {
        left[index] = tw_join(left[index], right[index]);
    }
}

void twh_identify(uint32_t *values, size_t count, uint32_t buckets) {
    for (size_t index = 0; index < count; index++) {
        values[index] = tw_identity(values[index], buckets);
    }
}

/* The cascade's own reading of tokens over whole arrays, so that what is trained is what runs. */
#include "cascade/tw_scoring.h"

/* Token i is text[starts[i] .. starts[i + 1]). */
void twh_spell(const char *text, const int64_t *starts, size_t count, int speech,
               tw_spelling *spellings) {
    for (size_t index = 0; index < count; index++) {
        tw_spell_any(spellings + index, (const uint8_t *)text + starts[index],
                     tw_bytes_read((size_t)(starts[index + 1] - starts[index])), speech);
    }
}

void twh_guess_keys(const tw_spelling *spellings, size_t count, uint32_t mask, uint32_t *keys) {
    for (size_t index = 0; index < count; index++) {
        keys[index] = tw_guess_key(spellings[index].shape, spellings[index].ending, mask);
    }
}

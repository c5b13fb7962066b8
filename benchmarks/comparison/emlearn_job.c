/* Classifies words with emlearn's C. Their features are given, so finding them costs nothing. */
#include "model.h" /* peer_predict(), INPUT, ON, FEATURES, WORDS, active[][3] and expected[] */

static INPUT input[FEATURES + 1]; /* the last stands for a feature that the model lacks */

/* emlearn's layers name it, though this model's never calls it. */
float tanhf(float x) {
    (void)x;
    __builtin_trap();
}

/* Returns how many words got the tag that the model gives in Python. */
int classify(void) {
    int agreed = 0;
    for (int word = 0; word < WORDS; word++) {
        for (int index = 0; index < 3; index++) {
            input[active[word][index]] = ON;
        }
        agreed += peer_predict(input, FEATURES) == expected[word];
        for (int index = 0; index < 3; index++) {
            input[active[word][index]] = 0;
        }
    }
    return agreed;
}

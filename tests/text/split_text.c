/* Prints the tokens of standard input, fed in pieces of argv[1] bytes, once for each set of rules.
 * With a second argument, the only rules are those for commands. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tagwren_text.h"
#include "tw_format.h"

static char input[1 << 21];

static void print(void *context, const char *token, size_t length, uint32_t offset) {
    (void)context;
    if (token &&
        memcmp(token, input + offset, length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES)) {
        abort();
    }
    printf(token ? "%u+%u " : "| ", (unsigned)offset, (unsigned)length);
}

int main(int argc, char **argv) {
    size_t size = fread(input, 1, sizeof input, stdin), piece = argc > 1 ? atoi(argv[1]) : 1;
    tw_text *text = malloc(sizeof *text);
    for (int rules = 0; rules < (argc > 2 ? 1 : 4); rules++) {
        const tw_model commands = {.version = 2, .flags = TW_COMMANDS | TW_SPANS};
        const tw_model version_2 = {.version = 2, .flags = rules % 2 ? TW_CONTRACTIONS : 0};
        if (argc > 2) {
            tw_text_start_tokens_for(text, &commands, print, NULL);
        } else if (rules < 2) {
            tw_text_start_tokens(text, 3 * rules, print, NULL); /* any value but 0 is English */
        } else {
            tw_text_start_tokens_for(text, &version_2, print, NULL);
        }
        for (size_t at = 0; at < size; at += piece) {
            /* A copy, so that the sanitiser sees any read outside the piece. */
            size_t length = size - at < piece ? size - at : piece;
            char *copy = memcpy(malloc(length), input + at, length);
            tw_text_feed(text, copy, length);
            free(copy);
        }
        tw_text_finish(text);
        puts("");
    }
    free(text);
    return 0;
}

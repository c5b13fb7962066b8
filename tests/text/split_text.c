/* Prints the tokens of standard input, fed in pieces of argv[1] bytes, once for each language. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tagwren_text.h"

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
    for (int english = 0; english < 2; english++) {
        tw_text_start_tokens(text, english, print, NULL);
        for (size_t at = 0; at < size; at += piece) {
            tw_text_feed(text, input + at, size - at < piece ? size - at : piece);
        }
        tw_text_finish(text);
        puts("");
    }
    free(text);
    return 0;
}

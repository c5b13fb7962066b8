/* Private: the tokeniser's rules, and the matcher that finds where a token ends. */
#ifndef TW_PATTERNS_H
#define TW_PATTERNS_H

#include "../tw_chars.h"
#include "../tw_format.h"

/* A token is a run of letters and digits, or any other one character, unless a pattern in these
 * lists says otherwise. tw_text_fast.h has shortcuts that must change with them.
 *
 * Patterns end with a space, and the first that matches wins. In them:
 *   D  a digit       U  a capital           L  a lower-case letter   A  any letter
 *   W  A or D        B  no W or ideograph   S  one of . ! ?          G  a gap within the line
 *   O  a symbol or mark outside ASCII       P  a mark that repeats, such as -
 *   R  the pattern's first character again  Y  any run of W          Z  the rest of an address
 * and anything else is itself, in either case. The token ends where the pattern does, or at its
 * `|`; from its `>`, the token goes on. Without English, each list starts further in. */
#define PREFIXES "e->A re->A non->A mid->A anti->A "
#define ABBREVIATIONS "mr. mrs. ms. dr. prof. st. vs. etc. inc. www.Z "
#define ENGLISH_STARTS                                                                             \
    "n't 's|B 'm|B 'd|B 're|B 've|B 'll|B can|notB do|ntB " PREFIXES "DDDD-DD->D D|AmB DD|AmB "
#define ENGLISH_JOINS "|n'tB A|'sB A|'mB A|'dB A|'reB A|'veB A|'llB D->DDDD D->DDD- W|- "

/* Tried at the token's first character, once. */
static const char starts[] =
    ENGLISH_STARTS "i|.G U.|G A.A.A.|B A.A.|B " ABBREVIATIONS "@>A #>A .>D :) :( ;) :-) ";
/* Tried before those, under version 2's rules without English. */
static const char ordinals[] = "D.|G DD.|G ";
/* Tried at the token's last character so far. */
static const char joins[] = ENGLISH_JOINS "W->W W'>A D.>D D:>D D/>D D,>D W.>L A.>AB W.>WY@ U&>U "
                                          "W@WZ W...@Z A://Z S>S P>R ";
/* After a stop, these tokens still belong to its sentence. */
static const char closers[] = "S ) ] , ; : \"B 'B OB ";

/* What a character is read as, unless it is printable ASCII or in `lookalikes`. */
enum {
    END,
    GAP,
    OTHER,
    IDEOGRAPH = 0x80,
    DIGIT = IDEOGRAPH + TW_DIGIT,
    UPPER,
    LOWER,
    MARK,
    UNCASED
};
/* The first two are lookalikes only under version 2's rules. */
static const uint16_t lookalikes[] = {0x00B4, 0x02BC, 0x2019, 0x201D, 0x300D, 0x061F, 0x06D4,
                                      0x0964, 0x1362, 0x3002, 0xFF01, 0xFF1F, 0xFFFD};
static const uint8_t lookalike_as[] = {'\'', '\'', '\'', ')', ')', '!',    '!',
                                       '!',  '!',  '!',  '!', '!', UNCASED};

/* The bits of a text's rules. With HASHES, its tokens go to a cascade, which takes the hash of a
 * plain word from the scan that found it. */
enum { VERSION_2 = 1, ENGLISH = TW_CONTRACTIONS, HASHES = 4, COMMANDS = TW_COMMANDS };

#define IN_ADDRESS ".-+:@?=&%#~"
#define ZERO_WIDTH_JOINER 0x200D

typedef const uint8_t *place;

typedef struct {
    place at, end;
    uint8_t ascii; /* what `take` last read, in lower case, if ASCII or a lookalike */
    uint8_t rules;
} cursor;

static int among(const char *set, unsigned c) {
    while (*set && (uint8_t)*set != c) {
        set++;
    }
    return *set;
}

/* For all but a to z, which `take` handles on a faster path. */
static unsigned classify(uint32_t c, unsigned rules) {
    if (c < 0x7F) {
        return c <= ' '       ? c == ' '
               : c - 'A' < 26 ? UPPER
               : c - '0' < 10 ? DIGIT
               : c == '_'     ? UNCASED
                              : c;
    }
    for (unsigned i = rules & VERSION_2 ? 0 : 2; i < sizeof lookalike_as; i++) {
        if (lookalikes[i] == c) {
            return lookalike_as[i];
        }
    }
    if (c - 0x3041 < 0x58 || c - 0x3400 < 0x6C00) { /* Hiragana and Han */
        return IDEOGRAPH;
    }
    tw_kind kind = tw_char_kind(c);
    return kind == TW_SPACE ? c > 0x7F : kind < TW_DIGIT ? OTHER : IDEOGRAPH + kind;
}

/* Reads a character with its combining marks, or a chain of joined emoji, and gives its kind. */
static unsigned take(cursor *text) {
    text->ascii = END;
    if (text->at == text->end) {
        return END;
    }
    uint32_t c = *text->at < 0x80 ? *text->at++ : tw_next_char(&text->at, text->end);
    unsigned kind = c - 'a' < 26 ? LOWER : classify(c, text->rules);
    text->ascii = (uint8_t)(kind < IDEOGRAPH || c >= 0x80 ? kind : c | 0x20);
    for (place next = text->at; kind > GAP && next < text->end && *next >= 0x80; text->at = next) {
        int joined = c == ZERO_WIDTH_JOINER && kind == OTHER;
        c = tw_next_char(&next, text->end);
        unsigned following = classify(c, text->rules);
        if (following != MARK && !(joined && following == OTHER)) {
            break;
        }
        text->ascii = END; /* so that an accent reads the same composed or not */
    }
    return kind;
}

/* Skips a run of W or, in an address, all up to its last letter, digit or slash. */
static void pass_run(cursor *text, int address) {
    for (cursor ahead = *text;;) {
        unsigned kind = take(&ahead);
        if (kind >= DIGIT || (address && kind == '/')) {
            text->at = ahead.at;
        } else if (!address || !among(IN_ADDRESS, kind)) {
            return;
        }
    }
}

static int is_a(unsigned wanted, unsigned kind, unsigned ascii) {
    static const char classes[] = "DULAWBGO";
    static const uint8_t lowest[] = {DIGIT, UPPER, LOWER, UPPER, DIGIT, END, GAP, OTHER};
    static const uint8_t highest[] = {DIGIT, UPPER, LOWER, UNCASED, UNCASED, '~', GAP, OTHER};
    if (wanted - 'A' >= 26) {
        return wanted == ascii;
    }
    for (unsigned i = 0; classes[i]; i++) {
        if ((uint8_t)classes[i] == wanted) {
            return lowest[i] <= kind && kind <= highest[i];
        }
    }
    return among(wanted == 'S' ? ".!?" : "-*=<>+$'", kind);
}

/* Finds the first pattern that matches at `start`. Returns `|` or `>` with the cursor there, or 0.
 */
static int match(cursor *text, const char *list, place start) {
    text->at = start;
    unsigned first = take(text), first_ascii = text->ascii;
    for (place second = text->at; *list; list++) {
        place cut = *list == '|' ? start : NULL;
        int action = '|';
        list += cut != NULL;
        int alive = is_a((uint8_t)*list, first, first_ascii);
        for (text->at = second; alive && *++list != ' ';) {
            unsigned wanted = (uint8_t)*list;
            if (wanted == '|' || wanted == '>') {
                cut = text->at;
                action = (int)wanted;
            } else if (wanted == 'Y' || wanted == 'Z') {
                pass_run(text, wanted == 'Z');
            } else {
                unsigned kind = take(text);
                alive = is_a(wanted == 'R' ? first : wanted, kind, text->ascii);
            }
        }
        if (alive) {
            text->at = cut ? cut : text->at;
            return action;
        }
        while (*++list != ' ') {
        }
    }
    return 0;
}

static place token_end(cursor *text, place start) {
    int english = text->rules & ENGLISH;
    for (place last = text->at = start;; last = text->at) {
        int opening = last == start, action = 0;
        unsigned kind = take(text), next;
        place stop;
        while (stop = text->at, (next = take(text)) >= DIGIT && kind >= DIGIT) {
            last = stop;
        }
        /* No pattern applies to a plain word, or to one mark after it, except `cannot`, `dont`,
         * `5pm` and the full stop of a short abbreviation. */
        int fused = last != start && (*last | 0x20) == 't' && (last[-1] | 0x21) == 'o';
        if (kind != DIGIT && !fused &&
            (next <= GAP ||
             (kind > DIGIT && (next != '.' || last - start > 3) && take(text) <= GAP))) {
            return stop;
        }
        if (opening && (text->rules & (VERSION_2 | ENGLISH)) == VERSION_2) {
            action = match(text, ordinals, start);
        }
        if (opening && !action) {
            action = match(text, starts + (english ? 0 : sizeof ENGLISH_STARTS - 1), start);
        }
        if (!action) {
            action = match(text, joins + (english ? 0 : sizeof ENGLISH_JOINS - 1), last);
        }
        if (action != '>') {
            return action && text->at > start ? text->at : stop;
        }
    }
}

#endif

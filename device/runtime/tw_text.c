#include "tagwren_text.h"
#include "tw_chars.h"

/* Bytes are held until a space comes, and then cut into tokens by lists of patterns.
 *
 * A list's patterns are parted by spaces, and the first that matches wins. In a pattern, D is a
 * digit, U a capital, L a lower-case letter, A any letter, W a letter or digit, B anything else or
 * the end, and F half a flag. The match ends at `|`, though what follows must match too. Any other
 * character is itself, in either case. */
static const char whole_marks[] = ":)|B :(|B ;)|B :-) :-( ;-) :d|B :p|B =)|B 'DD|B FF";
static const char word_openers[] = "@A #A .D";
static const char joiners[] = "D.|D D:|D D/|D D,|D W.|L A.|AB W.|UUUB U&|U A'|A D'|sB";
static const char hyphens[] = "W-|W";
static const char addresses[] = "@W ://";
static const char abbreviations[] =
    "i| U. mr. mrs. ms. dr. prof. st. jr. mt. vs. etc. inc. ltd. co. corp. "
    "jan. feb. aug. sept. oct. nov. dec.";
static const char english_clitics[] = "'s|B 'm|B 'd|B 're|B 've|B 'll|B";
static const char english_fused[] =
    "can|notB gon|naB wan|naB got|taB do|ntB did|ntB does|ntB ca|ntB wo|ntB i|mB i|veB";
static const char english_prefixes[] =
    "e- re- co- ex- non- mid- pre- pro- sub- anti- post- semi- multi-";
static const char english_hyphens[] = "D-|DDDD D-|DDD- D-|DD-D";
static const char english_units[] = "amB pmB a.m p.m kB mB bB mmB cmB kmB kgB ftB";

/* A character outside ASCII is read as one of these, or as the ASCII mark that it acts like. */
enum { END, SPACE, FLAG, IDEOGRAPH, OTHER, DIGIT = 0x80 + TW_DIGIT, UPPER, LOWER, MARK, UNCASED };
static const uint16_t alike[] = {0x2019, 0x2010, 0x2026, 0x00BB, 0x201D, 0x300D, 0xFF09, 0x0589,
                                 0x061F, 0x06D4, 0x0964, 0x1362, 0x3002, 0xFF01, 0xFF1F};
static const char alike_as[] = "'-.))))!!!!!!!!";

enum { NO_SENTENCE, IN_SENTENCE, MAY_END, ENDS };

#define ZERO_WIDTH_JOINER 0x200D
#define LOOKAHEAD (sizeof((tw_text *)0)->bytes - TW_MAX_TOKEN_BYTES)

typedef const uint8_t *place;

static int among(const char *set, unsigned c) {
    while (*set && (uint8_t)*set != c) {
        set++;
    }
    return *set;
}

/* DIGIT, UPPER, LOWER or UNCASED for what words are made of; anything else is left as it is. */
static unsigned kind_of(unsigned c) {
    return c - 'a' < 26 ? LOWER : c - 'A' < 26 ? UPPER : c - '0' < 10 ? DIGIT : c;
}

static unsigned classify(uint32_t c) {
    if (c - '!' <= '~' - '!') {
        return c == '_' ? UNCASED : c;
    }
    for (unsigned i = 0; alike_as[i]; i++) {
        if (alike[i] == c) {
            return (uint8_t)alike_as[i];
        }
    }
    if (c - 0x3041 < 0x58 || c - 0x3400 < 0x6C00 || c >> 17 == 1) { /* Hiragana and Han */
        return IDEOGRAPH;
    }
    if (c - 0x1F1E6 < 26) {
        return FLAG;
    }
    tw_kind kind = c == TW_REPLACEMENT_CHAR ? TW_UNCASED : tw_char_kind(c);
    return kind == TW_SPACE ? SPACE : kind < TW_DIGIT ? OTHER : 0x80 + kind;
}

/* Reads a character with its combining marks, or a chain of joined emoji. */
static unsigned take(place *at, place end) {
    if (*at == end) {
        return END;
    }
    unsigned c = classify(tw_next_char(at, end));
    for (uint32_t last = 0; c != SPACE && *at < end && **at >= 0x80;) {
        place next = *at;
        uint32_t following = tw_next_char(&next, end);
        unsigned kind = classify(following);
        if (kind != MARK && !(kind == OTHER && c == OTHER && last == ZERO_WIDTH_JOINER)) {
            break;
        }
        *at = next;
        last = following;
        c = kind_of(c); /* so that an accent reads the same composed or not */
    }
    return c;
}

static int matches(unsigned wanted, unsigned c) {
    unsigned kind = kind_of(c);
    switch (wanted) {
    case 'A':
        return kind > DIGIT;
    case 'B':
        return kind < DIGIT;
    case 'D':
        return kind == DIGIT;
    case 'F':
        return kind == FLAG;
    case 'L':
        return kind == LOWER;
    case 'U':
        return kind == UPPER;
    case 'W':
        return kind >= DIGIT;
    }
    return wanted == (c - 'A' < 26 ? c | 0x20 : c);
}

/* Where the first pattern that matches at `start` ends, or NULL. */
static place match(const char *list, place start, place end) {
    place second = start;
    unsigned first = take(&second, end);
    do {
        place at = second, cut = NULL;
        int alive = matches((uint8_t)*list, first);
        while (*++list > ' ') {
            if (*list == '|') {
                cut = at;
            } else if (alive) {
                alive = matches((uint8_t)*list, take(&at, end));
            }
        }
        if (alive) {
            return cut ? cut : at;
        }
    } while (*list++);
    return NULL;
}

/* The end of the web or mail address at `at`, or NULL. */
static place address_end(place at, place end) {
    place last = NULL;
    int found = match("www.W", at, end) != NULL;
    for (;;) {
        place here = at;
        unsigned c = kind_of(take(&at, end));
        if (c >= DIGIT || (c == '/' && found)) {
            last = at;
        } else if (!among(found ? ".-+:@?=&%#~,!" : ".-+", c)) {
            if (found || !match(addresses, here, end)) {
                return found ? last : NULL;
            }
            found = 1;
        }
    }
}

/* Where the word that began at `start` goes on, past the mark after `last`; or NULL. */
static place joined(const tw_text *text, place start, place last, place mark, place end) {
    place next;
    if (text->english && match(english_clitics, mark, end)) {
        return NULL;
    }
    if ((next = match(joiners, last, end)) || !(next = match(hyphens, last, end))) {
        return match(joiners, last, end);
    }
    if (!text->english || match(english_prefixes, start, end) == next ||
        match(english_hyphens, last, end) || match("DDDD-DD-|D", start, end) == next) {
        return next;
    }
    return NULL;
}

static place word_end(const tw_text *text, place start, place at, place end, int ends_line) {
    place last = start, part = start, next;
    int number = match("D", start, end) != NULL;
    for (;;) {
        next = at;
        unsigned kind = kind_of(take(&next, end));
        if (number && kind > DIGIT) {
            if (text->english && match(english_units, at, end)) {
                return at;
            }
            number = 0;
        }
        if (kind >= DIGIT) {
            last = at;
        } else if (kind <= SPACE) {
            break;
        } else if (part == start && (next = address_end(start, end))) {
            return next;
        } else if (text->english && last != start && match("n'tB", last, end)) {
            return last;
        } else if (!(part = next = joined(text, start, last, at, end))) {
            break;
        }
        at = next;
    }
    if (text->english && at - start <= 6 && (next = match(english_fused, start, end))) {
        return next;
    }
    /* The line's last full stop is the sentence's, even after an abbreviation. */
    if (at < end && *at == '.' && (at + 1 == end ? !ends_line : at[1] != '.')) {
        int dotted = last != start && last[-1] == '.' && match("A", last, end);
        return at + (dotted || match(abbreviations, start, end) == at + 1);
    }
    return at;
}

static place token_end(const tw_text *text, place start, place end, int ends_line) {
    place at = start, next;
    unsigned first = take(&at, end);
    if (kind_of(first) >= DIGIT || match(word_openers, start, end)) {
        return word_end(text, start, at, end, ends_line);
    }
    if ((next = match(whole_marks, start, end)) ||
        (text->english && (next = match(english_clitics, start, end)))) {
        return next;
    }
    for (next = at;; at = next) {
        unsigned c = take(&next, end);
        if (among(".!?", first) ? !among(".!?", c) : c != first || !among("-*=+~#<>/$'`", c)) {
            return at;
        }
    }
}

static void end_sentence(tw_text *text) {
    if (text->sentence != NO_SENTENCE) {
        text->on_token(text->context, NULL, 0, text->offset);
    }
    text->sentence = NO_SENTENCE;
}

/* Reports a token, first ending the sentence if the stop before it was really an end. */
static void report(tw_text *text, place start, size_t length, place end) {
    place second = start;
    unsigned first = kind_of(take(&second, end));
    unsigned state = IN_SENTENCE;
    if (text->sentence >= MAY_END) {
        int attached = start != text->bytes && first < DIGIT && first != IDEOGRAPH &&
                       kind_of(take(&(place){second}, end)) < IDEOGRAPH;
        if (attached || among(")]:;", first)) {
            state = MAY_END;
        } else if (!among(",.!?", first) && (text->sentence == ENDS || first != LOWER)) {
            end_sentence(text);
        }
    }
    if (among(".!?", first) && !match(".D", start, end)) {
        state = first == '.' && length > 1 ? MAY_END : ENDS;
    }
    text->sentence = (uint8_t)state;
    text->on_token(text->context, (const char *)start, length,
                   text->offset + (uint32_t)(start - text->bytes));
}

/* Reports the held tokens, but for those that end in the last `keep` bytes, which stay held. */
static void drain(tw_text *text, size_t keep, int ends_line) {
    place at = text->bytes, end = at + sizeof text->bytes;
    uint32_t done = text->held;
    if (done > sizeof text->bytes) {
        report(text, at, done, end);
        at = end;
    } else {
        end = at + done;
        while (at < end - keep) {
            place next = at;
            if (take(&next, end) != SPACE) {
                next = token_end(text, at, end, ends_line);
                if (next > end - keep) {
                    break;
                }
                report(text, at, (size_t)(next - at), end);
            }
            at = next;
        }
        done = (uint32_t)(at - text->bytes);
    }
    text->offset += done;
    text->held -= done;
    for (volatile uint8_t *to = text->bytes; at < end;) { /* volatile: no call to memmove */
        *to++ = *at++;
    }
}

void tw_text_start_tokens(tw_text *text, int english, tw_token_callback on_token, void *context) {
    text->on_token = on_token;
    text->context = context;
    text->offset = text->held = 0;
    text->english = english != 0;
    text->sentence = NO_SENTENCE;
}

void tw_text_feed(tw_text *text, const char *bytes, size_t length) {
    while (length--) {
        uint8_t byte = (uint8_t)*bytes++;
        if (byte <= ' ') {
            int ends_line = byte == '\n' || byte == '\r';
            drain(text, 0, ends_line);
            if (ends_line) {
                end_sentence(text);
            }
            text->offset++;
            continue;
        }
        if (text->held == sizeof text->bytes) {
            drain(text, LOOKAHEAD, 0);
        }
        if (text->held < sizeof text->bytes) {
            text->bytes[text->held] = byte;
        }
        text->held += text->held < UINT32_MAX;
    }
}

void tw_text_finish(tw_text *text) {
    tw_text_feed(text, "\n", 1);
    text->offset = 0;
}

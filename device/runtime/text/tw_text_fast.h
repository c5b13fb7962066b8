/* Private: the tokeniser's fast path, which builds optimised for size leave out.
 *
 * It reads the caller's bytes in place, a stretch between two spaces at a time. A space here is any
 * byte up to ' ', and one always follows, so no loop tests for the text's end. In a stretch of
 * ASCII, the shortcuts give what tw_patterns.h would for common tokens, and NULL for the others. */
#ifndef TW_TEXT_FAST_H
#define TW_TEXT_FAST_H

#include "../cascade/tw_scoring.h"
#include "tw_sentences.h"

TW_INLINE int is_lower(unsigned c) {
    return c - 'a' < 26;
}

TW_INLINE int is_letter(unsigned c) {
    return is_lower(c | 0x20);
}

TW_INLINE int is_digit(unsigned c) {
    return c - '0' < 10;
}

/* The patterns' W. */
TW_INLINE int in_word(unsigned c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

/* Whether a pattern in `list` opens with the bytes from `start` to `last`, in either case. */
TW_NOINLINE int opens_pattern(const char *list, place start, place last) {
    for (; *list; list++) {
        for (place at = start; (*at | 0x20) == *list; list++) {
            if (at++ == last) {
                return 1;
            }
        }
        while (*list != ' ') {
            list++;
        }
    }
    return 0;
}

/* Rules out nearly all words but `dont` and `cannot`. */
TW_INLINE int may_be_fused(place start, place stop) {
    return (stop[-1] | 0x20) == 't' &&
           (stop - start == 4 ? (*start | 0x20) == 'd'
                              : stop - start == 6 && (stop[-2] | 0x20) == 'o');
}

/* The end of 's, 'm, 'd, 're, 've or 'll, if that is the whole word at `apostrophe`. */
TW_NOINLINE place clitic_end(place apostrophe) {
    unsigned first = apostrophe[1] | 0x20;
    if (first == 's' || first == 'm' || first == 'd') {
        return in_word(apostrophe[2]) ? NULL : apostrophe + 2;
    }
    if (first == 'r' || first == 'v' || first == 'l') {
        int spelt = (apostrophe[2] | 0x20) == (first == 'l' ? 'l' : 'e');
        return spelt && !in_word(apostrophe[3]) ? apostrophe + 3 : NULL;
    }
    return NULL;
}

/* The patterns' Z. */
TW_NOINLINE place address_end(place stop) {
    for (place at = stop;; at++) {
        if (in_word(*at) || *at == '/') {
            stop = at + 1;
        } else if (!among(IN_ADDRESS, *at)) {
            return stop;
        }
    }
}

/* Whether a word that has reached a full stop may be an initial, an ordinal or an abbreviation. */
TW_NOINLINE int may_keep_stop(place start, place stop) {
    if (is_digit(*start)) {
        return stop - start <= 2 && stop[1] == ' ';
    }
    if (stop - start == 1) {
        return stop[1] >= ' ';
    }
    return stop - start <= 4 && opens_pattern(ABBREVIATIONS, start, stop);
}

TW_INLINE place word_end(place start, unsigned rules) {
    for (place stop = start + 1;; stop += 2) {
        while (in_word(*stop)) {
            stop++;
        }
        unsigned last = stop[-1], mark = *stop;
        if (may_be_fused(start, stop) || (is_digit(*start) && (last | 0x20) == 'm')) {
            return NULL;
        }
        if (mark <= ' ') {
            return stop;
        }
        unsigned next = stop[1];
        if (is_digit(last) && is_digit(next) && among(".,:/", mark)) {
            continue;
        }
        if (mark == '.') {
            if (may_keep_stop(start, stop)) {
                return NULL;
            }
            if (is_lower(next)) {
                continue;
            }
            return in_word(next) || (next == '.' && stop[2] == '.' && stop[3] == '@') ? NULL : stop;
        }
        if (mark == '@' && in_word(next)) {
            return address_end(stop + 2);
        }
        if (mark == ':' && next == '/' && stop[2] == '/' && !is_digit(last)) {
            return address_end(stop + 3);
        }
        if (mark != '\'' && mark != '-') {
            return mark == '&' ? NULL : stop;
        }
        if (!in_word(next)) {
            return stop;
        }
        if (!(rules & ENGLISH)) {
            if (mark == '\'' && is_digit(next)) {
                return stop;
            }
        } else if (mark == '-') {
            if (is_digit(next) && is_digit(last)) {
                return NULL;
            }
            if (is_digit(next) || !opens_pattern(PREFIXES, start, stop)) {
                return stop;
            }
        } else if ((last | 0x20) == 'n' && (next | 0x20) == 't') {
            return stop - start == 1 ? stop + 2 : in_word(stop[2]) ? NULL : stop - 1;
        } else {
            return !is_digit(last) && clitic_end(stop) ? stop : NULL;
        }
    }
}

TW_INLINE place mark_end(place start, unsigned rules) {
    unsigned mark = *start;
    place stop = start + 1;
    switch (mark) {
    case '.':
    case '!':
    case '?':
        if (mark == '.' && is_digit(*stop)) {
            return NULL;
        }
        while (*stop == '.' || *stop == '!' || *stop == '?') {
            stop++;
        }
        return stop;
    case '\'':
        if (rules & ENGLISH && in_word(*stop)) {
            place end = clitic_end(start);
            return end ? end : stop;
        }
        /* fall through */
    case '-':
    case '*':
    case '=':
    case '<':
    case '>':
    case '+':
    case '$':
        while (*stop == mark) {
            stop++;
        }
        return stop;
    case '@':
    case '#':
    case ':':
    case ';':
        return *stop <= ' ' || is_digit(*stop) ? stop : NULL;
    default:
        return stop;
    }
}

TW_INLINE void report_word(tw_text *text, place start, place stop, uint32_t offset) {
    if (text->sentence != IN_SENTENCE) {
        if (text->sentence != NO_SENTENCE) {
            end_sentence_before(text, is_lower(*start) ? LOWER : UPPER);
        }
        text->sentence = IN_SENTENCE;
    }
    text->on_token(text->context, (const char *)start, (size_t)(stop - start), offset);
}

TW_INLINE void report_mark(tw_text *text, place start, place stop, uint32_t offset) {
    unsigned mark = *start, state = IN_SENTENCE;
    if (text->sentence >= MAY_END) {
        if (among(in_word(start[1]) ? ".!?)],;:" : ".!?)],;:\"'", mark)) {
            state = MAY_END - (mark == ',');
        } else {
            end_sentence(text);
        }
    }
    text->sentence = state_after(mark, start, (size_t)(stop - start), state);
    text->on_token(text->context, (const char *)start, (size_t)(stop - start), offset);
}

/* Passes a gap, or reports a token by the patterns. Returns where that ends. */
TW_NOINLINE place report_any(tw_text *text, place at, place space, uint32_t offset) {
    cursor stretch = {at, space + 1, END, text->rules};
    if (take(&stretch) <= GAP) {
        return stretch.at;
    }
    place stop = token_end(&stretch, at);
    report(text, &stretch, at, (size_t)(stop - at), offset);
    return stop;
}

/* Reports a token by the shortcuts and returns its end, or NULL if they do not cover it. */
TW_INLINE place report_ascii(tw_text *text, place start, uint32_t offset) {
    int word = in_word(*start);
    place stop = word ? word_end(start, text->rules) : mark_end(start, text->rules);
    if (stop && word) {
        report_word(text, start, stop, offset);
    } else if (stop) {
        report_mark(text, start, stop, offset);
    }
    return stop;
}

/* The end of the plain word at `at`, which is a letter: a to z, perhaps after a capital. */
TW_INLINE place plain_word_end(place at, tw_letters_read *read) {
    read->hash = read->ending = *at & 31;
    while (is_lower(*++at)) {
        tw_read_letter(read, *at - 96u);
    }
    return at;
}

/* Whether the plain word from `start` is followed by one mark and a space, and ends before them. */
TW_INLINE int ends_at_mark(place start, place mark) {
    return mark[1] <= ' ' &&
           (*mark == ',' || (*mark == '.' ? mark - start > 4 || !may_keep_stop(start, mark)
                                          : *mark < 0x7F && !in_word(*mark)));
}

/* Reports a stretch that is a plain word, perhaps with one mark. Returns its space, or NULL. */
TW_INLINE place split_plain(tw_text *text, place start) {
    if (!is_letter(*start)) {
        return NULL;
    }
    tw_letters_read read;
    place stop = plain_word_end(start, &read);
    unsigned next = *stop;
    if (stop - start > TW_MAX_TOKEN_BYTES || may_be_fused(start, stop) ||
        (next > ' ' && !ends_at_mark(start, stop))) {
        return NULL;
    }
    if (text->rules & HASHES) {
        ((tw_cascade *)text->context)->scanned = read;
    }
    report_word(text, start, stop, text->offset);
    if (next <= ' ') {
        return stop;
    }
    text->sentence = state_after(next, stop, 1, IN_SENTENCE);
    text->on_token(text->context, (const char *)stop, 1, text->offset + (uint32_t)(stop - start));
    return stop + 1;
}

/* Reports any stretch and returns its space, or NULL if the stretch would not fit in tw_text. */
TW_NOINLINE place split_any(tw_text *text, place start) {
    place space = start;
    unsigned highest = 0;
    for (; *space > ' '; space++) {
        highest |= *space + 1u; /* + 1, since 0x7F is not printable either */
    }
    if ((size_t)(space - start) >= sizeof text->bytes) {
        return NULL;
    }
    for (place at = start, stop; at != space; at = stop) {
        uint32_t offset = text->offset + (uint32_t)(at - start);
        stop = highest < 0x80 ? report_ascii(text, at, offset) : NULL;
        stop = stop ? stop : report_any(text, at, space, offset);
    }
    return space;
}

/* Reports the tokens up to `end`, which follows a space. Returns `end`, or the start of a stretch
 * that would not fit in tw_text: that must be split in parts, as when it is fed byte by byte. */
TW_NOINLINE place split_in_place(tw_text *text, place at, place end) {
    do {
        place space = split_plain(text, at);
        if (!space && !(space = split_any(text, at))) {
            break;
        }
        text->offset += (uint32_t)(space + 1 - at);
        at = space + 1;
        if (*space != ' ') {
            end_sentence_at(text, *space);
        }
    } while (at != end);
    return at;
}

#endif

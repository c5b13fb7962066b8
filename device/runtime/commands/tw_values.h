/* Private: a span's value. The words for numbers and times are the model's, in any language. */
#ifndef TW_COMMAND_VALUES_H
#define TW_COMMAND_VALUES_H

#include "tw_names.h"

#define TW_HOUR 3600u
#define TW_DAY (24 * TW_HOUR)

/* Reads the number that starts at `word`. Returns the word after it, or `word` if there is none. */
TW_NOINLINE const tw_spoken *tw_read_number(tw_decimal *number, const tw_spoken *word,
                                            const tw_spoken *end) {
    const tw_spoken *start = word, *after = word;
    uint32_t size = 0, room = UINT32_MAX; /* what is added next must be below `room` */
    unsigned decimals = 0, previous = TW_PLAIN, has_point = 0;
    number->is_negative = tw_kind_of(word) == TW_MINUS;
    for (word += number->is_negative; word != end; previous = tw_kind_of(word++)) {
        unsigned kind = tw_kind_of(word), has_number = after != start;
        uint32_t value = tw_size_of(word);
        if (kind == TW_AND && !has_point && (has_number || number->is_negative)) {
            continue;
        } else if (kind == TW_POINT && !has_point && !decimals) {
            has_point = 1;
            continue;
        } else if (kind == TW_SCALE && !value) {
            size = TW_TOO_LARGE;
        } else if (kind == TW_SCALE && previous != TW_POINT) {
            /* It multiplies what came since the last larger scale. */
            uint32_t larger = decimals ? 0 : tw_divide(size, value) * value, low = size - larger;
            size = tw_times_plus(low || decimals ? low : 1, value, larger);
            room = decimals ? 0 : value;
            has_point = 0;
        } else if (has_point) {
            if ((kind != TW_ONES && kind != TW_DIGITS) || value > 9 || word->parts[2] ||
                decimals == TW_MAX_DECIMALS) {
                break;
            }
            size = tw_times_plus(size, 10, value);
            decimals++;
        } else if (kind == TW_DIGITS && !has_number) {
            size = value, room = 0;
            decimals = word->parts[2] & 255;
            number->is_negative |= word->parts[2] >> 8;
        } else if (kind - TW_ONES < 3 && value < room && (value || !has_number)) {
            size = tw_times_plus(size, 1, value);
            room = kind == TW_ONES ? 0 : kind == TW_TENS ? 10 : 100;
        } else if (kind == TW_FRACTION && !decimals) { /* two and a half, or three quarters */
            size = has_number && previous != TW_AND ? tw_times_plus(size, value, 0)
                                                    : tw_times_plus(size, 100, value);
            decimals = 2, room = 0;
        } else {
            break;
        }
        after = word + 1;
    }
    number->size = size;
    number->decimals = (uint8_t)decimals;
    return after;
}

/* The words must hold one number, and no more. */
TW_INLINE int tw_number_of(tw_decimal *number, const tw_spoken *word, const tw_spoken *end) {
    unsigned count = 0;
    while (word != end) {
        tw_decimal other;
        const tw_spoken *after = tw_read_number(count ? &other : number, word, end);
        count += after != word;
        word = after != word ? after : word + 1;
    }
    return count == 1;
}

static void tw_add_units(tw_decimal *total, tw_decimal *count, uint32_t unit) {
    uint32_t size = tw_times_plus(count->size, unit, 0);
    for (; count->decimals < total->decimals; count->decimals++) {
        size = tw_times_plus(size, 10, 0);
    }
    for (; total->decimals < count->decimals; total->decimals++) {
        total->size = tw_times_plus(total->size, 10, 0);
    }
    total->size = tw_times_plus(total->size, 1, size);
    total->is_negative |= count->is_negative;
}

TW_NOINLINE int tw_duration_of(tw_decimal *total, const tw_spoken *word, const tw_spoken *end) {
    tw_decimal count;
    uint32_t unit = 0;
    int has_count = 0;
    total->size = total->decimals = total->is_negative = 0;
    for (const tw_spoken *start = word; word != end;) {
        tw_decimal other;
        const tw_spoken *after = tw_read_number(has_count ? &other : &count, word, end);
        if (after != word) {
            if (has_count++) {
                return 0;
            }
            word = after;
            continue;
        }
        if (tw_kind_of(word) == TW_UNIT) {
            if (!has_count) { /* "an hour" is one, but "a few hours" is not */
                if (word != start && tw_kind_of(word - 1) != TW_AND) {
                    return 0;
                }
                count.size = 1, count.decimals = count.is_negative = 0;
            }
            tw_add_units(total, &count, unit = tw_size_of(word));
            has_count = 0;
        }
        word++;
    }
    if (has_count) { /* "an hour and a half", or "one hour thirty" */
        if (!count.decimals && unit != 60 && unit != TW_HOUR) {
            return 0;
        }
        tw_add_units(total, &count, count.decimals ? unit : tw_divide(unit, 60));
    }
    return unit != 0;
}

/* "7:30 pm", "seven oh five", "half past seven", "ten minutes to noon". */
TW_NOINLINE int tw_time_of(tw_decimal *time, const tw_spoken *word, const tw_spoken *end) {
    uint32_t parts[3] = {0, 0, 0}, window = TW_DAY, shift = TW_DAY, clock = 0;
    unsigned count = 0, is_counted = 0, has_clock = 0;
    while (word != end) {
        const tw_spoken *after = tw_read_number(time, word, end);
        unsigned kind = tw_kind_of(word);
        if (after != word) {
            if (time->is_negative || time->size > 59 || count == 3 ||
                (time->decimals && kind != TW_FRACTION)) {
                return 0;
            }
            is_counted |= time->decimals;
            parts[count++] = time->decimals ? tw_divide(time->size * 60, 100) : time->size;
            word = after;
            continue;
        }
        if ((kind == TW_PAST || kind == TW_TO) && count == 1) {
            shift = kind == TW_PAST ? TW_DAY + 60 * parts[0] : TW_DAY - 60 * parts[0];
            parts[0] = count = is_counted = 0;
        } else if (kind == TW_CLOCK) {
            clock = tw_size_of(word), has_clock++;
        } else if (kind == TW_PART_OF_DAY && window == TW_DAY) {
            window = tw_size_of(word);
        }
        is_counted |= kind == TW_UNIT; /* "in ten minutes" is no time of day */
        word++;
    }
    if (is_counted || has_clock + (count != 0) != 1 || (count == 3 && parts[1])) {
        return 0;
    }
    clock += parts[0] * TW_HOUR + (parts[1] + parts[2]) * 60;
    if (clock > TW_DAY) {
        return 0;
    }
    /* A part of the day is the twelve hours that start at its value. */
    if (window < TW_DAY && clock < 13 * TW_HOUR) {
        clock -= clock >= 12 * TW_HOUR ? 12 * TW_HOUR : 0;
        while (clock < window) {
            clock += 12 * TW_HOUR;
        }
    }
    for (clock += shift; clock >= TW_DAY;) {
        clock -= TW_DAY;
    }
    time->size = clock;
    time->decimals = time->is_negative = 0;
    return 1;
}

TW_NOINLINE void tw_find_value(const tw_commands *tagger, const tw_type *type,
                               const tw_spoken *word, const tw_spoken *end, tw_slot *slot) {
    tw_decimal number = {0, 0, 0};
    int is_number = 0;
    const char *name = tw_canonical(tagger, type, word, end, &is_number);
    if (is_number) {
        is_number = tw_read_digits(&number, (const uint8_t *)name, tw_end_of(name), '.') != 0;
    } else if (!name && type->reading != TW_READ_TEXT) {
        is_number = type->reading == TW_READ_NUMBER     ? tw_number_of(&number, word, end)
                    : type->reading == TW_READ_DURATION ? tw_duration_of(&number, word, end)
                                                        : tw_time_of(&number, word, end);
        int factor = type->factor;
        number.size = tw_times_plus(number.size, (uint32_t)(factor < 0 ? -factor : factor), 0);
        number.is_negative ^= factor < 0;
        is_number = is_number && number.decimals + type->decimals < 256;
        number.decimals = (uint8_t)(number.decimals + type->decimals);
    }
    is_number = is_number && number.size != TW_TOO_LARGE;
    for (; is_number && number.decimals; number.decimals--) {
        uint32_t tenth = tw_divide(number.size, 10);
        if (tenth * 10 != number.size) {
            break;
        }
        number.size = tenth;
    }
    is_number = is_number && number.decimals <= TW_MAX_DECIMALS;
    slot->kind = is_number ? TW_VALUE_NUMBER : name ? TW_VALUE_NAME : TW_VALUE_TEXT;
    slot->name = is_number ? NULL : name;
    slot->number = !is_number           ? 0
                   : number.is_negative ? -(int32_t)number.size
                                        : (int32_t)number.size;
    slot->decimals = is_number ? number.decimals : 0;
}

#endif

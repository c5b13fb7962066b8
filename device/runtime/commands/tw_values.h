/* Private: a span's value. The words for numbers and times are the model's, in any language. */
#ifndef TW_COMMAND_VALUES_H
#define TW_COMMAND_VALUES_H

#include "tw_names.h"

#define TW_HOUR 3600u
#define TW_DAY (24 * TW_HOUR)

/* Reads the number that starts at `word`. Returns the word after it, or `word` if there is none. */
TW_SHORT const tw_spoken *tw_read_number(tw_decimal *number, const tw_spoken *word,
                                         const tw_spoken *end) {
    const tw_spoken *start = word, *after = word;
    uint32_t size = 0, room = UINT32_MAX; /* what is added next must be below `room` */
    unsigned decimals = 0, previous = TW_PLAIN, has_point = 0;
    number->is_negative = tw_kind_of(word) == TW_MINUS;
    for (word += number->is_negative; word != end; previous = tw_kind_of(word++)) {
        unsigned kind = tw_kind_of(word), has_number = after != start;
        uint32_t value = word->parts;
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
            if ((kind != TW_ONES && kind != TW_DIGITS) || value > 9 || word->last_part ||
                decimals == TW_MAX_DECIMALS) {
                break;
            }
            size = tw_times_plus(size, 10, value);
            decimals++;
        } else if (kind == TW_DIGITS && !has_number) {
            size = value, room = 0;
            decimals = word->last_part & 255;
            number->is_negative |= word->last_part >> 8;
        } else if (kind - TW_ONES < 3 && value < room && (value || !has_number)) {
            size = tw_times_plus(size, 1, value);
            room = kind == TW_ONES ? 0 : kind == TW_TENS ? 10 : 100;
        } else if (kind == TW_FRACTION && !decimals) { /* three quarters, two and a half, 2 1/2 */
            size = has_number && previous != TW_AND && !word->last_part
                       ? tw_times_plus(size, value, 0)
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

TW_SHORT void tw_add_units(tw_decimal *total, tw_decimal *count, uint32_t unit) {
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

TW_SHORT int tw_duration_of(tw_decimal *total, const tw_spoken *word, const tw_spoken *end) {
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
            tw_add_units(total, &count, unit = word->parts);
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
TW_SHORT int tw_time_of(tw_decimal *time, const tw_spoken *word, const tw_spoken *end) {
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
            clock = word->parts, has_clock++;
        } else if (kind == TW_PART_OF_DAY && window == TW_DAY) {
            window = word->parts;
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
    clock += shift;
    time->size = clock - tw_divide(clock, TW_DAY) * TW_DAY;
    time->decimals = time->is_negative = 0;
    return 1;
}

/* Makes the slot a number, if it fits one. */
TW_NOINLINE void tw_give_number(tw_slot *slot, const tw_decimal *number, unsigned decimals) {
    uint32_t size = number->size;
    for (uint32_t tenth; decimals && (tenth = tw_divide(size, 10)) * 10 == size; decimals--) {
        size = tenth;
    }
    if (size != TW_TOO_LARGE && decimals <= TW_MAX_DECIMALS) {
        slot->kind = TW_VALUE_NUMBER;
        slot->name = NULL;
        slot->number = number->is_negative ? -(int32_t)size : (int32_t)size;
        slot->decimals = (uint8_t)decimals;
    }
}

TW_SHORT void tw_read_value(tw_slot *slot, const tw_type *type, const tw_spoken *word,
                            const tw_spoken *end) {
    tw_decimal number;
    if (type->reading == TW_READ_NUMBER     ? tw_number_of(&number, word, end)
        : type->reading == TW_READ_DURATION ? tw_duration_of(&number, word, end)
                                            : tw_time_of(&number, word, end)) {
        int factor = type->factor;
        if (factor != 1) {
            number.size = tw_times_plus(number.size, (uint32_t)(factor < 0 ? -factor : factor), 0);
            number.is_negative ^= factor < 0;
        }
        tw_give_number(slot, &number, (unsigned)number.decimals + type->decimals);
    }
}

/* Gives the slot the last of a name's senses that is not after the type's, if the table has it. */
TW_SHORT int tw_find_name(tw_slot *slot, const tw_type *type, uint32_t hash, const tw_region *table,
                          const char *forms) {
    uint32_t least = (type->slot * 4u + 3 - type->sense) << TW_SENSE_SHIFT;
    uint32_t about = tw_about(table, hash, least);
    if (about >> TW_SLOT_SHIFT != type->slot) {
        return 0;
    }
    slot->kind = TW_VALUE_NAME;
    slot->name = forms += about & (TW_IS_NUMBER - 1);
    tw_decimal number;
    if (about & TW_IS_NUMBER &&
        tw_read_digits(&number, (const uint8_t *)forms, tw_end_of(forms), '.')) {
        tw_give_number(slot, &number, number.decimals);
    }
    return 1;
}

/* Fills in the slot that starts at `word`. An added name comes before a listed one. */
TW_NOINLINE void tw_fill_slot(const tw_commands *tagger, const tw_spoken *word, tw_slot *slot) {
    const tw_spoken *end = word, *last = tw_words_of(tagger) + tagger->count;
    const tw_type *type = tw_types_of(tagger) + word->type - 1;
    uint32_t hash = 0;
    do {
        hash = hash * end->power + end->hash;
        slot->end = end->end;
    } while (++end != last && end->type && end->first == word->first);
    slot->start = word->start;
    slot->name = NULL;
    slot->number = slot->decimals = 0;
    slot->kind = TW_VALUE_TEXT;
    slot->type = type->slot;
    if (!(tagger->added.size && tw_find_name(slot, type, hash, &tagger->added, tagger->added.at)) &&
        !(tw_may_be_listed(tw_region_of(tagger, TW_FILTER), hash) &&
          tw_find_name(slot, type, hash, tw_region_of(tagger, TW_LISTED_NAMES),
                       tw_region_of(tagger, TW_NAME_FORMS)->at)) &&
        type->reading != TW_READ_TEXT) {
        tw_read_value(slot, type, word, end);
    }
}

#endif

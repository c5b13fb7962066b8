/* Private: the names of the model's lists and of the caller's buffer, and finding them in words. */
#ifndef TW_COMMAND_NAMES_H
#define TW_COMMAND_NAMES_H

#include "tw_reading.h"

/* Keeps a match unless its own slot has one around it. Longer matches come first. */
TW_INLINE void tw_keep_match(tw_commands *tagger, unsigned first, unsigned last, unsigned slot) {
    tw_match *match = tagger->matches, *end = match + tagger->match_count;
    unsigned is_inner = 0;
    for (; match != end; match++) {
        if (match->last >= last) {
            if (match->slot == slot) {
                return;
            }
            is_inner |= match->first != first || match->last != last;
        }
    }
    if (tagger->match_count < TW_MAX_MATCHES) {
        tagger->match_count++;
        match->first = (uint8_t)first, match->last = (uint8_t)last;
        match->slot = (uint8_t)slot, match->is_inner = (uint8_t)is_inner;
        if (!is_inner && tw_types_of(tagger)[slot].is_open) {
            for (; first <= last; first++) {
                tw_words_of(tagger)[first].shape |= TW_IN_NAME;
            }
        }
    }
}

TW_SHORT void tw_match_in(tw_commands *tagger, const tw_region *table, uint32_t hash,
                          unsigned first, unsigned last) {
    const tw_entry *entries = table->at;
    for (uint32_t index = tw_seek(table, hash, 0);
         index < table->size / sizeof *entries && entries[index].hash == hash; index++) {
        tw_keep_match(tagger, first, last, entries[index].about >> TW_SLOT_SHIFT);
    }
}

TW_SHORT void tw_match_from(tw_commands *tagger, unsigned first) {
    uint32_t hashes[TW_MAX_NAME_WORDS], hash = 0, *next = hashes, left = tagger->count - first;
    const tw_spoken *word = tw_words_of(tagger) + first;
    for (left = left < TW_MAX_NAME_WORDS ? left : TW_MAX_NAME_WORDS; left; left--, word++) {
        *next++ = hash = hash * word->power + word->hash;
    }
    while (next != hashes) {
        hash = *--next;
        if (tagger->added.size) {
            tw_match_in(tagger, &tagger->added, hash, first, first + (unsigned)(next - hashes));
        }
        if (tw_may_be_listed(tw_region_of(tagger, TW_FILTER), hash)) {
            tw_match_in(tagger, tw_region_of(tagger, TW_LISTED_NAMES), hash, first,
                        first + (unsigned)(next - hashes));
        }
    }
}

TW_INLINE void tw_match_names(tw_commands *tagger) {
    tagger->match_count = 0;
    for (unsigned first = 0; first != tagger->count; first++) {
        tw_match_from(tagger, first);
    }
}

static inline const uint8_t *tw_end_of(const char *text) {
    const volatile char *end = text; /* volatile: no strlen */
    while (*end) {
        end++;
    }
    return (const uint8_t *)text + (end - text);
}

/* Entries grow from the buffer's start, in order, and their forms from its end. */
TW_SELDOM tw_status tw_insert_name(tw_commands *tagger, unsigned slot, const char *spoken,
                                   const char *form) {
    tw_region *table = &tagger->added;
    tw_spoken name;
    const uint8_t *end = tw_end_of(spoken);
    tw_spell_word(&name, (const uint8_t *)spoken, end);
    if (slot >= tw_slot_count(tagger->settings) || !name.length ||
        (size_t)(end - (const uint8_t *)spoken) > UINT8_MAX) {
        return TW_ERR_NAME;
    }
    size_t size = (size_t)(tw_end_of(form) - (const uint8_t *)form) + 1;
    if (size + sizeof(tw_entry) > tagger->names_end - table->size) {
        return TW_ERR_FULL;
    }
    volatile char *text = (char *)table->at + (tagger->names_end -= (uint32_t)size);
    while (size--) { /* volatile: no memcpy or memmove */
        text[size] = form[size];
    }
    volatile tw_entry *entries = (tw_entry *)table->at;
    uint32_t place = tw_seek(table, name.hash, slot << TW_SLOT_SHIFT);
    if (tw_about(table, name.hash, slot << TW_SLOT_SHIFT) >> TW_SLOT_SHIFT != slot) {
        for (uint32_t index = table->size / sizeof *entries; index != place; index--) {
            entries[index].hash = entries[index - 1].hash;
            entries[index].about = entries[index - 1].about;
        }
        table->size += sizeof *entries;
    }
    entries[place].hash = name.hash;
    entries[place].about = slot << TW_SLOT_SHIFT | 3 << TW_SENSE_SHIFT | tagger->names_end;
    return TW_OK;
}

#endif

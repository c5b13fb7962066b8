/* Private: the names of the model's lists and of the caller's buffer, and finding them in words. */
#ifndef TW_COMMAND_NAMES_H
#define TW_COMMAND_NAMES_H

#include "tw_reading.h"

/* The hash of the words so far, with one more. */
TW_INLINE uint32_t tw_append(uint32_t hash, const tw_spoken *word) {
    for (unsigned left = word->length; left; left--) {
        hash *= TW_WORD_RADIX;
    }
    return hash + word->hash;
}

/* Keeps a match unless its own slot has one around it. Longer matches come first. */
TW_NOINLINE void tw_keep_match(tw_commands *tagger, unsigned first, unsigned last, unsigned slot) {
    tw_match *match = tagger->matches, *end = match + tagger->match_count;
    unsigned is_inner = 0;
    for (; match != end; match++) {
        if (match->last >= last) {
            if (match->slot == slot) {
                return;
            }
            is_inner |= match->first < first || match->last > last;
        }
    }
    if (tagger->match_count < TW_MAX_MATCHES) {
        tagger->match_count++;
        match->first = (uint8_t)first, match->last = (uint8_t)last;
        match->slot = (uint8_t)slot, match->is_inner = (uint8_t)is_inner;
        for (; first <= last && !is_inner && tagger->types[slot].is_open; first++) {
            tw_words_of(tagger)[first].shape |= TW_IN_NAME;
        }
    }
}

TW_NOINLINE void tw_match_names(tw_commands *tagger) {
    const tw_spoken *words = tw_words_of(tagger);
    tagger->match_count = 0;
    for (unsigned first = 0; first < tagger->count; first++) {
        uint32_t hashes[TW_MAX_NAME_WORDS], hash = 0;
        unsigned count = 0;
        for (; count < TW_MAX_NAME_WORDS && first + count < tagger->count; count++) {
            hashes[count] = hash = tw_append(hash, words + first + count);
        }
        while (count--) {
            for (const tw_table *table = tagger->names; table != tagger->names + 2; table++) {
                const tw_entry *entry = table->count ? tw_seek(table, hashes[count]) : NULL;
                for (; tw_is_at(table, entry, hashes[count]); entry++) {
                    tw_keep_match(tagger, first, first + count, entry->about >> TW_SLOT_SHIFT);
                }
            }
        }
    }
}

/* The canonical form of these words in the type's list, or NULL. An added name comes first, and
 * then the last of the listed senses that is not above the type's. */
TW_NOINLINE const char *tw_canonical(const tw_commands *tagger, const tw_type *type,
                                const tw_spoken *word, const tw_spoken *end, int *is_number) {
    uint32_t hash = 0;
    for (; word != end; word++) {
        hash = tw_append(hash, word);
    }
    const char *found = NULL, *forms = (const char *)tagger->names[TW_ADDED].entries;
    for (const tw_table *table = tagger->names; !found && table != tagger->names + 2; table++) {
        for (const tw_entry *entry = tw_seek(table, hash); tw_is_at(table, entry, hash); entry++) {
            if (entry->about >> TW_SLOT_SHIFT == type->slot &&
                (entry->about >> TW_SENSE_SHIFT & 3) <= type->sense) {
                found = forms + (entry->about & (TW_IS_NUMBER - 1));
                *is_number = (entry->about & TW_IS_NUMBER) != 0;
            }
        }
        forms = tw_contents(tagger->base.model, TW_NAME_FORMS);
    }
    return found;
}

static inline const uint8_t *tw_end_of(const char *text) {
    const volatile char *end = text; /* volatile: no strlen */
    while (*end) {
        end++;
    }
    return (const uint8_t *)text + (end - text);
}

/* Entries grow from the buffer's start, in order, and their forms from its end. */
TW_NOINLINE tw_status tw_insert_name(tw_commands *tagger, unsigned slot, const char *spoken,
                                const char *form) {
    tw_table *table = &tagger->names[TW_ADDED];
    tw_spoken name;
    const uint8_t *end = tw_end_of(spoken);
    tw_spell_word(&name, (const uint8_t *)spoken, end);
    if (slot >= tw_slot_count(tagger->settings) || !name.length ||
        end - (const uint8_t *)spoken > 255) {
        return TW_ERR_NAME;
    }
    size_t size = (size_t)(tw_end_of(form) - (const uint8_t *)form) + 1;
    if (size + sizeof(tw_entry) > tagger->names_end - table->count * sizeof(tw_entry)) {
        return TW_ERR_FULL;
    }
    volatile char *text = (char *)table->entries + (tagger->names_end -= (uint32_t)size);
    while (size--) { /* volatile: no memcpy or memmove */
        text[size] = form[size];
    }
    const tw_entry *place = tw_seek(table, name.hash);
    while (tw_is_at(table, place, name.hash) && place->about >> TW_SLOT_SHIFT < slot) {
        place++;
    }
    volatile tw_entry *entry = (tw_entry *)place;
    if (!tw_is_at(table, place, name.hash) || place->about >> TW_SLOT_SHIFT != slot) {
        for (entry = (tw_entry *)table->entries + table->count++; entry != place; entry--) {
            entry->hash = entry[-1].hash, entry->about = entry[-1].about;
        }
    }
    entry->hash = name.hash;
    entry->about = slot << TW_SLOT_SHIFT | tagger->names_end;
    return TW_OK;
}

#endif

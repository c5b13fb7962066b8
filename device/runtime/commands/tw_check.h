/* Private: checking every offset and index of a model with intents. */
#ifndef TW_COMMAND_CHECK_H
#define TW_COMMAND_CHECK_H

#include "../cascade/tw_check.h"
#include "tw_layout.h"

static int types_are_valid(const tw_model *model, const tw_command_settings *settings) {
    const tw_type *types = tw_contents(model, TW_TYPES);
    const tw_u16 *starts = tw_contents(model, TW_ALLOWED);
    uint32_t size = size_of(model, TW_ALLOWED);
    if (size_of(model, TW_TYPES) < settings->type_count * sizeof *types ||
        size < 2 * (settings->intent_count + 1u)) {
        return 0;
    }
    for (unsigned type = 0; type < settings->type_count; type++) {
        if (types[type].slot >= tw_slot_count(settings) || types[type].reading > TW_READ_TIME ||
            types[type].sense > 3) {
            return 0;
        }
    }
    for (unsigned intent = 0; intent < settings->intent_count; intent++) {
        uint32_t at = starts[intent], end = starts[intent + 1];
        if (end - at > settings->most_types || end > size) {
            return 0;
        }
        for (; at < end; at++) {
            if (((const uint8_t *)starts)[at] >= settings->type_count) {
                return 0;
            }
        }
    }
    return 1;
}

static int weight_is_valid(const tw_command_settings *settings, unsigned weight) {
    unsigned role = weight >> TW_ROLE_SHIFT;
    return role == TW_FOR_WHOLE ? weight >> 4 < tw_sum_count(settings)
                                : role <= TW_FOR_LATER && (weight >> 11 & 3) < TW_PARTS &&
                                      (weight >> 4 & 127) <= settings->type_count;
}

static int features_are_valid(const tw_model *model, const tw_command_settings *settings) {
    const tw_u16 *directory = tw_contents(model, TW_DIRECTORY);
    const tw_u16 *features = tw_contents(model, TW_FEATURES);
    uint32_t buckets = size_of(model, TW_DIRECTORY) / 2 - 1;
    if (!in_16_bits(buckets)) {
        return 0;
    }
    for (; buckets; buckets--, directory++) {
        uint32_t at = directory[0], end = directory[1];
        if (at > end || end > size_of(model, TW_FEATURES) / 2) {
            return 0;
        }
        while (at < end) {
            uint32_t count = features[at++] & 15, previous = 0;
            count = count || at == end ? count : features[at++];
            if (!count || count > end - at) {
                return 0;
            }
            for (; count; count--, previous = features[at++]) {
                if (features[at] < previous || !weight_is_valid(settings, features[at])) {
                    return 0;
                }
            }
        }
    }
    return 1;
}

/* Each `about` is from `least` to below `limit`, and its offset is below `text`. */
static int entries_are_valid(const tw_model *model, unsigned section, uint32_t least,
                             uint32_t limit, uint32_t text) {
    const tw_entry *entry = tw_contents(model, section);
    tw_entry previous = {0, 0};
    for (uint32_t left = size_of(model, section) / sizeof *entry; left; left--, entry++) {
        if (entry->hash < previous.hash ||
            (entry->hash == previous.hash && entry->about < previous.about) ||
            entry->about < least || entry->about >= limit ||
            (entry->about & (TW_IS_NUMBER - 1)) >= text) {
            return 0;
        }
        previous.hash = entry->hash, previous.about = entry->about;
    }
    return 1;
}

static tw_status tw_commands_check(const tw_model *model) {
    const tw_command_settings *settings = tw_contents(model, TW_SETTINGS);
    const char *forms = tw_contents(model, TW_NAME_FORMS);
    uint32_t text = size_of(model, TW_NAME_FORMS);
    return (model->flags | TW_SPEECH) == (TW_SPEECH | TW_SPANS | TW_COMMANDS) &&
                   size_of(model, TW_SETTINGS) >= sizeof *settings && settings->tag_count & 1 &&
                   tw_slot_count(settings) <= settings->type_count &&
                   settings->type_count <= TW_MAX_TYPES && settings->intent_count &&
                   settings->most_types <= settings->type_count && settings->most_words &&
                   strings_are_valid(model, TW_NAMES, settings->tag_count, 1) &&
                   strings_are_valid(model, TW_INTENTS, settings->intent_count, 0) &&
                   in_16_bits(size_of(model, TW_FILTER) / 4) && types_are_valid(model, settings) &&
                   features_are_valid(model, settings) &&
                   entries_are_valid(model, TW_NUMBER_WORDS, 1u << TW_KIND_SHIFT,
                                     (uint32_t)TW_DIGITS << TW_KIND_SHIFT, TW_IS_NUMBER) &&
                   entries_are_valid(model, TW_LISTED_NAMES, 0,
                                     tw_slot_count(settings) << TW_SLOT_SHIFT, text) &&
                   !(text && forms[text - 1])
               ? TW_OK
               : TW_ERR_MALFORMED;
}

#endif

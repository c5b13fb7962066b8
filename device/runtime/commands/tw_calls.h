/* The calls of tagwren_commands.h. tw_tagger.c includes this once, so that a build which lists the
 * runtime's .c files needs no change. */
#include "tw_utterance.h"
#include "tw_values.h"

void tw_on_command(tw_tagger *tagger, void (*on_command)(void *context)) {
    if (tw_runs_commands(tagger)) {
        ((tw_commands *)tagger)->on_command = on_command;
    }
}

int tw_intent(const tw_tagger *tagger) {
    const tw_commands *commands = (const tw_commands *)tagger;
    return tw_runs_commands(tagger) && commands->has_intent ? (int)commands->intent : TW_NO_INTENT;
}

int tw_intent_confidence(const tw_tagger *tagger) {
    return tw_runs_commands(tagger) ? ((const tw_commands *)tagger)->confidence : 0;
}

int tw_get_slot(const tw_tagger *tagger, unsigned index, tw_slot *slot) {
    if (!tw_runs_commands(tagger)) {
        return 0;
    }
    const tw_commands *commands = (const tw_commands *)tagger;
    const tw_spoken *word = tw_words_of(commands);
    for (unsigned place = 0; place != commands->count; place++, word++) {
        if (word->type && word->first == place && !index--) {
            tw_fill_slot(commands, word, slot);
            slot->confidence = tw_percent_of(word->margin);
            return 1;
        }
    }
    return 0;
}

void tw_set_threshold(tw_tagger *tagger, unsigned percent) {
    if (tw_runs_commands(tagger)) {
        ((tw_commands *)tagger)->threshold = (uint8_t)tw_lesser(percent, 101);
    }
}

static const tw_command_settings *tw_command_settings_of(const tw_model *model) {
    return tw_contents(model, TW_SETTINGS);
}

unsigned tw_model_threshold(const tw_model *model) {
    return tw_has_intents(model) ? tw_command_settings_of(model)->threshold : 0;
}

unsigned tw_intent_count(const tw_model *model) {
    return tw_has_intents(model) ? tw_command_settings_of(model)->intent_count : 0;
}

const char *tw_intent_name(const tw_model *model, int intent) {
    if ((unsigned)intent >= tw_intent_count(model)) {
        return NULL;
    }
    const tw_u16 *names = tw_contents(model, TW_INTENTS);
    return (const char *)names + names[intent];
}

const char *tw_slot_name(const tw_model *model, unsigned type) {
    return tw_has_intents(model) && type < tw_slot_count(tw_command_settings_of(model))
               ? tw_tag_name(model, type + 1) + 2
               : NULL;
}

tw_status tw_use_names(tw_tagger *tagger, void *buffer, size_t size) {
    tw_commands *commands = (tw_commands *)tagger;
    if (!tw_runs_commands(tagger)) {
        return TW_ERR_NAME;
    }
    if ((uintptr_t)buffer & 3) {
        return TW_ERR_ALIGNMENT;
    }
    commands->added.at = buffer;
    commands->added.size = 0;
    commands->names_end = size < TW_IS_NUMBER ? (uint32_t)size : TW_IS_NUMBER;
    return TW_OK;
}

tw_status tw_add_name(tw_tagger *tagger, unsigned type, const char *spoken, const char *canonical) {
    return tw_runs_commands(tagger)
               ? tw_insert_name((tw_commands *)tagger, type, spoken, canonical ? canonical : spoken)
               : TW_ERR_NAME;
}

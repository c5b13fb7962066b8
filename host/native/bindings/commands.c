/* What training and the writer of a model with intents share with the runtime: its hashes. */
#include "commands/tw_features.h"
#include "commands/tw_names.h"

/* Returns how many of the name's characters are read. */
int twh_hash_name(const char *name, size_t size, uint32_t *hash) {
    tw_spoken word;
    tw_spell_word(&word, (const uint8_t *)name, (const uint8_t *)name + size);
    *hash = word.hash;
    return word.length;
}

/* Reads an utterance of `count` tokens, each ended by `separator`, and writes the keys of its words
 * and of the edge after them, with how many each has. `places` gets each word's token. Returns the
 * number of words, which is 0 if there are too many. */
int twh_command_keys(tw_tagger *tagger, const char *text, int separator, uint32_t count, int intent,
                     uint32_t *keys, uint8_t *key_counts, uint16_t *places) {
    tw_commands *commands = (tw_commands *)tagger;
    tagger->config.on_word = NULL;
    tagger->phase = TW_BETWEEN;
    tagger->unread = commands->count = 0;
    for (uint32_t token = 0; token < count; token++) {
        size_t length = 0;
        while ((uint8_t)text[length] != separator) {
            length++;
        }
        tw_push(tagger, text, length, token);
        text += length + 1;
    }
    tw_match_names(commands);
    commands->has_intent = intent < commands->settings->intent_count;
    commands->intent = (uint8_t)intent;
    for (unsigned index = 0; index <= commands->count; index++) {
        key_counts[index] = (uint8_t)(tw_keys_of(commands, index, keys) - keys);
        keys += key_counts[index];
        places[index] = index < commands->count ? (uint16_t)tw_words_of(commands)[index].start : 0;
    }
    return commands->count;
}

uint32_t twh_unknown_word_key(void) {
    return tw_key(TW_KEY_FIXED, TW_UNKNOWN);
}

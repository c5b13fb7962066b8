/* What training and the writer of a model with intents share with the runtime: its hashes. */
#include "commands/tw_layout.h"

/* Where the keys of the utterance being read go. Each key's low four bits are its kind. */
typedef struct {
    uint32_t *next;
} key_list;

static int list_key(const tw_commands *tagger, uint32_t kind, uint32_t value);
#define TW_SEES_FEATURE list_key

#include "commands/tw_features.h"
#include "commands/tw_names.h"

static uint32_t key_with_kind(uint32_t kind, uint32_t value) {
    return (tw_key(kind, value) & ~15u) | kind;
}

static int list_key(const tw_commands *tagger, uint32_t kind, uint32_t value) {
    *((key_list *)tagger->base.config.context)->next++ = key_with_kind(kind, value);
    return 1;
}

/* Returns how many of the name's characters are read. */
int twh_hash_name(const char *name, size_t size, uint32_t *hash) {
    tw_spoken word;
    tw_spell_word(&word, (const uint8_t *)name, (const uint8_t *)name + size);
    *hash = word.hash;
    return word.length;
}

/* Reads an utterance of `count` tokens, each ended by `separator`, and writes the keys of its words
 * and of the edge after them, with how many each has. The intent's key is the edge's last. `places`
 * gets each word's token. Returns the number of words, which is 0 if there are too many. */
int twh_command_keys(tw_tagger *tagger, const char *text, int separator, uint32_t count, int intent,
                     uint32_t *keys, uint8_t *key_counts, uint16_t *places) {
    tw_commands *commands = (tw_commands *)tagger;
    key_list list = {keys};
    tagger->config.on_word = NULL;
    tagger->config.context = &list;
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
    commands->intent = (uint32_t)intent;
    for (unsigned index = 0; index <= commands->count; index++) {
        tw_add_features(commands, index);
        if (index == commands->count && commands->has_intent) {
            tw_add_key(commands, TW_KEY_INTENT, commands->intent);
        }
        key_counts[index] = (uint8_t)(list.next - keys);
        keys = list.next;
        places[index] = index < commands->count ? (uint16_t)tw_words_of(commands)[index].start : 0;
    }
    return (int)commands->count;
}

uint32_t twh_unknown_word_key(void) {
    return key_with_kind(TW_KEY_FIXED, TW_UNKNOWN);
}

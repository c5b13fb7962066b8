/* Whole commands, with a model that `train --intents` made: an intent, and slots with their values.
 *
 * Such a model holds a sentence, which is one utterance, until it ends. Then its answer stands
 * until the next token comes. With any other model there is never an intent or a slot. */
#ifndef TAGWREN_COMMANDS_H
#define TAGWREN_COMMANDS_H

#include "tagwren.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For an utterance that is below the threshold, has no word, or has more than the model holds. */
#define TW_NO_INTENT (-1)

typedef enum {
    TW_VALUE_TEXT = 0,  /* no list has it and it is no number: take bytes [start, end) */
    TW_VALUE_NAME = 1,  /* `name` is its canonical form */
    TW_VALUE_NUMBER = 2 /* number / 10^decimals: 21.5 is 215 and 1. Times are in seconds. */
} tw_value_kind;

typedef struct {
    uint32_t start, end; /* its bytes in the caller's text */
    const char *name;    /* in the model or the buffer of names; NULL for other kinds */
    int32_t number;
    uint8_t decimals;   /* 0 for every whole number */
    uint8_t kind;       /* a tw_value_kind */
    uint8_t type;       /* as tw_slot_name() numbers them */
    uint8_t confidence; /* in percent */
} tw_slot;

/* Reads all of a UTF-8 text as one utterance, and returns its intent. A text with no token gives
 * TW_NO_INTENT, and no callback. */
int tw_understand(tw_tagger *tagger, const char *text, size_t length);

/* For tw_push() and tw_text_feed(): `on_command` gets the config's context as each utterance ends,
 * after its words and spans. It may call the three functions below. */
void tw_on_command(tw_tagger *tagger, void (*on_command)(void *context));

int tw_intent(const tw_tagger *tagger);

/* The likeliest intent's chance in percent, even if that was below the threshold. */
int tw_intent_confidence(const tw_tagger *tagger);

/* Fills in the utterance's slot number `index`, counting from 0. Returns 0 if there is none. */
int tw_get_slot(const tw_tagger *tagger, unsigned index, tw_slot *slot);

/* Rejects utterances whose confidence is below `percent`. tw_start() sets the model's own. */
void tw_set_threshold(tw_tagger *tagger, unsigned percent);
unsigned tw_model_threshold(const tw_model *model);

/* 0 for a model without intents. The names are UTF-8, or NULL past the last. */
unsigned tw_intent_count(const tw_model *model);
const char *tw_intent_name(const tw_model *model, int intent);
const char *tw_slot_name(const tw_model *model, unsigned type);

/* Gives the tagger an empty buffer for tw_add_name(), on a 4-byte boundary. It replaces any earlier
 * one with its names, and must stay in place. */
tw_status tw_use_names(tw_tagger *tagger, void *buffer, size_t size);

/* Adds a name to a slot's list, between utterances. With a `canonical` form, `spoken` is a synonym
 * of it; NULL means `spoken` itself. This takes 9 bytes of the buffer and the form's length.
 * A name added again takes its new form, and more room. Only one of up to 8 words can be found.
 * Returns TW_ERR_FULL or TW_ERR_NAME, with nothing changed, if it cannot. */
tw_status tw_add_name(tw_tagger *tagger, unsigned type, const char *spoken, const char *canonical);

#ifdef __cplusplus
}
#endif

#endif

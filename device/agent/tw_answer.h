/* What a model with intents makes of an utterance. This is a file of its own, with no need of the
 * board or the store. */
#ifndef TW_ANSWER_H
#define TW_ANSWER_H

#include "tagwren.h"

/* Has `on_command` called as each utterance ends. Returns 0 if the model has no intents. */
int tw_watch_answers(tw_tagger *tagger, const tw_model *model, void (*on_command)(void *context));

/* Finds every slot's value, as firmware that acts on the command would. */
void tw_read_answer(const tw_tagger *tagger);

/* Gives `put` the intent, its confidence and the slots, as docs/protocol.md lays them out. */
void tw_put_answer(const tw_tagger *tagger, void (*put)(void *context, uint8_t byte),
                   void *context);

#endif

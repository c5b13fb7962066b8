#include "tw_answer.h"

#include "tagwren_commands.h"
#include "tw_protocol.h"

int tw_watch_answers(tw_tagger *tagger, const tw_model *model, void (*on_command)(void *context)) {
    tw_on_command(tagger, on_command);
    return tw_intent_count(model) != 0;
}

void tw_read_answer(const tw_tagger *tagger) {
    tw_slot slot;
    for (unsigned index = 0; tw_get_slot(tagger, index, &slot);) {
        index++;
    }
}

void tw_put_answer(const tw_tagger *tagger, void (*put)(void *context, uint8_t byte),
                   void *context) {
    tw_slot slot;
    put(context, (uint8_t)tw_intent(tagger));
    put(context, (uint8_t)tw_intent_confidence(tagger));
    for (unsigned index = 0; tw_get_slot(tagger, index, &slot); index++) {
        put(context, slot.kind);
        put(context, slot.confidence);
        if (slot.kind == TW_VALUE_NAME) {
            do {
                put(context, (uint8_t)*slot.name);
            } while (*slot.name++);
        } else if (slot.kind == TW_VALUE_NUMBER) {
            for (unsigned shift = 0; shift < 32; shift += 8) {
                put(context, (uint8_t)((uint32_t)slot.number >> shift));
            }
            put(context, slot.decimals);
        }
    }
    put(context, TW_END_OF_ANSWER);
}

/* The least firmware that takes a name and understands a line: what `make size` weighs. */
#include "tagwren_commands.h"

/* Not inlined, so that the slot is not on the stack while the line is read. */
__attribute__((noinline)) static int32_t sum_of_numbers(const tw_tagger *tagger) {
    tw_slot slot;
    int32_t sum = 0;
    for (unsigned index = 0; tw_get_slot(tagger, index, &slot); index++) {
        sum += slot.kind == TW_VALUE_NUMBER ? slot.number : 0;
    }
    return sum;
}

int32_t tag_text(const void *bytes, size_t size, void *workspace, const char *text, size_t length) {
    const tw_model *model;
    tw_tagger *tagger;
    if (tw_model_open(&model, bytes, size) != TW_OK ||
        tw_start(&tagger, model, NULL, workspace, tw_workspace_size(model, NULL)) != TW_OK) {
        return -1;
    }
    /* The buffer of names is the firmware's own, and is not counted. */
    tw_use_names(tagger, NULL, 0);
    tw_add_name(tagger, 0, text, NULL);
    return tw_understand(tagger, text, length) == TW_NO_INTENT ? 0 : sum_of_numbers(tagger);
}

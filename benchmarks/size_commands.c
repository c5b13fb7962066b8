/* The least firmware that takes a name and understands a line: what `make size` weighs. */
#include "tagwren_commands.h"

/* Returns the sum of the slots' numbers, so that finding them is part of the program. */
int32_t tag_text(const void *bytes, size_t size, void *workspace, const char *text, size_t length) {
    const tw_model *model;
    tw_tagger *tagger;
    tw_slot slot;
    if (tw_model_open(&model, bytes, size) != TW_OK ||
        tw_start(&tagger, model, NULL, workspace, tw_workspace_size(model, NULL)) != TW_OK) {
        return -1;
    }
    /* The buffer of names is the firmware's own, and is not counted. */
    tw_use_names(tagger, NULL, 0);
    tw_add_name(tagger, 0, text, NULL);
    int32_t sum = tw_understand(tagger, text, length);
    for (unsigned index = 0; tw_get_slot(tagger, index, &slot); index++) {
        sum += slot.kind == TW_VALUE_NUMBER ? slot.number : 0;
    }
    return sum;
}

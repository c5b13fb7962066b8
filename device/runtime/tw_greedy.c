/* Greedy decoding: the best tag that may follow the last one. The lowest tag wins a tie. */
#include "tw_state.h"

unsigned tw_decide(tw_tagger *tagger, const tw_u16 *scores) {
    const tw_model *model = tagger->model;
    unsigned best = 0;
    int top = (int16_t)scores[0];
    TW_OBSERVE(tagger, scores);
    for (unsigned tag = 1; tag < model->first_inside; tag++) {
        if ((int16_t)scores[tag] > top) {
            top = (int16_t)scores[tag];
            best = tag;
        }
    }
    if (!(tagger->oldest->marks & TW_OPENS)) {
        unsigned inside = tw_continuation(model, tagger->last_tag);
        if (inside && (int16_t)scores[inside] > top) {
            best = inside;
        }
    }
    tw_report(tagger, best);
    return best;
}

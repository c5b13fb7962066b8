/* Private: checking every offset and index of a version 2 file. */
#ifndef TW_CASCADE_CHECK_H
#define TW_CASCADE_CHECK_H

#include "tw_sections.h"

/* Sections lie in the table's order, so none can overlap another. */
static tw_status check_table(const tw_model *model) {
    const tw_section *section = (const tw_section *)(model + 1);
    uint32_t end = sizeof *model + model->section_count * sizeof *section;
    tw_status status = TW_OK;
    if (end > model->size) {
        return TW_ERR_MALFORMED;
    }
    for (unsigned left = model->section_count; left; left--, section++) {
        if (section->offset < end || section->offset & 3 || section->offset > model->size ||
            section->size > model->size - section->offset) {
            return TW_ERR_MALFORMED;
        }
        end = section->offset + section->size;
        if (section->type >= TW_KNOWN_SECTIONS) {
            status = section->flags & TW_REQUIRED ? TW_ERR_VERSION : status;
        } else if (tw_find_section(model, section->type) != section) {
            return TW_ERR_MALFORMED;
        }
    }
    return status;
}

TW_NOINLINE uint32_t size_of(const tw_model *model, unsigned type) {
    return tw_find_section(model, type)->size;
}

static int in_16_bits(uint32_t count) {
    return count - 1 < 0xFFFF;
}

static int settings_are_valid(const tw_model *model, const tw_settings *s) {
    for (unsigned plan = 0; plan < TW_PLANS; plan++) {
        /* A word model's plans run in twos. */
        unsigned first = s->plans[tw_marks_spans(model) ? plan : plan & ~1u];
        if (s->plans[plan + 1] < s->plans[plan] ||
            s->plans[plan + 1] - first > TW_PLAN_TEMPLATES / 2) {
            return 0;
        }
    }
    int decodes = tw_marks_spans(model)
                      ? s->first_inside <= s->tag_count && s->tag_count < 2 * s->first_inside &&
                            !s->filler_tag && s->beam_width && s->most_held - 1u < TW_MAX_HELD &&
                            size_of(model, TW_CONTINUING) >= s->tag_count
                      : s->first_inside == s->tag_count;
    return decodes && s->filler_tag < s->tag_count && s->reach <= TW_MAX_REACH &&
           s->guess_classes && s->guess_classes + s->word_classes <= 255 &&
           s->guess_count <= TW_GUESSES && in_16_bits(size_of(model, TW_PILOTS)) &&
           in_16_bits(size_of(model, TW_ENTRIES) / 2) &&
           in_16_bits(tw_row_count(s, size_of(model, TW_WEIGHTS))) &&
           size_of(model, TW_TEMPLATES) >= s->plans[TW_PLANS] * 2 * sizeof(tw_template) &&
           size_of(model, TW_CURVES) >= (TW_PLANS + 1) * TW_CURVE_POINTS;
}

/* With `spans`, all but the first must have room for a prefix such as B-. */
static int strings_are_valid(const tw_model *model, unsigned section, unsigned count, int spans) {
    const tw_u16 *starts = tw_contents(model, section);
    const char *text = (const char *)starts;
    uint32_t size = size_of(model, section);
    if (size <= 2 * count || text[size - 1]) {
        return 0;
    }
    for (unsigned tag = 0; tag < count; tag++) {
        uint32_t at = starts[tag];
        if (at >= size || (spans && tag && !(text[at] && text[at + 1]))) {
            return 0;
        }
    }
    return 1;
}

static int cells_are_valid(const tw_model *model, const tw_settings *settings) {
    const tw_cell *cell = tw_contents(model, TW_CELLS);
    const tw_candidate *candidate = tw_contents(model, TW_CANDIDATES);
    uint32_t candidates = size_of(model, TW_CANDIDATES) / sizeof *candidate;
    unsigned cells = 2u * (settings->guess_classes + settings->word_classes);
    if (size_of(model, TW_CELLS) < cells * sizeof *cell) {
        return 0;
    }
    for (; cells; cells--, cell++) {
        if (tw_plan_of(cell) == TW_SURE
                ? cell->guess >= settings->first_inside || cell->at >= 2 * TW_CURVE_POINTS
                : cell->guess >= settings->tag_count || tw_plan_of(cell) > TW_SURE ||
                      !tw_candidate_count(cell) ||
                      cell->at + tw_candidate_count(cell) > candidates) {
            return 0;
        }
    }
    for (; candidates; candidates--, candidate++) {
        if ((*candidate & 255) >= settings->tag_count) {
            return 0;
        }
    }
    return 1;
}

static tw_status tw_cascade_check(const tw_model *model) {
    if (!(model->flags & TW_SPANS ? TW_HAS_SPAN_CASCADE : TW_HAS_CASCADE)) {
        return TW_ERR_NO_KERNEL;
    }
    const tw_settings *settings = tw_settings_of(model);
    return model->flags <= (TW_SPEECH | TW_CONTRACTIONS | TW_SPANS) &&
                   size_of(model, TW_SETTINGS) >= sizeof *settings &&
                   settings_are_valid(model, settings) &&
                   strings_are_valid(model, TW_NAMES, settings->tag_count, tw_marks_spans(model)) &&
                   cells_are_valid(model, settings)
               ? TW_OK
               : TW_ERR_MALFORMED;
}

#endif

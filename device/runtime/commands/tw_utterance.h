/* Private. The kernel for commands: it holds an utterance's words, and answers when it ends. */
#ifndef TW_UTTERANCE_H
#define TW_UTTERANCE_H

#include "tw_names.h"
#include "tw_slots.h"

TW_NOINLINE void tw_open_table(tw_table *table, const tw_model *model, unsigned type) {
    const tw_section *section = tw_find_section(model, type);
    table->entries = (const tw_entry *)((const uint8_t *)model + section->offset);
    table->count = section->size / sizeof(tw_entry);
}

TW_NOINLINE void tw_commands_start(tw_commands *tagger) {
    const tw_model *model = tagger->base.model;
    tagger->settings = tw_contents(model, TW_SETTINGS);
    tagger->threshold = tagger->settings->threshold;
    tagger->types = tw_contents(model, TW_TYPES);
    tagger->directory = tw_contents(model, TW_DIRECTORY);
    tagger->buckets = tw_find_section(model, TW_DIRECTORY)->size / 2 - 1;
    tagger->features = tw_contents(model, TW_FEATURES);
    tw_open_table(&tagger->number_words, model, TW_NUMBER_WORDS);
    tw_open_table(&tagger->names[TW_LISTED], model, TW_LISTED_NAMES);
}

TW_NOINLINE uint8_t tw_percent_of(unsigned margin) {
    return (uint8_t)tw_divide(100 * tw_odds(0), tw_odds(0) + tw_odds(margin));
}

TW_NOINLINE void tw_tell_word(tw_tagger *base, uint32_t start, uint32_t end, unsigned tag,
                              uint8_t margin) {
    tw_word word = {start, end, (uint8_t)tag, base->phase == TW_OPENED};
    base->phase = TW_READING;
    base->word_point = margin;
    if (base->config.on_word) {
        base->config.on_word(base->config.context, &word);
    }
}

/* Reports the words held. Punctuation is inside a span only between two of its words. */
TW_NOINLINE void tw_tell_words(tw_commands *tagger) {
    tw_tagger *base = &tagger->base;
    const tw_spoken *words = tw_words_of(tagger), *word = words;
    for (unsigned index = 0; index < tagger->count; index++, word++) {
        unsigned begin = word->type ? tagger->types[word->type - 1].slot + 1u : 0;
        unsigned inside = begin && word->first != index ? begin + tw_slot_count(tagger->settings) : 0;
        for (unsigned left = word->unread; left; left--) {
            tw_tell_word(base, word->start, word->start, inside, TW_CERTAIN);
        }
        tw_tell_word(base, word->start, word->end, inside ? inside : begin, word->margin);
        if (begin && base->config.on_span &&
            (index + 1 == tagger->count || !word[1].type || word[1].first != word->first)) {
            tw_span span = {words[word->first].start, word->end,
                            tw_tag_name(base->model, begin) + 2};
            base->span_point = word->margin;
            base->config.on_span(base->config.context, &span);
        }
    }
    for (; base->unread; base->unread--) {
        tw_tell_word(base, base->span_end, base->span_end, 0, TW_CERTAIN);
    }
}

/* An utterance that is too long to hold is rejected, and its words are reported as they come. */
TW_NOINLINE void tw_give_up(tw_commands *tagger) {
    tw_tell_words(tagger);
    tagger->count = 0;
    tagger->is_too_long = 1;
}

TW_NOINLINE void tw_commands_push(tw_commands *tagger, const char *token, size_t length,
                                  uint32_t offset) {
    tw_tagger *base = &tagger->base;
    if (base->phase == TW_BETWEEN) {
        tw_forget_answer(tagger);
        base->phase = TW_OPENED;
    }
    const uint8_t *start = (const uint8_t *)token;
    const uint8_t *end = length ? start + (length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES) : start;
    tw_spoken spare, *word = tw_words_of(tagger) + tagger->count;
    word = tagger->count < tagger->settings->most_words ? word : &spare;
    tw_spell_word(word, start, end);
    base->span_end = offset + (uint32_t)length;
    if (!word->length) {
        if (++base->unread > UINT8_MAX || tagger->is_too_long) {
            tw_give_up(tagger);
        }
    } else if (word == &spare || tagger->is_too_long) {
        base->span_end = offset;
        tw_give_up(tagger);
        tw_tell_word(base, offset, offset + (uint32_t)length, 0, TW_CERTAIN);
    } else {
        word->shape |= base->unread && tagger->count ? TW_AFTER_MARK : 0;
        word->shape = base->model->flags & TW_SPEECH ? 0 : word->shape;
        tw_note_number(tagger, word, start, end);
        word->start = offset, word->end = base->span_end;
        word->unread = (uint8_t)base->unread;
        word->type = 0, word->margin = TW_CERTAIN;
        base->unread = 0;
        tagger->count++;
    }
}

TW_NOINLINE void tw_commands_end(tw_commands *tagger) {
    if (tagger->base.phase == TW_BETWEEN) {
        return;
    }
    if (tagger->count) {
        tw_match_names(tagger);
        tw_choose_intent(tagger);
    }
    if (tagger->has_intent) {
        tw_find_slots(tagger);
    }
    tw_tell_words(tagger);
    tagger->base.phase = TW_BETWEEN;
    if (tagger->on_command) {
        tagger->on_command(tagger->base.config.context);
    }
}

#endif

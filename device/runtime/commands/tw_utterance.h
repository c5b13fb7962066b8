/* Private. The kernel for commands: it holds an utterance's words, and answers when it ends. */
#ifndef TW_UTTERANCE_H
#define TW_UTTERANCE_H

#include "tw_names.h"
#include "tw_slots.h"

TW_SELDOM void tw_commands_start(tw_commands *tagger) {
    const tw_model *model = tagger->base.model;
    const tw_command_settings *settings = tagger->settings = tw_contents(model, TW_SETTINGS);
    tagger->threshold = settings->threshold;
    tagger->words = (tw_spoken *)(tagger + 1);
    tagger->columns = (tw_column *)(tw_words_of(tagger) + settings->most_words);
    tagger->sums = (tw_score *)(tagger->columns + settings->most_types + 1);
    tagger->column_of = (uint8_t *)(tagger->sums + tw_sum_count(settings));
    const tw_section *section = (const tw_section *)(model + 1);
    for (unsigned left = model->section_count; left; left--, section++) {
        unsigned index = section->type - (unsigned)TW_DIRECTORY;
        if (index < TW_KNOWN_SECTIONS - TW_DIRECTORY) {
            tagger->sections[index].at = (const uint8_t *)model + section->offset;
            tagger->sections[index].size = section->size;
        }
    }
}

TW_NOINLINE uint8_t tw_percent_of(unsigned margin) {
    return (uint8_t)tw_divide(100 * TW_EVEN_ODDS, TW_EVEN_ODDS + tw_odds(margin));
}

TW_NOINLINE void tw_tell_word(tw_tagger *base, uint32_t start, uint32_t end, unsigned tag) {
    tw_word word = {start, end, (uint8_t)tag, base->phase == TW_OPENED};
    base->phase = TW_READING;
    if (base->config.on_word) {
        base->config.on_word(base->config.context, &word);
    }
}

/* Reports tokens that are no words, at `place`. */
TW_INLINE void tw_tell_unread(tw_tagger *base, uint32_t place, unsigned tag, uint32_t count) {
    for (; count; count--) {
        base->word_point = TW_CERTAIN;
        tw_tell_word(base, place, place, tag);
    }
}

TW_SELDOM void tw_tell_span(tw_commands *tagger, const tw_spoken *word, unsigned begin) {
    tw_tagger *base = &tagger->base;
    const tw_spoken *words = tw_words_of(tagger), *next = word + 1;
    if (next == words + tagger->count || !next->type || next->first != word->first) {
        tw_span span = {words[word->first].start, word->end, tw_tag_name(base->model, begin) + 2};
        base->span_point = word->margin;
        base->config.on_span(base->config.context, &span);
    }
}

/* Reports the words held. Punctuation is inside a span only between two of its words. */
TW_SHORT void tw_tell_words(tw_commands *tagger) {
    tw_tagger *base = &tagger->base;
    const tw_spoken *word = tw_words_of(tagger);
    for (unsigned index = 0; index != tagger->count; index++, word++) {
        unsigned begin = 0, inside = 0;
        if (word->type) {
            begin = tw_types_of(tagger)[word->type - 1].slot + 1u;
            inside = word->first == index ? 0 : begin + tw_slot_count(tagger->settings);
        }
        tw_tell_unread(base, word->start, inside, word->unread);
        base->word_point = word->margin;
        tw_tell_word(base, word->start, word->end, inside ? inside : begin);
        if (base->config.on_span && begin) {
            tw_tell_span(tagger, word, begin);
        }
    }
    tw_tell_unread(base, base->span_end, 0, base->unread);
    base->unread = 0;
}

/* An utterance that is too long to hold is rejected, and its tokens are reported as they come. */
TW_SELDOM void tw_give_up(tw_commands *tagger, const tw_spoken *word) {
    tw_tagger *base = &tagger->base;
    base->span_end = word->length ? word->start : word->end;
    tw_tell_words(tagger);
    if (word->length) {
        base->word_point = TW_CERTAIN;
        tw_tell_word(base, word->start, word->end, 0);
    }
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
    /* Past the last word there are the columns, which are not in use yet. */
    tw_spoken *word = tw_words_of(tagger) + tagger->count;
    word->start = offset;
    word->end = base->span_end = offset + (uint32_t)length;
    const uint8_t *start = (const uint8_t *)(length ? token : "");
    const uint8_t *end = start + (length < TW_MAX_TOKEN_BYTES ? length : TW_MAX_TOKEN_BYTES);
    tagger->settings->is_rich ? tw_spell_with_affixes(word, start, end)
                              : tw_spell_word(word, start, end);
    if (tagger->is_too_long |
        (word->length ? (void *)word == tagger->columns : ++base->unread > UINT8_MAX)) {
        tw_give_up(tagger, word);
    } else if (word->length) {
        word->shape |= base->unread && tagger->count ? TW_AFTER_MARK : 0;
        word->shape = base->model->flags & TW_SPEECH ? 0 : word->shape;
        word->unread = (uint8_t)base->unread;
        word->type = 0, word->margin = TW_CERTAIN;
        base->unread = 0;
        tagger->count++;
        tw_note_number(tagger, word, start, end);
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

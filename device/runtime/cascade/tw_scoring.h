/* Private: a cascade's state, its lexicon, and the rows of weights that a token's features have. */
#ifndef TW_SCORING_H
#define TW_SCORING_H

#include "../tw_report.h"
#include "tw_record.h"

#define TW_RECORDS 8
#define TW_RING_BYTES (TW_RECORDS * sizeof(tw_record))

typedef struct {
    tw_tagger base;
    uint8_t newest; /* the offset of the record to fill next */
    uint8_t lead;   /* tokens to come before the first can be decided */
    uint8_t behind; /* the offset from a record to decide to the newest that it sees */
    uint8_t speech, guess_classes, word_classes;
    uint8_t held, path_count, span_margin;
    uint32_t opener;
    tw_letters_read scanned; /* the next token's, if the tokeniser has read them */
    uint32_t buckets, slots, rows;
    const uint8_t *pilots;
    const tw_u16 *entries;
    const tw_cell *cells;
    const tw_settings *settings;
    const tw_candidate *candidates;
    const tw_template *templates;
    const tw_u32 *weights;
    const int8_t *continuing;
    tw_record records[TW_RECORDS];
} tw_cascade;

/* The size above with 32-bit pointers, so that the host can tell what a board will need. */
#define TW_CASCADE_BYTES_32 252
typedef char tw_cascade_size_is_as_stated
    [sizeof(void *) != 4 || sizeof(tw_cascade) == TW_CASCADE_BYTES_32 ? 1 : -1];

TW_INLINE tw_record *tw_record_at(tw_cascade *tagger, unsigned offset) {
    return (tw_record *)((uint8_t *)tagger->records + offset % TW_RING_BYTES);
}

TW_INLINE void tw_blank_record(tw_record *record) {
    volatile tw_record *blank = record; /* volatile: no memset */
    blank->words = 0;
    blank->kinds = 0;
    blank->ending = 0;
    blank->beginning = 0;
}

TW_NOINLINE void tw_open_sentence(tw_cascade *tagger) {
    tagger->base.phase = TW_OPENED;
    tagger->base.last_tag = 255; /* so that the tag before + 1 is 0 */
    tagger->lead = tagger->settings->reach;
    for (unsigned index = 0; index < TW_RECORDS; index++) {
        tw_blank_record(tagger->records + index);
    }
}

TW_INLINE const tw_cell *tw_cell_of(const tw_cascade *tagger, uint32_t kinds) {
    return tagger->cells + 2 * (kinds & 255) - 2 + (kinds >> 16 & TW_STARTS_UPPER);
}

/* The lexicon is a perfect hash. For a key that it lacks, the number is seldom a small one. */
TW_INLINE uint32_t tw_look_up(const tw_cascade *tagger, uint32_t key) {
    uint32_t pilot = tagger->pilots[tw_scale(key, tagger->buckets)];
    uint32_t slot = tw_scale((tw_fold(key) ^ pilot) * TW_SCRAMBLE, tagger->slots);
    return (uint16_t)(tagger->entries[slot] - tw_fold(key));
}

/* The class of a word that the lexicon lacks, from its shape and the longest ending that it has. */
TW_INLINE unsigned tw_guess_class(const tw_cascade *tagger, uint32_t shape, uint32_t ending) {
    const tw_u32 *mask = tagger->settings->guess_masks;
    for (const tw_u32 *end = mask + tagger->settings->guess_count; mask != end; mask++) {
        uint32_t found = tw_look_up(tagger, tw_guess_key(shape, ending, *mask));
        if (found < tagger->guess_classes) {
            return found;
        }
    }
    return 0;
}

/* Fills the newest record from a token. Returns its cell, or NULL if the model does not read it. */
TW_INLINE const tw_cell *tw_read_record(tw_cascade *tagger, const char *token, size_t length) {
    const uint8_t *plain = (const uint8_t *)token;
    tw_spelling spelt = {0, 0, 0, 0}, any;
    if (!TW_FAST || length - 1 >= TW_MAX_TOKEN_BYTES ||
        !tw_spell_plain(&spelt, plain, length, tagger->speech, &tagger->scanned)) {
        tw_spell_any(&any, plain, tw_bytes_read(length), tagger->speech);
        if (!any.shape && tagger->speech) {
            tagger->base.unread += TW_UNREAD;
            return NULL;
        }
        spelt.hash = any.hash;
        spelt.shape = any.shape;
        spelt.ending = any.ending;
        plain = NULL;
    }
    uint32_t word = (uint16_t)tw_fold(spelt.hash), kinds = tw_look_up(tagger, spelt.hash);
    if (kinds < tagger->word_classes) {
        kinds += tagger->guess_classes + 1u;
    } else {
        word = kinds = tw_guess_class(tagger, spelt.shape, spelt.ending) + 1;
        spelt.beginning = plain ? tw_plain_beginning(plain, length, spelt.ending) : any.beginning;
    }
    const tw_cell *cell = tagger->cells + 2 * kinds - 2 + (spelt.shape & TW_STARTS_UPPER);
    if (tagger->base.phase == TW_OPENED) {
        tagger->opener = word << 16;
        spelt.shape |= TW_STARTS_SENTENCE;
    }
    tw_record *record = tw_record_at(tagger, tagger->newest);
    record->words = word | tagger->opener;
    record->ending = spelt.ending;
    record->beginning = spelt.beginning;
    record->kinds = kinds | spelt.shape << 16 | (cell->guess + 1u) << 8;
    return cell;
}

TW_INLINE uint32_t tw_word_at(const uint8_t *records, uint32_t place, unsigned offset) {
    return *(const tw_u32 *)(records + ((place + offset) & (TW_RING_BYTES - 4)));
}

/* Finds the row of each template of a plan, for the record at `offset`. Returns their end.
 * Templates come in pairs, so that one's loads and multiplies hide the other's latency. */
TW_INLINE const tw_u32 **tw_find_rows(const tw_cascade *tagger, unsigned plan, unsigned offset,
                                      const tw_u32 **rows) {
    const uint8_t *records = (const uint8_t *)tagger->records;
    const uint8_t *plans = tagger->settings->plans + plan;
    const tw_template *reader = tagger->templates + 2 * plans[0];
    const tw_template *end = tagger->templates + 2 * plans[1];
    const tw_u32 *weights = tagger->weights;
    uint32_t count = tagger->rows;
    for (; TW_FAST && reader != end; reader += 2, rows += 2) {
        TW_TOGETHER(reader, rows);
        uint32_t first = reader[0].places, second = reader[1].places;
        TW_TOGETHER(first, second);
        uint32_t a = tw_word_at(records, first >> 8, offset),
                 b = tw_word_at(records, first >> 16, offset);
        TW_TOGETHER(a, b);
        uint32_t c = tw_word_at(records, second >> 8, offset),
                 d = tw_word_at(records, second >> 16, offset);
        first = tw_feature(reader, first, a, b) * TW_GOLDEN;
        TW_TOGETHER(c, d);
        second = tw_feature(reader + 1, second, c, d) * TW_GOLDEN;
        first = tw_scale(first, count);
        TW_TOGETHER(first, second);
        TW_PREFETCH(rows[0] = weights + first);
        second = tw_scale(second, count);
        TW_TOGETHER(second, reader);
        TW_PREFETCH(rows[1] = weights + second);
    }
    for (; !TW_FAST && reader != end; reader++) {
        uint32_t places = reader->places;
        uint32_t feature = tw_feature(reader, places, tw_word_at(records, places >> 8, offset),
                                      tw_word_at(records, places >> 16, offset));
        *rows++ = weights + tw_scale(feature * TW_GOLDEN, count);
    }
    return rows;
}

/* Eight tags' weights are added at once. The odd ones are summed with no mask, and then the even
 * ones are taken out of that sum. */
#define TW_EVEN 0x0F0F0F0Fu

TW_INLINE void tw_store_sums(tw_u32 *sums, uint32_t even, uint32_t shifted) {
    sums[0] = even;
    sums[1] = shifted - (even >> 8 << 4);
}

/* Gives each of the eight tags in `word` of the rows a byte of `sums`. */
TW_INLINE void tw_sum_eight(const tw_u32 *const *rows, const tw_u32 *const *end, unsigned word,
                            tw_u32 *sums) {
    uint32_t even = 0, shifted = 0;
    for (; rows != end; rows += 2) {
        uint32_t one = rows[0][word], other = rows[1][word];
        even += (one & TW_EVEN) + (other & TW_EVEN);
        shifted += (one >> 4) + (other >> 4);
    }
    tw_store_sums(sums, even, shifted);
}

/* A confidence is kept as a place in the curves, and looked up only if it is asked for. */
TW_INLINE uint8_t tw_curve_point(unsigned curve, unsigned margin) {
    return (uint8_t)(curve * TW_CURVE_POINTS +
                     (margin < 2 * TW_CURVE_POINTS ? margin / 2 : TW_CURVE_POINTS - 1));
}

#endif

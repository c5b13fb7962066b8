/* A job is a text, held in RAM and tagged whole, so that it can be timed and repeated. */
#ifndef TW_JOB_H
#define TW_JOB_H

#include "tagwren.h"
#include "tw_board.h"
#include "tw_protocol.h"

/* The simulated board replays jobs, and reads the first six fields to do so. */
typedef struct {
    uint32_t model_crc32;
    uint8_t *text;
    uint32_t text_size;
    uint8_t *tags;
    uint32_t tag_count;
    const tw_model *raw_for; /* the model whose rules split a raw text; NULL for a text of tokens */

    const tw_board *board;
    tw_tagger *tagger;

    /* The simulated board also replays periods, for which it reads and writes these. */
    uint64_t now; /* the board's ticks, extended to 64 bits */
    uint64_t period, next_start, awake_until;
    uint64_t jobs, busy, waking;
    uint32_t dither, random, batch, cold, rest;
    uint32_t periods, overruns, wakes;

    uint64_t started, stopped;
    uint32_t batch_left, repeating;
} tw_job;

/* The number of tokens in a text, or -1 if the last one is cut short. */
int32_t tw_count_tokens(const uint8_t *text, uint32_t size);

/* Feeds the tagger a text that tw_count_tokens() has accepted. */
void tw_push_text(tw_tagger *tagger, const uint8_t *text, uint32_t size);

/* Cuts the job's text to `offset` bytes, and adds `size` more. */
tw_outcome tw_job_load(tw_job *job, uint32_t offset, const uint8_t *text, uint32_t size);

/* Takes over the board's workspace. Must precede tw_job_time() and tw_job_repeat(). */
tw_outcome tw_job_prepare(tw_job *job, const tw_model *model, int raw);

/* Runs the job once, and returns the ticks that it took. */
uint64_t tw_job_time(tw_job *job, int cold);

/* From now on, `batch` jobs start every `period` ticks plus a random part below `dither`. */
void tw_job_repeat(tw_job *job, uint64_t period, uint32_t dither, uint32_t batch, int cold,
                   uint32_t rest);

/* While a request is `expected`, for a second at most, the board idles in place of resting. */
void tw_job_expect_request(tw_job *job, int expected);

void tw_job_stop(tw_job *job);

/* The ticks from the start of the repeat until now, or until it stopped. */
uint64_t tw_job_elapsed(tw_job *job);

/* Runs the jobs that are due or else waits, in either case only until a byte arrives. Returns 1 if
 * bytes came while the UART was off. */
int tw_job_step(tw_job *job);

/* These are not inlined, since the simulated board finds them by name. */
__attribute__((noinline)) void tw_job_once(tw_job *job);
__attribute__((noinline)) uint32_t tw_job_run(tw_job *job, uint32_t count, int interruptible);
__attribute__((noinline)) void tw_job_batch_done(tw_job *job);

#endif

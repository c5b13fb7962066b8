#include "tw_job.h"

#include "tagwren_text.h"
#include "tw_answer.h"
#include "tw_format.h"
#include "tw_rest.h"

/* Well inside the timer's range, so that no wrap goes unseen. */
#define MAX_IDLE (1u << 30)
/* A wait under 100 microseconds is spent idling: a slow clock could not time it. */
#define MAX_RESTS_A_SECOND 10000

int32_t tw_count_tokens(const uint8_t *text, uint32_t size) {
    int32_t tokens = 0;
    uint32_t at = 0;
    while (at < size) {
        uint8_t length = text[at++];
        if (length != TW_END_OF_SENTENCE) {
            at += length;
            tokens++;
        }
    }
    return at == size ? tokens : -1;
}

void tw_push_text(tw_tagger *tagger, const uint8_t *text, uint32_t size) {
    for (const uint8_t *end = text + size; text < end;) {
        uint8_t length = *text++;
        if (length == TW_END_OF_SENTENCE) {
            tw_end_sentence(tagger);
        } else {
            tw_push(tagger, (const char *)text, length, 0);
            text += length;
        }
    }
}

static uint64_t now(tw_job *job) {
    job->now += (uint32_t)(job->board->ticks() - (uint32_t)job->now);
    return job->now;
}

static void keep_tag(void *context, const tw_word *word) {
    tw_job *job = context;
    job->tags[job->tag_count++] = word->tag;
}

static void read_answer(void *job) {
    tw_read_answer(((tw_job *)job)->tagger);
}

tw_outcome tw_job_load(tw_job *job, uint32_t offset, const uint8_t *text, uint32_t size) {
    if (offset > job->text_size) {
        return TW_BAD_REQUEST;
    }
    if (size > job->board->job_size - offset) {
        return TW_TOO_BIG;
    }
    for (uint32_t i = 0; i < size; i++) {
        job->text[offset + i] = text[i];
    }
    job->text_size = offset + size;
    job->tags = job->text + job->text_size;
    job->tag_count = 0;
    return TW_DONE;
}

static void feed_whole(tw_text *text, const tw_job *job) {
    tw_text_feed(text, (const char *)job->text, job->text_size);
    tw_text_finish(text);
}

static void count_token(void *count, const char *token, size_t length, uint32_t offset) {
    (void)length, (void)offset;
    *(int32_t *)count += token != NULL;
}

static int32_t count_raw_tokens(const tw_job *job) {
    int32_t tokens = 0;
    tw_text text;
    tw_text_start_tokens_for(&text, job->raw_for, count_token, &tokens);
    feed_whole(&text, job);
    return tokens;
}

tw_outcome tw_job_prepare(tw_job *job, const tw_model *model, int raw) {
    const tw_board *board = job->board;
    const tw_config config = {.on_word = keep_tag, .context = job};
    if (!model) {
        return TW_NO_MODEL;
    }
    job->raw_for = raw ? model : NULL;
    int32_t tokens = raw ? count_raw_tokens(job) : tw_count_tokens(job->text, job->text_size);
    if (tokens <= 0) {
        return TW_NO_JOB;
    }
    if ((uint32_t)tokens > board->job_size - job->text_size) {
        return TW_TOO_BIG;
    }
    job->model_crc32 = tw_model_crc32(model);
    job->tag_count = 0;
    if (tw_start(&job->tagger, model, &config, board->workspace, board->workspace_size)) {
        return TW_NO_ROOM;
    }
    if (TW_HAS_COMMANDS) {
        tw_watch_answers(job->tagger, model, read_answer);
    }
    return TW_DONE;
}

void tw_job_once(tw_job *job) {
    job->tag_count = 0;
    if (job->raw_for) {
        tw_text text;
        tw_text_start(&text, job->tagger, job->raw_for);
        feed_whole(&text, job);
    } else {
        tw_push_text(job->tagger, job->text, job->text_size);
        tw_finish(job->tagger);
    }
}

uint32_t tw_job_run(tw_job *job, uint32_t count, int interruptible) {
    uint32_t done = 0;
    for (; done < count && !(interruptible && job->board->pending()); done++) {
        tw_job_once(job);
        now(job); /* A long batch may outlast the timer's range. */
    }
    return done;
}

/* Adds the time taken to `busy`, and returns the number of jobs done. */
static uint32_t run_marked(tw_job *job, uint32_t count, int interruptible, uint64_t *busy) {
    void (*mark)(int) = job->board->mark;
    if (mark) {
        mark(1);
    }
    uint64_t start = now(job);
    uint32_t done = tw_job_run(job, count, interruptible);
    *busy += now(job) - start;
    if (mark) {
        mark(0);
    }
    return done;
}

static void empty_caches_if(const tw_job *job, int cold) {
    if (cold && job->board->empty_caches) {
        job->board->empty_caches();
    }
}

uint64_t tw_job_time(tw_job *job, int cold) {
    uint64_t ticks = 0;
    empty_caches_if(job, cold);
    run_marked(job, 1, 0, &ticks);
    return ticks;
}

void tw_job_repeat(tw_job *job, uint64_t period, uint32_t dither, uint32_t batch, int cold,
                   uint32_t rest) {
    job->period = period;
    job->dither = dither;
    job->batch = batch;
    job->cold = cold != 0;
    job->rest = rest;
    job->busy = job->jobs = job->waking = 0;
    job->periods = job->overruns = job->wakes = job->batch_left = 0;
    job->started = job->next_start = now(job);
    job->repeating = 1;
}

void tw_job_expect_request(tw_job *job, int expected) {
    job->awake_until = expected && job->repeating ? now(job) + job->board->ticks_hz : 0;
}

void tw_job_stop(tw_job *job) {
    if (job->repeating) {
        job->stopped = now(job);
        job->repeating = 0;
    }
}

uint64_t tw_job_elapsed(tw_job *job) {
    return (job->repeating ? now(job) : job->stopped) - job->started;
}

static void start_period(tw_job *job) {
    job->random = job->random * 1664525u + 1013904223u;
    job->next_start += job->period + ((uint64_t)job->random * job->dither >> 32);
    job->batch_left = job->batch;
    job->periods++;
    empty_caches_if(job, job->cold);
}

static uint32_t ticks_until(const tw_job *job, uint64_t time) {
    return time - job->now < MAX_IDLE ? (uint32_t)(time - job->now) : MAX_IDLE;
}

static int wait_for_period(tw_job *job) {
    const tw_board *board = job->board;
    uint32_t wait = ticks_until(job, job->next_start);
    if (!job->rest || wait < board->ticks_hz / MAX_RESTS_A_SECOND) {
        board->idle(wait);
        return 0;
    }
    if (job->now < job->awake_until) {
        uint32_t awake = ticks_until(job, job->awake_until);
        board->idle(awake < wait ? awake : wait);
        return 0;
    }
    uint32_t alarm = (uint32_t)job->now + wait;
    int line_woke = tw_take_rest(board, job->rest, &alarm);
    int32_t waking = (int32_t)((uint32_t)now(job) - alarm);
    /* A wake that the host caused did not start at the alarm, so its length is unknown. */
    if (job->now >= job->next_start && !line_woke && !board->pending()) {
        job->wakes++;
        job->waking += waking > 0 ? (uint32_t)waking : 0;
    }
    return line_woke;
}

/* Does nothing on a real board. The nop makes room for the simulated board's trap. */
void tw_job_batch_done(tw_job *job) {
    __asm__ volatile("nop" : : "r"(job) : "memory");
}

int tw_job_step(tw_job *job) {
    uint64_t time = now(job);
    if (!job->repeating) {
        job->board->idle(MAX_IDLE);
        return 0;
    }
    if (!job->batch_left) {
        if (time < job->next_start) {
            return wait_for_period(job);
        }
        start_period(job);
    }
    if (job->batch_left) {
        uint32_t done = run_marked(job, job->batch_left, 1, &job->busy);
        job->jobs += done;
        job->batch_left -= done;
    }
    if (!job->batch_left) {
        if (job->now > job->next_start) {
            /* Do not catch up after an overrun, as that would shorten the following periods. */
            job->overruns++;
            job->next_start = job->now;
        }
        tw_job_batch_done(job);
    }
    return 0;
}

#include "tw_agent.h"

#include "tw_answer.h"
#include "tw_format.h"
#include "tw_rest.h"

/* No job runs this file. Without this, a port's own build at -Os would not fit in 32 KB. */
#if defined(__clang__) && defined(__OPTIMIZE_SIZE__)
#define BUILT_SMALLEST
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#endif

#define KERNELS                                                                                    \
    (TW_HAS_DENSE * TW_FEATURE_DENSE | !TW_HAS_PACKED * TW_FEATURE_NO_PACKED |                     \
     TW_HAS_CASCADE * TW_FEATURE_CASCADE | TW_HAS_SPAN_CASCADE * TW_FEATURE_SPAN_CASCADE |         \
     TW_HAS_COMMANDS * TW_FEATURE_COMMANDS)

/* A request's payload: `word` holds its fixed fields, and `rest` whatever follows them. */
typedef struct {
    uint32_t word[5];
    const uint8_t *rest;
    uint32_t rest_size;
} arguments;

static const uint8_t store_outcomes[] = {
    [TW_STORE_OK] = TW_DONE,
    [TW_STORE_BAD_CALL] = TW_BAD_REQUEST,
    [TW_STORE_NO_MODEL] = TW_NO_MODEL,
    [TW_STORE_TOO_BIG] = TW_TOO_BIG,
    [TW_STORE_FLASH_FAILED] = TW_FLASH_FAILED,
    [TW_STORE_BAD_MODEL] = TW_BAD_MODEL,
    [TW_STORE_NO_ROOM] = TW_NO_ROOM,
};

static void reply_byte(tw_agent *agent, uint8_t byte) {
    if (agent->reply_size < TW_FRAME_HEAD + TW_REPLY_PAYLOAD) {
        agent->reply[agent->reply_size++] = byte;
    } else {
        agent->overflowed = 1;
    }
}

static void reply_word(tw_agent *agent, uint32_t word) {
    for (int i = 0; i < 4; i++, word >>= 8) {
        reply_byte(agent, (uint8_t)word);
    }
}

static void reply_long(tw_agent *agent, uint64_t value) {
    reply_word(agent, (uint32_t)value);
    reply_word(agent, (uint32_t)(value >> 32));
}

static void reply_name(tw_agent *agent, const char *name) {
    do {
        reply_byte(agent, (uint8_t)*name);
    } while (*name++);
}

/* The active model, from RAM if the board has some for it. NULL if there is none. */
static const tw_model *model_to_run(tw_agent *agent) {
    const tw_board *board = agent->board;
    const tw_store_slot *slot = agent->store.active;
    uint32_t size = slot->state.size;
    if (!slot->model || size > board->model_ram_size || agent->ram_failed) {
        return slot->model;
    }
    if (!agent->copy || tw_model_crc32(agent->copy) != slot->state.crc32) {
        for (uint32_t at = 0; at < (size + 3) / 4; at++) {
            board->model_ram[at] = ((const uint32_t *)slot->model)[at];
        }
        agent->ram_failed = tw_model_open(&agent->copy, board->model_ram, size) != TW_OK;
    }
    return agent->ram_failed ? slot->model : agent->copy;
}

static tw_outcome hello(tw_agent *agent, const arguments *given) {
    const tw_board *board = agent->board;
    if (!agent->boot_id) {
        /* Few boards have a source of randomness, so the first host to connect supplies it. */
        agent->boot_id = given->word[0] ? given->word[0] : 1;
    }
    if (board->greeted) {
        board->greeted();
    }
    reply_word(agent, TW_PROTOCOL_VERSION);
    reply_word(agent, agent->boot_id);
    reply_word(agent, board->request_size - TW_REQUEST_BYTES(0));
    reply_word(agent, agent->store.capacity);
    reply_word(agent, board->workspace_size);
    reply_word(agent, board->job_size);
    reply_word(agent, board->ticks_hz);
    reply_word(agent, TW_FORMAT_VERSION);
    int idles_lower = tw_offers_rest(board, TW_REST_LOWEST_STEP);
    reply_word(agent, KERNELS | TW_FEATURE_RAW_JOBS | TW_FEATURE_CONFIDENCE | board->features |
                          (idles_lower ? TW_FEATURE_LOWEST_STEP : 0));
    reply_word(agent, board->step_count);
    for (uint32_t step = 0; step < board->step_count; step++) {
        reply_word(agent, board->steps_khz[step]);
    }
    reply_name(agent, board->name);
    for (uint32_t rest = 0; rest < board->rest_count; rest++) {
        reply_name(agent, board->rests[rest].name);
    }
    reply_name(agent, "");
    return TW_DONE;
}

static void reply_slot(tw_agent *agent, const tw_store_slot *slot) {
    reply_word(agent, slot->model ? slot->state.size : 0);
    reply_word(agent, slot->model ? slot->state.crc32 : 0);
}

static tw_outcome status(tw_agent *agent, const arguments *given) {
    tw_health health = {TW_UNKNOWN, TW_UNKNOWN};
    (void)given;
    if (agent->board->health) {
        agent->board->health(&health);
    }
    reply_word(agent, agent->board->clock_khz());
    reply_slot(agent, agent->store.active);
    reply_slot(agent, agent->store.spare);
    reply_word(agent, (uint32_t)health.millicelsius);
    reply_word(agent, (uint32_t)health.throttled);
    reply_word(agent, agent->store.too_new);
    reply_word(agent, agent->ram_failed);
    return TW_DONE;
}

static tw_outcome begin(tw_agent *agent, const arguments *given) {
    tw_store_status result = tw_store_begin(&agent->store, given->word[0], given->word[1]);
    reply_word(agent, agent->store.next);
    return store_outcomes[result];
}

static tw_outcome write_model(tw_agent *agent, const arguments *given) {
    if (given->rest_size % 4) {
        return TW_BAD_REQUEST;
    }
    tw_store_status result =
        tw_store_write(&agent->store, given->word[0], given->rest, given->rest_size);
    reply_word(agent, agent->store.next);
    return store_outcomes[result];
}

static tw_outcome activate(tw_agent *agent, const arguments *given) {
    (void)given;
    return store_outcomes[tw_store_activate(&agent->store, agent->board->workspace_size)];
}

static tw_outcome rollback(tw_agent *agent, const arguments *given) {
    return store_outcomes[tw_store_rollback(&agent->store, given->word[0])];
}

static void reply_tag(void *agent, const tw_word *word) {
    reply_byte(agent, word->tag);
}

static void reply_tag_and_confidence(void *context, const tw_word *word) {
    tw_agent *agent = context;
    reply_byte(agent, word->tag);
    reply_byte(agent, (uint8_t)tw_word_confidence(agent->tagger));
}

static void reply_span_confidence(void *context, const tw_span *span) {
    tw_agent *agent = context;
    (void)span;
    reply_byte(agent, TW_END_OF_SPAN);
    reply_byte(agent, (uint8_t)tw_span_confidence(agent->tagger));
}

/* What does not fit is dropped. The host then sends the utterance again, and skips what it has. */
static void reply_answer_byte(void *context, uint8_t byte) {
    tw_agent *agent = context;
    if (agent->skip) {
        agent->skip--;
    } else if (agent->reply_size < TW_FRAME_HEAD + TW_REPLY_PAYLOAD) {
        reply_byte(agent, byte);
    }
}

static void reply_answer_word(void *context, const tw_word *word) {
    tw_agent *agent = context;
    reply_answer_byte(agent, word->tag);
    reply_answer_byte(agent, (uint8_t)tw_word_confidence(agent->tagger));
}

static void reply_answer(void *context) {
    tw_put_answer(((tw_agent *)context)->tagger, reply_answer_byte, context);
}

static tw_outcome start_text(tw_agent *agent, const tw_model *model, uint32_t flags) {
    const tw_board *board = agent->board;
    int answers = TW_HAS_COMMANDS && flags & TW_TAG_ANSWERS;
    tw_config config = {.on_word = reply_tag, .context = agent};
    if (answers) {
        config.on_word = reply_answer_word;
        agent->skip = flags >> TW_TAG_SKIP_SHIFT;
    } else if (flags & TW_TAG_CONFIDENCE) {
        config.on_word = reply_tag_and_confidence;
        config.on_span = reply_span_confidence;
    }
    agent->tagger = NULL;
    if (tw_start(&agent->tagger, model, &config, board->workspace, board->workspace_size)) {
        return TW_NO_ROOM;
    }
    if (answers && !tw_watch_answers(agent->tagger, model, reply_answer)) {
        agent->tagger = NULL;
        return TW_BAD_REQUEST;
    }
    return TW_DONE;
}

static tw_outcome tag(tw_agent *agent, const arguments *given) {
    const tw_model *model = model_to_run(agent);
    if (!model) {
        return TW_NO_MODEL;
    }
    if (given->word[0] & TW_TAG_FIRST) {
        tw_outcome outcome = start_text(agent, model, given->word[0]);
        if (outcome != TW_DONE) {
            return outcome;
        }
    }
    if (!agent->tagger || tw_count_tokens(given->rest, given->rest_size) < 0) {
        return TW_BAD_REQUEST;
    }
    tw_push_text(agent->tagger, given->rest, given->rest_size);
    if (given->word[0] & TW_TAG_LAST) {
        tw_finish(agent->tagger);
    }
    return TW_DONE;
}

static tw_outcome set_clock(tw_agent *agent, const arguments *given) {
    const tw_board *board = agent->board;
    if (given->word[0] >= board->step_count) {
        return TW_BAD_REQUEST;
    }
    if (board->set_step && board->set_step(given->word[0])) {
        return TW_CLOCK_REFUSED;
    }
    reply_word(agent, board->clock_khz());
    return TW_DONE;
}

static tw_outcome load_job(tw_agent *agent, const arguments *given) {
    return tw_job_load(&agent->job, given->word[0], given->rest, given->rest_size);
}

static tw_outcome time_job(tw_agent *agent, const arguments *given) {
    tw_outcome outcome =
        tw_job_prepare(&agent->job, model_to_run(agent), given->word[0] & TW_JOB_RAW);
    if (outcome == TW_DONE) {
        reply_long(agent, tw_job_time(&agent->job, given->word[0] & TW_JOB_COLD));
    }
    return outcome;
}

static tw_outcome job_tags(tw_agent *agent, const arguments *given) {
    const tw_job *job = &agent->job;
    uint32_t first = given->word[0];
    for (uint32_t at = first; at < job->tag_count && at - first < TW_REPLY_PAYLOAD; at++) {
        reply_byte(agent, job->tags[at]);
    }
    return TW_DONE;
}

static tw_outcome repeat(tw_agent *agent, const arguments *given) {
    const uint32_t *word = given->word;
    uint64_t period = word[0] | (uint64_t)word[1] << 32;
    uint32_t batch = word[3], rest = word[4] >> 8 & 0xFF;
    if (!tw_offers_rest(agent->board, rest) || (!batch && !(rest && period))) {
        return TW_BAD_REQUEST;
    }
    tw_outcome outcome =
        batch ? tw_job_prepare(&agent->job, model_to_run(agent), word[4] & TW_JOB_RAW) : TW_DONE;
    if (outcome == TW_DONE) {
        tw_job_repeat(&agent->job, period, word[2], batch, word[4] & TW_JOB_COLD, rest);
    }
    return outcome;
}

static tw_outcome counts(tw_agent *agent, const arguments *given) {
    tw_job *job = &agent->job;
    if (given->word[0] & 1) {
        tw_job_stop(job);
    }
    reply_long(agent, job->jobs);
    reply_long(agent, job->busy);
    reply_long(agent, tw_job_elapsed(job));
    reply_word(agent, job->periods);
    reply_word(agent, job->overruns);
    reply_word(agent, job->repeating);
    reply_word(agent, job->wakes);
    reply_long(agent, job->waking);
    return TW_DONE;
}

/* What a command ends: a repeat and a text being tagged each use the workspace and the model. */
enum { ENDS_REPEAT = 1, ENDS_TEXT = 2, ENDS_BOTH = 3 };

static const struct {
    tw_outcome (*run)(tw_agent *, const arguments *);
    uint8_t words, ends;
} commands[] = {
    [TW_HELLO] = {hello, 1, ENDS_BOTH},
    [TW_STATUS] = {status, 0, 0},
    [TW_BEGIN] = {begin, 2, ENDS_BOTH},
    [TW_WRITE] = {write_model, 1, ENDS_BOTH},
    [TW_ACTIVATE] = {activate, 0, ENDS_BOTH},
    [TW_ROLLBACK] = {rollback, 1, ENDS_BOTH},
    [TW_TAG] = {tag, 1, ENDS_REPEAT},
    [TW_SET_CLOCK] = {set_clock, 1, 0},
    [TW_LOAD_JOB] = {load_job, 1, ENDS_BOTH},
    [TW_TIME_JOB] = {time_job, 1, ENDS_BOTH},
    [TW_JOB_TAGS] = {job_tags, 1, 0},
    [TW_REPEAT] = {repeat, 5, ENDS_BOTH},
    [TW_COUNTS] = {counts, 1, 0},
};

static tw_outcome execute(tw_agent *agent, uint8_t code, const uint8_t *payload, uint32_t size) {
    arguments given;
    if (code != TW_HELLO && !agent->boot_id) {
        return TW_RESTARTED;
    }
    if (code >= sizeof commands / sizeof *commands || !commands[code].run) {
        return TW_UNKNOWN_COMMAND;
    }
    if (size < 4u * commands[code].words) {
        return TW_BAD_REQUEST;
    }
    for (unsigned i = 0; i < commands[code].words; i++, payload += 4, size -= 4) {
        given.word[i] = tw_get32(payload);
    }
    given.rest = payload;
    given.rest_size = size;
    if (commands[code].ends & ENDS_REPEAT) {
        tw_job_stop(&agent->job);
    }
    if (commands[code].ends & ENDS_TEXT) {
        agent->tagger = NULL;
    }
    agent->overflowed = 0;
    tw_outcome outcome = commands[code].run(agent, &given);
    return agent->overflowed ? TW_TOO_BIG : outcome;
}

static void answer(tw_agent *agent) {
    const uint8_t *request = agent->parser.body;
    uint8_t *reply = agent->reply;
    uint32_t size = agent->parser.size, crc32 = tw_get32(request + size);
    if (request[0] >= TW_DONE) {
        return; /* The line has echoed a reply. */
    }
    if (!agent->reply_size || crc32 != agent->request_crc32 || request[1] != reply[1] ||
        request[2] != reply[2]) {
        agent->request_crc32 = crc32;
        agent->reply_size = TW_FRAME_HEAD;
        reply[0] = execute(agent, request[0], request + TW_FRAME_HEAD, size - TW_FRAME_HEAD);
        reply[1] = request[1];
        reply[2] = request[2];
        if (reply[0] != TW_DONE) {
            agent->reply_size = TW_FRAME_HEAD;
        }
    }
    tw_frame_send(reply, agent->reply_size, agent->board->send);
}

static void ask_again(const tw_agent *agent) {
    uint8_t frame[TW_FRAME_HEAD + TW_FRAME_TAIL] = {TW_AGAIN};
    tw_frame_send(frame, TW_FRAME_HEAD, agent->board->send);
}

static int erase_converted(void *flash, uint32_t offset, uint32_t sector_size) {
    (void)sector_size;
    return ((const tw_flash *)flash)->erase(offset);
}

static int program_converted(void *flash, uint32_t offset, const uint8_t *data, uint32_t size) {
    return ((const tw_flash *)flash)->program(offset, data, size);
}

static int sync_converted(void *flash) {
    return ((const tw_flash *)flash)->sync && ((const tw_flash *)flash)->sync();
}

static const tw_store_flash *convert(tw_agent *agent, const tw_flash *flash) {
    uint32_t sector = flash->sector_size, slot = flash->slot_size;
    agent->sectors[0] = (tw_sectors){2 * slot / sector, sector};
    agent->converted = (tw_store_flash){flash->bytes,
                                        agent->sectors,
                                        TW_ADJACENT_SLOTS(sector, slot),
                                        4,
                                        (void *)flash,
                                        erase_converted,
                                        program_converted,
                                        sync_converted};
    return &agent->converted;
}

void tw_agent_start(tw_agent *agent, const tw_board *board) {
    *agent = (tw_agent){
        .board = board,
        .parser = {.body = board->request, .capacity = board->request_size},
        .job = {.board = board, .text = board->job},
        .ram_failed = board->model_ram && !board->model_ram_size,
    };
    tw_store_open(&agent->store, board->store ? board->store : convert(agent, &board->flash));
    ask_again(agent);
}

void tw_agent_step(tw_agent *agent) {
    const tw_board *board = agent->board;
    while (board->pending()) {
        tw_frame_event event = tw_frame_feed(&agent->parser, board->receive());
        tw_job_expect_request(&agent->job, event != TW_FRAME_WHOLE);
        if (event == TW_FRAME_WHOLE) {
            answer(agent);
        } else if (event == TW_FRAME_DAMAGED) {
            ask_again(agent);
        }
    }
    if (tw_job_step(&agent->job)) {
        tw_job_expect_request(&agent->job, 1);
        ask_again(agent);
    }
}

#ifdef BUILT_SMALLEST
#pragma clang attribute pop
#endif

/* The agent: answers the host's requests, the same on every board. */
#ifndef TW_AGENT_H
#define TW_AGENT_H

#include "tw_board.h"
#include "tw_frame.h"
#include "tw_job.h"

typedef struct {
    const tw_board *board;
    tw_parser parser;
    tw_store store;
    tw_store_flash converted; /* from the board's `flash`, if it has no `store` */
    tw_sectors sectors[2];
    tw_job job;
    tw_tagger *tagger; /* NULL unless a text is being tagged */
    uint32_t boot_id;  /* 0 until the first HELLO */
    uint32_t skip;     /* how many bytes of the text's answers are still to be left out */

    const tw_model *copy; /* in the board's `model_ram`, or NULL */
    uint8_t ram_failed;

    /* The last reply is kept, so that a request sent again is not carried out again. */
    uint32_t request_crc32, reply_size;
    uint8_t overflowed;
    uint8_t reply[TW_FRAME_HEAD + TW_REPLY_PAYLOAD + TW_FRAME_TAIL];
} tw_agent;

/* Finds the stored models, and tells the host that the board is up. `board` must stay in place. */
void tw_agent_start(tw_agent *agent, const tw_board *board);

/* Answers what has arrived, then runs jobs or idles until more arrives. Call it in a loop. */
void tw_agent_step(tw_agent *agent);

#endif

/* Two model slots, of which a power cut at any moment leaves at least the active one whole.
 *
 * Each slot starts with a log of checksummed records, and its last whole record is its state.
 * Nothing is ever erased or written in the active slot: one record, appended to the other slot's
 * log, makes that one active. docs/protocol.md gives the bytes. */
#ifndef TW_STORE_H
#define TW_STORE_H

#include "tagwren.h"
#include "tw_board.h"
#include "tw_protocol.h"

#define TW_STORE_VERSION 1

typedef struct {
    uint32_t generation; /* 0 during an upload; otherwise the higher slot is the active one */
    uint32_t written;    /* the bytes known to be in place */
    uint32_t size, crc32;
} tw_slot_state;

typedef struct {
    tw_slot_state state;
    const tw_model *model; /* NULL unless the slot holds a whole model, verified */
    uint32_t offset, log_used;
} tw_slot;

typedef struct {
    const tw_flash *flash;
    tw_slot slots[2];
    tw_slot *active, *spare; /* `active->model` is NULL only if both slots lack one */
    uint32_t generation;     /* the highest seen, even in a slot whose model is damaged */
    uint32_t next;           /* where the upload goes on; the log lags behind this */
    uint8_t uploading;
    uint8_t too_new; /* a log was written by a later version, and its slot counts as empty */
} tw_store;

/* Reads both slots and verifies their models. Writes nothing. */
void tw_store_open(tw_store *store, const tw_flash *flash);

uint32_t tw_store_capacity(const tw_store *store);

/* Gives up the spare slot's model for an upload, or resumes that upload. Sets `next`. */
tw_outcome tw_store_begin(tw_store *store, uint32_t size, uint32_t crc32);

/* Takes whole words, the last padded, and ignores any that are not at `next`. `next` may move
 * back, if a power cut left a word half written. */
tw_outcome tw_store_write(tw_store *store, uint32_t offset, const uint8_t *data, uint32_t size);

/* Makes the upload active, if it is the model announced and runs in `workspace_size` bytes. */
tw_outcome tw_store_activate(tw_store *store, uint32_t workspace_size);

/* Makes the stored model with this CRC active. Asking twice does no harm. */
tw_outcome tw_store_rollback(tw_store *store, uint32_t crc32);

#endif

/* Two model slots in flash. A power cut at any moment leaves the active model whole.
 *
 * Each slot has a log of checksummed records, and the last whole record is the slot's state.
 * Nothing is ever erased or written in the active slot: one record, appended to the other slot's
 * log, makes that one active. docs/protocol.md gives the bytes.
 *
 * It needs only the runtime, which verifies the models, and has no heap, libc or globals. */
#ifndef TW_STORE_H
#define TW_STORE_H

#include "tagwren.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TW_STORE_VERSION 1
#define TW_STORE_MAX_PROGRAM_SIZE 256

typedef enum {
    TW_STORE_OK,
    TW_STORE_BAD_CALL, /* out of order, or past the size given to tw_store_begin() */
    TW_STORE_NO_MODEL,
    TW_STORE_TOO_BIG,
    TW_STORE_FLASH_FAILED,
    TW_STORE_BAD_MODEL,
    TW_STORE_NO_ROOM,   /* the model needs a larger workspace */
    TW_STORE_BAD_LAYOUT /* the tw_store_flash breaks a rule below */
} tw_store_status;

/* A run of sectors of one size, which is a power of two and at least 256. */
typedef struct {
    uint32_t count, size;
} tw_sectors;

/* A slot is one sector of log, and `size` bytes of whole sectors for the model. The four parts of
 * the two slots may lie in any order, but not overlap. */
typedef struct {
    uint32_t log, model, size;
} tw_slot_layout;

/* Memory-mapped flash that erases to 0xFF. Offsets count from `bytes`. Each callback returns 0 on
 * success, and only once `bytes` shows the change. */
typedef struct {
    const uint8_t *bytes;      /* aligned to 4 */
    const tw_sectors *sectors; /* from offset 0 on, and ended by a count of 0 */
    tw_slot_layout slots[2];
    uint32_t program_size; /* the least that the flash programs at once: a power of two */
    void *context;         /* passed to the callbacks */
    int (*erase)(void *context, uint32_t offset, uint32_t sector_size);
    /* Programs erased bytes within one sector. `offset` and `size` are multiples of
     * `program_size` and of 4. `data` is not aligned. */
    int (*program)(void *context, uint32_t offset, const uint8_t *data, uint32_t size);
    int (*sync)(void *context); /* may be NULL: makes earlier changes outlast a power cut */
} tw_store_flash;

typedef struct {
    uint32_t generation; /* 0 during an upload; otherwise the higher slot is the active one */
    uint32_t written;    /* the bytes known to be in place */
    uint32_t size, crc32;
} tw_slot_state;

typedef struct {
    tw_slot_state state;
    const tw_model *model; /* NULL unless the slot holds a whole model, verified */
    const tw_slot_layout *layout;
    uint32_t log_used;
} tw_store_slot;

/* Firmware may read `active->model`, `spare->model`, `capacity` and `next`. The rest of it, and of
 * a slot, is private and may change. */
typedef struct {
    const tw_store_flash *flash;
    tw_store_slot slots[2];
    tw_store_slot *active, *spare; /* `active->model` is NULL only if both slots lack one */
    uint32_t capacity;             /* the largest model that fits both slots */
    uint32_t generation;           /* the highest seen, even in a slot whose model is damaged */
    uint32_t next;                 /* where the upload goes on; the log lags behind this */
    uint32_t unit;                 /* the program size, or 4 if that is less */
    uint8_t uploading;
    uint8_t too_new; /* a log was written by a later version, and its slot counts as empty */
    uint32_t buffer[TW_STORE_MAX_PROGRAM_SIZE / 4]; /* a partly received unit, or a record */
} tw_store;

/* Reads both slots and verifies their models. Writes nothing. `flash` must stay in place. After
 * TW_STORE_BAD_LAYOUT the store is empty, with a capacity of 0. */
tw_store_status tw_store_open(tw_store *store, const tw_store_flash *flash);

/* Gives up the spare slot's model for an upload, or resumes that upload. Sets `next`. */
tw_store_status tw_store_begin(tw_store *store, uint32_t size, uint32_t crc32);

/* Takes any number of bytes, and ignores them unless they are at `next`. Call it until `next`
 * reaches the model's size. `next` moves back if a power cut left a unit half written. The last
 * bytes may be padded to a multiple of 4. */
tw_store_status tw_store_write(tw_store *store, uint32_t offset, const uint8_t *data,
                               uint32_t size);

/* Makes the upload active, if it is the model announced and runs in `workspace_size` bytes. */
tw_store_status tw_store_activate(tw_store *store, uint32_t workspace_size);

/* Makes the stored model with this CRC active. Asking twice does no harm. */
tw_store_status tw_store_rollback(tw_store *store, uint32_t crc32);

#ifdef __cplusplus
}
#endif

#endif

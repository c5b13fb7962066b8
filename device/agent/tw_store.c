#include "tw_store.h"

#define LOG_BYTES 1024
#define RECORD_BYTES 24
#define RECORD_MAGIC 0x535754u /* "TWS", and then the version */
#define CHECKED_BYTES (RECORD_BYTES - 4)
/* An upload logs its progress this often, unless the model is small. */
#define PROGRESS_RECORDS 16
#define LEAST_PROGRESS 1024

static int is_erased(const uint8_t *bytes, uint32_t size) {
    while (size && *bytes == 0xFF) {
        bytes++, size--;
    }
    return size == 0;
}

static uint32_t same_prefix(const uint8_t *one, const uint8_t *other, uint32_t size) {
    uint32_t same = 0;
    while (same < size && one[same] == other[same]) {
        same++;
    }
    return same;
}

static int program(const tw_flash *flash, uint32_t offset, const uint8_t *data, uint32_t size) {
    return flash->program(offset, data, size) ||
           same_prefix(flash->bytes + offset, data, size) != size;
}

static uint32_t model_offset(const tw_store *store, const tw_slot *slot) {
    return slot->offset + store->flash->sector_size;
}

static uint32_t padded(uint32_t size) {
    return (size + 3) & ~3u;
}

uint32_t tw_store_capacity(const tw_store *store) {
    return store->flash->slot_size - store->flash->sector_size;
}

static const tw_model *verified_model(const tw_store *store, const tw_slot *slot) {
    const tw_model *model;
    const tw_slot_state *state = &slot->state;
    if (tw_model_open(&model, store->flash->bytes + model_offset(store, slot), state->size) ||
        tw_model_size(model) != state->size || tw_model_crc32(model) != state->crc32) {
        return NULL;
    }
    return model;
}

static void read_log(tw_store *store, tw_slot *slot) {
    for (uint32_t at = 0; at + RECORD_BYTES <= LOG_BYTES; at += RECORD_BYTES) {
        const uint8_t *record = store->flash->bytes + slot->offset + at;
        if (!is_erased(record, RECORD_BYTES)) {
            slot->log_used = at + RECORD_BYTES;
        }
        if ((tw_get32(record) & 0xFFFFFF) != RECORD_MAGIC ||
            tw_get32(record + CHECKED_BYTES) != tw_crc32(0, record, CHECKED_BYTES)) {
            continue;
        }
        tw_slot_state state = {tw_get32(record + 4), tw_get32(record + 8), tw_get32(record + 12),
                               tw_get32(record + 16)};
        int known = record[3] == TW_STORE_VERSION;
        int sound = state.size <= tw_store_capacity(store) && state.written % 4 == 0 &&
                    state.written <= padded(state.size);
        store->too_new |= !known;
        slot->state = known && sound ? state : (tw_slot_state){0};
    }
}

/* Changes the spare slot's state, in flash first. */
static tw_outcome append(tw_store *store, uint32_t generation, uint32_t written, uint32_t size,
                         uint32_t crc32) {
    const tw_flash *flash = store->flash;
    tw_slot *slot = store->spare;
    uint8_t record[RECORD_BYTES];
    tw_put32(record, RECORD_MAGIC | (uint32_t)TW_STORE_VERSION << 24);
    tw_put32(record + 4, generation);
    tw_put32(record + 8, written);
    tw_put32(record + 12, size);
    tw_put32(record + 16, crc32);
    tw_put32(record + CHECKED_BYTES, tw_crc32(0, record, CHECKED_BYTES));

    if (flash->sync && flash->sync()) {
        return TW_FLASH_FAILED;
    }
    if (slot->log_used + RECORD_BYTES > LOG_BYTES) {
        if (flash->erase(slot->offset)) {
            return TW_FLASH_FAILED;
        }
        slot->log_used = 0;
    }
    uint32_t offset = slot->offset + slot->log_used;
    slot->log_used += RECORD_BYTES;
    if (program(flash, offset, record, RECORD_BYTES) || (flash->sync && flash->sync())) {
        return TW_FLASH_FAILED;
    }
    slot->state = (tw_slot_state){generation, written, size, crc32};
    return TW_DONE;
}

static tw_outcome log_progress(tw_store *store, uint32_t next) {
    store->next = next;
    return append(store, 0, next, store->spare->state.size, store->spare->state.crc32);
}

static void swap_slots(tw_store *store) {
    tw_slot *was_active = store->active;
    store->active = store->spare;
    store->spare = was_active;
}

static tw_outcome promote(tw_store *store, const tw_model *model) {
    const tw_slot_state *state = &store->spare->state;
    tw_outcome outcome =
        append(store, ++store->generation, padded(state->size), state->size, state->crc32);
    if (outcome == TW_DONE) {
        store->spare->model = model;
        store->uploading = 0;
        swap_slots(store);
    }
    return outcome;
}

void tw_store_open(tw_store *store, const tw_flash *flash) {
    *store = (tw_store){.flash = flash, .active = &store->slots[1], .spare = &store->slots[0]};
    store->slots[1].offset = flash->slot_size;
    for (tw_slot *slot = store->slots; slot < store->slots + 2; slot++) {
        read_log(store, slot);
        if (slot->state.generation) {
            slot->model = verified_model(store, slot);
        }
        if (slot->state.generation > store->generation) {
            store->generation = slot->state.generation;
        }
    }
    if (store->spare->model && (!store->active->model ||
                                store->spare->state.generation > store->active->state.generation)) {
        swap_slots(store);
    }
}

tw_outcome tw_store_begin(tw_store *store, uint32_t size, uint32_t crc32) {
    const tw_slot_state *state = &store->spare->state;
    if (size == 0 || size > tw_store_capacity(store)) {
        return size ? TW_TOO_BIG : TW_BAD_REQUEST;
    }
    if (state->generation || state->size != size || state->crc32 != crc32) {
        store->uploading = 0;
        tw_outcome outcome = append(store, 0, 0, size, crc32);
        if (outcome != TW_DONE) {
            return outcome;
        }
        store->spare->model = NULL;
    }
    if (!store->uploading) {
        store->next = state->written;
    }
    store->uploading = 1;
    return TW_DONE;
}

/* Writes at `next`, within one sector. */
static tw_outcome write_piece(tw_store *store, const uint8_t *data, uint32_t size) {
    const tw_flash *flash = store->flash;
    uint32_t offset = model_offset(store, store->spare) + store->next;
    uint32_t into_sector = offset & (flash->sector_size - 1);
    /* Even a sector that reads as erased: an erase that was cut short may not hold. */
    if (into_sector == 0 && flash->erase(offset)) {
        return TW_FLASH_FAILED;
    }
    /* After a restart, what was written since the last record is still there. */
    uint32_t kept = same_prefix(flash->bytes + offset, data, size) & ~3u;
    if (!is_erased(flash->bytes + offset + kept, size - kept)) {
        return into_sector ? log_progress(store, store->next - into_sector) : TW_FLASH_FAILED;
    }
    if (kept < size && program(flash, offset + kept, data + kept, size - kept)) {
        return TW_FLASH_FAILED;
    }
    store->next += size;
    return TW_DONE;
}

tw_outcome tw_store_write(tw_store *store, uint32_t offset, const uint8_t *data, uint32_t size) {
    const tw_slot_state *state = &store->spare->state;
    uint32_t sector_size = store->flash->sector_size, end = padded(state->size);
    if (!store->uploading || size % 4 || offset > end || size > end - offset) {
        return TW_BAD_REQUEST;
    }
    while (size && offset == store->next) {
        uint32_t room = sector_size - (offset & (sector_size - 1));
        uint32_t piece = size < room ? size : room;
        tw_outcome outcome = write_piece(store, data, piece);
        if (outcome != TW_DONE) {
            return outcome;
        }
        offset += piece, data += piece, size -= piece;
    }
    uint32_t unlogged = store->next - state->written;
    if (unlogged >= LEAST_PROGRESS && unlogged >= end / PROGRESS_RECORDS) {
        return log_progress(store, store->next);
    }
    return TW_DONE;
}

tw_outcome tw_store_activate(tw_store *store, uint32_t workspace_size) {
    if (!store->uploading || store->next != padded(store->spare->state.size)) {
        return TW_BAD_REQUEST;
    }
    const tw_model *model = verified_model(store, store->spare);
    if (!model) {
        /* Or the next attempt would resume after the damage. */
        return log_progress(store, 0) == TW_DONE ? TW_BAD_MODEL : TW_FLASH_FAILED;
    }
    return tw_workspace_size(model, NULL) > workspace_size ? TW_NO_ROOM : promote(store, model);
}

tw_outcome tw_store_rollback(tw_store *store, uint32_t crc32) {
    if (store->active->model && store->active->state.crc32 == crc32) {
        return TW_DONE;
    }
    if (!store->spare->model || store->spare->state.crc32 != crc32) {
        return TW_NO_MODEL;
    }
    const tw_model *model = verified_model(store, store->spare);
    return model ? promote(store, model) : TW_BAD_MODEL;
}

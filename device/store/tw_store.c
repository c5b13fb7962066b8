#include "tw_store.h"

#define RECORD_MAGIC 0x535754u /* "TWS", and then the version */
#define RECORD_WORDS 6
#define CHECKED_BYTES (4 * (RECORD_WORDS - 1))
#define MAX_RECORDS 42
/* An upload logs its progress this many times, but not more often than every LEAST_PROGRESS. */
#define PROGRESS_RECORDS 16
#define LEAST_PROGRESS 1024

static uint32_t min(uint32_t one, uint32_t other) {
    return one < other ? one : other;
}

static uint32_t round_up(uint32_t size, uint32_t power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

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

/* The size of the sector that holds `offset`, or 0 past the last. `into` gets the offset in it. */
static uint32_t sector_at(const tw_store_flash *flash, uint32_t offset, uint32_t *into) {
    const tw_sectors *run = flash->sectors;
    for (; run->count && offset >= run->count * run->size; run++) {
        offset -= run->count * run->size;
    }
    *into = run->count ? offset & (run->size - 1) : offset;
    return run->count ? run->size : 0;
}

static int layout_is_valid(const tw_store_flash *flash, uint32_t unit) {
    uint32_t starts[4], ends[4], into, faults = unit & (unit - 1);
    for (const tw_sectors *run = flash->sectors; run->count; run++) {
        faults |= run->size & (run->size - 1) || run->size < TW_STORE_MAX_PROGRAM_SIZE;
    }
    for (unsigned part = 0; part < 4; part++) {
        const tw_slot_layout *slot = &flash->slots[part / 2];
        starts[part] = part % 2 ? slot->model : slot->log;
        uint32_t first_sector = sector_at(flash, starts[part], &into);
        ends[part] = starts[part] + (part % 2 ? slot->size : first_sector);
        faults |= into || ends[part] <= starts[part];
        sector_at(flash, ends[part], &into);
        faults |= into;
        for (unsigned other = 0; other < part; other++) {
            faults |= starts[part] < ends[other] && starts[other] < ends[part];
        }
    }
    return !faults && unit <= TW_STORE_MAX_PROGRAM_SIZE;
}

static int program(const tw_store_flash *flash, uint32_t offset, const uint8_t *data,
                   uint32_t size) {
    return flash->program(flash->context, offset, data, size) ||
           same_prefix(flash->bytes + offset, data, size) != size;
}

static int sync(const tw_store_flash *flash) {
    return flash->sync && flash->sync(flash->context);
}

/* Pads the buffer's first `used` bytes up to `size` with what erased flash holds. */
static const uint8_t *padded_buffer(tw_store *store, uint32_t used, uint32_t size) {
    /* Volatile, or the compiler would call a memset that bare firmware may lack. */
    for (volatile uint8_t *bytes = (uint8_t *)store->buffer; used < size; used++) {
        bytes[used] = 0xFF;
    }
    return (const uint8_t *)store->buffer;
}

static uint32_t record_size(const tw_store *store) {
    return round_up(4 * RECORD_WORDS, store->unit);
}

static uint32_t log_size(const tw_store *store, const tw_store_slot *slot) {
    uint32_t into;
    return min(sector_at(store->flash, slot->layout->log, &into), MAX_RECORDS * record_size(store));
}

static const tw_model *verified_model(const tw_store *store, const tw_store_slot *slot) {
    const tw_model *model;
    const tw_slot_state *state = &slot->state;
    if (tw_model_open(&model, store->flash->bytes + slot->layout->model, state->size) ||
        tw_model_size(model) != state->size || tw_model_crc32(model) != state->crc32) {
        return NULL;
    }
    return model;
}

static void read_log(tw_store *store, tw_store_slot *slot) {
    uint32_t step = record_size(store), end = log_size(store, slot);
    for (uint32_t at = 0; at + step <= end; at += step) {
        const uint8_t *bytes = store->flash->bytes + slot->layout->log + at;
        const uint32_t *word = (const uint32_t *)bytes;
        if (!is_erased(bytes, step)) {
            slot->log_used = at + step;
        }
        if ((word[0] & 0xFFFFFF) != RECORD_MAGIC || word[5] != tw_crc32(0, bytes, CHECKED_BYTES)) {
            continue;
        }
        tw_slot_state state = {word[1], word[2], word[3], word[4]};
        int known = word[0] >> 24 == TW_STORE_VERSION;
        int valid = state.size <= store->capacity && state.written % 4 == 0 &&
                    state.written <= round_up(state.size, 4);
        store->too_new |= !known;
        slot->state = known && valid ? state : (tw_slot_state){0};
    }
}

/* Changes the spare slot's state, in flash first. The buffer must hold no part of a model. */
static tw_store_status append(tw_store *store, uint32_t generation, uint32_t written, uint32_t size,
                              uint32_t crc32) {
    const tw_store_flash *flash = store->flash;
    tw_store_slot *slot = store->spare;
    uint32_t *word = store->buffer, step = record_size(store), log = slot->layout->log, into;
    word[0] = RECORD_MAGIC | (uint32_t)TW_STORE_VERSION << 24;
    word[1] = generation, word[2] = written, word[3] = size, word[4] = crc32;
    word[5] = tw_crc32(0, word, CHECKED_BYTES);
    if (sync(flash)) {
        return TW_STORE_FLASH_FAILED;
    }
    if (slot->log_used + step > log_size(store, slot)) {
        if (flash->erase(flash->context, log, sector_at(flash, log, &into))) {
            return TW_STORE_FLASH_FAILED;
        }
        slot->log_used = 0;
    }
    uint32_t offset = log + slot->log_used;
    slot->log_used += step;
    if (program(flash, offset, padded_buffer(store, 4 * RECORD_WORDS, step), step) || sync(flash)) {
        return TW_STORE_FLASH_FAILED;
    }
    slot->state = (tw_slot_state){generation, written, size, crc32};
    return TW_STORE_OK;
}

static tw_store_status log_progress(tw_store *store, uint32_t next) {
    store->next = next;
    return append(store, 0, next, store->spare->state.size, store->spare->state.crc32);
}

static void swap_slots(tw_store *store) {
    tw_store_slot *was_active = store->active;
    store->active = store->spare;
    store->spare = was_active;
}

static tw_store_status promote(tw_store *store, const tw_model *model) {
    const tw_slot_state *state = &store->spare->state;
    tw_store_status status =
        append(store, ++store->generation, round_up(state->size, 4), state->size, state->crc32);
    if (status == TW_STORE_OK) {
        store->spare->model = model;
        store->uploading = 0;
        swap_slots(store);
    }
    return status;
}

tw_store_status tw_store_open(tw_store *store, const tw_store_flash *flash) {
    *store = (tw_store){.flash = flash, .active = &store->slots[1], .spare = &store->slots[0]};
    store->unit = flash->program_size < 4 ? 4 : flash->program_size;
    if (!layout_is_valid(flash, store->unit)) {
        return TW_STORE_BAD_LAYOUT;
    }
    store->capacity = min(flash->slots[0].size, flash->slots[1].size);
    for (unsigned index = 0; index < 2; index++) {
        tw_store_slot *slot = &store->slots[index];
        slot->layout = &flash->slots[index];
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
    return TW_STORE_OK;
}

tw_store_status tw_store_begin(tw_store *store, uint32_t size, uint32_t crc32) {
    const tw_slot_state *state = &store->spare->state;
    if (size == 0 || size > store->capacity) {
        return size ? TW_STORE_TOO_BIG : TW_STORE_BAD_CALL;
    }
    if (state->generation || state->size != size || state->crc32 != crc32) {
        store->uploading = 0;
        tw_store_status status = append(store, 0, 0, size, crc32);
        if (status != TW_STORE_OK) {
            return status;
        }
        store->spare->model = NULL;
    }
    if (!store->uploading) {
        store->next = state->written & ~(store->unit - 1);
    }
    store->uploading = 1;
    return TW_STORE_OK;
}

/* Programs whole units at `next`, as far as the sector's end, and moves `next`. */
static tw_store_status write_units(tw_store *store, const uint8_t *data, uint32_t size) {
    const tw_store_flash *flash = store->flash;
    const tw_slot_state *state = &store->spare->state;
    uint32_t offset = store->spare->layout->model + store->next, into;
    uint32_t sector_size = sector_at(flash, offset, &into);
    size = min(size, sector_size - into);
    /* Even a sector that reads as erased: an erase that was cut short may not hold. */
    if (into == 0 && flash->erase(flash->context, offset, sector_size)) {
        return TW_STORE_FLASH_FAILED;
    }
    /* After a restart, what was written since the last record is still there. */
    uint32_t kept = same_prefix(flash->bytes + offset, data, size) & ~(store->unit - 1);
    if (!is_erased(flash->bytes + offset + kept, size - kept)) {
        return into ? log_progress(store, store->next - into) : TW_STORE_FLASH_FAILED;
    }
    if (kept < size && program(flash, offset + kept, data + kept, size - kept)) {
        return TW_STORE_FLASH_FAILED;
    }
    store->next = min(store->next + size, round_up(state->size, 4));
    uint32_t unlogged = store->next - state->written;
    int is_due = unlogged >= LEAST_PROGRESS && unlogged >= state->size / PROGRESS_RECORDS;
    return is_due && store->next < state->size ? log_progress(store, store->next) : TW_STORE_OK;
}

tw_store_status tw_store_write(tw_store *store, uint32_t offset, const uint8_t *data,
                               uint32_t size) {
    uint32_t total = store->spare->state.size, end = round_up(total, 4), unit = store->unit;
    if (!store->uploading || offset > end || size > end - offset) {
        return TW_STORE_BAD_CALL;
    }
    tw_store_status status = TW_STORE_OK;
    uint32_t start = offset;
    while (!status && offset == store->next && offset < min(start + size, total)) {
        const uint8_t *from = data + (offset - start);
        uint32_t left = start + size - offset, held = offset & (unit - 1);
        if (!held && left >= unit) {
            status = write_units(store, from, left & ~(unit - 1));
        } else {
            for (; left && held < unit; left--, store->next++) {
                ((volatile uint8_t *)store->buffer)[held++] = *from++;
            }
            if (held == unit || store->next >= total) {
                store->next -= held;
                status = write_units(store, padded_buffer(store, held, unit), unit);
            }
        }
        if (store->next <= offset) {
            break; /* It has gone back, and the caller must too. */
        }
        offset = store->next;
    }
    return status;
}

tw_store_status tw_store_activate(tw_store *store, uint32_t workspace_size) {
    if (!store->uploading || store->next < store->spare->state.size) {
        return TW_STORE_BAD_CALL;
    }
    const tw_model *model = verified_model(store, store->spare);
    if (!model) {
        /* Start again, or the next attempt would resume after the damage. */
        return log_progress(store, 0) == TW_STORE_OK ? TW_STORE_BAD_MODEL : TW_STORE_FLASH_FAILED;
    }
    return tw_workspace_size(model, NULL) > workspace_size ? TW_STORE_NO_ROOM
                                                           : promote(store, model);
}

tw_store_status tw_store_rollback(tw_store *store, uint32_t crc32) {
    if (store->active->model && store->active->state.crc32 == crc32) {
        return TW_STORE_OK;
    }
    if (!store->spare->model || store->spare->state.crc32 != crc32) {
        return TW_STORE_NO_MODEL;
    }
    const tw_model *model = verified_model(store, store->spare);
    return model ? promote(store, model) : TW_STORE_BAD_MODEL;
}

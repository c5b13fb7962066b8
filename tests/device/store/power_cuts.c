/* Cuts the store's power at every erase and every unit programmed, and prints the counts.
 * Usage: power_cuts LAYOUT PROGRAM_SIZE CHUNK OLDER OLD NEW [LARGE LARGER] */
#include <stdlib.h>

#include "strict_flash.h"

static model_file older, old, new, large, larger;
static tw_store store;
static uint32_t chunk;

static int holds(const tw_store_slot *slot, const model_file *model) {
    return is_model(slot->model, model);
}

static void upload(const model_file *model) {
    uint32_t end = model->size;
    CHECK(tw_store_begin(&store, model->size, model->crc32) == TW_STORE_OK);
    while (store.next < end) {
        uint32_t size = end - store.next < chunk ? end - store.next : chunk;
        bytes_sent += size;
        CHECK(tw_store_write(&store, store.next, model->bytes + store.next, size) == TW_STORE_OK);
    }
    CHECK(tw_store_activate(&store, UINT32_MAX) == TW_STORE_OK);
}

static void roll_back_to(const model_file *model) {
    CHECK(tw_store_rollback(&store, model->crc32) == TW_STORE_OK);
}

/* What the host does to make `model` the active one. */
void install(const model_file *model) {
    if (holds(store.active, model) || holds(store.spare, model)) {
        roll_back_to(model);
    } else {
        upload(model);
    }
}

void restart(void) {
    CHECK(tw_store_open(&store, &flash) == TW_STORE_OK);
}

void check_outcome(const model_file *from, const model_file *to, int was_cut) {
    CHECK(holds(store.active, to) ? holds(store.spare, from)
                                  : was_cut && holds(store.active, from));
    CHECK(holds(store.spare, NULL) || holds(store.spare, &older) || holds(store.spare, &old) ||
          holds(store.spare, &new) || holds(store.spare, &large));
}

int main(int count, char **arguments) {
    CHECK(count == 7 || count == 9);
    make_flash(arguments[1], (uint32_t)atol(arguments[2]), &store);
    chunk = (uint32_t)atol(arguments[3]);
    older = read_model(arguments[4]);
    old = read_model(arguments[5]);
    new = read_model(arguments[6]);

    report("first upload, to flash of zeros", cut_everywhere(NULL, &older, chunk));
    report("upload to the empty slot", cut_everywhere(&older, &old, chunk));
    report("upload over the previous model", cut_everywhere(&old, &new, chunk));
    /* Enough of them to fill both logs. */
    long rollbacks = 0;
    for (int turn = 0; turn < 45; turn++) {
        rollbacks += cut_everywhere(&new, &old, chunk);
        rollbacks += cut_everywhere(&old, &new, chunk);
    }
    report("90 rollbacks", rollbacks);
    uint32_t record = flash.program_size > 24 ? flash.program_size : 24;
    uint32_t room = sector_size(store.spare->layout->log) / record;
    while (store.spare->log_used / record + 1 < (room < 42 ? room : 42)) {
        roll_back_to(&old);
        roll_back_to(&new);
    }
    report("upload that fills its log", cut_everywhere(&new, &older, chunk));
    if (count == 9) {
        large = read_model(arguments[7]);
        larger = read_model(arguments[8]);
        long around = cut_around_last_erase(&older, &large, chunk);
        around += cut_around_last_erase(&large, &larger, chunk);
        report("large uploads, into each slot's next sector", around);
    }
    return 0;
}

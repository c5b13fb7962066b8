/* Cuts the power at every erase and every word written, on a flash that aborts at a write to
 * unerased bytes. Usage: power_cuts SECTOR_SIZE OLDER OLD NEW. Prints the count of cut points. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tw_store.h"

#define SLOT_SIZE 0x8000u
#define CHUNK 252u /* so that chunks straddle sectors */
#define NEVER -1
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

typedef enum { NOT_BEGUN, HALF_DONE, NEARLY_DONE, JUST_DONE, WAYS } cut_way;

typedef struct {
    uint8_t bytes[SLOT_SIZE];
    uint32_t size, crc32;
} model_file;

typedef struct {
    uint32_t words[2 * SLOT_SIZE / 4];
} cells;

static cells chip;
static model_file older, old, new;
static tw_store store;
static long operations, cut_at = NEVER, bytes_sent;
static cut_way way;
static jmp_buf power_gone;
static uint32_t random_state = 1;

static void fail(const char *condition, int line) {
    fprintf(stderr, "line %d: not %s, at operation %ld, way %d\n", line, condition, cut_at, way);
    exit(1);
}

static uint32_t random_bits(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    return random_state ^= random_state << 5;
}

/* One operation, which moves `count` words to `value` or is cut part of the way there. */
static void change(uint32_t *word, uint32_t count, uint32_t value) {
    int cut = operations++ == cut_at;
    for (; count--; word++) {
        uint32_t reached = !cut || way == JUST_DONE ? ~0u
                           : way == NOT_BEGUN       ? 0
                           : way == HALF_DONE       ? random_bits()
                           : count % 16             ? ~0u
                                                    : random_bits() | random_bits();
        *word = (value & reached) | (*word & ~reached);
    }
    if (cut) {
        longjmp(power_gone, 1);
    }
}

static int erase(uint32_t offset);

static int program(uint32_t offset, const uint8_t *data, uint32_t size);

static tw_flash flash = {(const uint8_t *)&chip, 0, SLOT_SIZE, erase, program, NULL};

static int erase(uint32_t offset) {
    CHECK(offset % flash.sector_size == 0 && offset < sizeof chip);
    change(chip.words + offset / 4, flash.sector_size / 4, ~0u);
    return 0;
}

static int program(uint32_t offset, const uint8_t *data, uint32_t size) {
    CHECK(offset % 4 == 0 && size % 4 == 0 && offset + size <= sizeof chip);
    CHECK(offset / flash.sector_size == (offset + size - 1) / flash.sector_size);
    for (uint32_t at = 0; at < size; at += 4) {
        CHECK(chip.words[(offset + at) / 4] == ~0u);
        change(chip.words + (offset + at) / 4, 1, tw_get32(data + at));
    }
    return 0;
}

static int holds(const tw_slot *slot, const model_file *model) {
    return model ? slot->model && !memcmp(slot->model, model->bytes, model->size) : !slot->model;
}

static void upload(const model_file *model) {
    uint32_t end = (model->size + 3) & ~3u;
    CHECK(tw_store_begin(&store, model->size, model->crc32) == TW_DONE);
    while (store.next < end) {
        uint32_t size = end - store.next < CHUNK ? end - store.next : CHUNK;
        bytes_sent += size;
        CHECK(tw_store_write(&store, store.next, model->bytes + store.next, size) == TW_DONE);
    }
    CHECK(tw_store_activate(&store, UINT32_MAX) == TW_DONE);
}

static void roll_back_to(const model_file *model) {
    CHECK(tw_store_rollback(&store, model->crc32) == TW_DONE);
}

/* What the host does to make `model` the active one. */
static void install(const model_file *model) {
    if (holds(store.active, model) || holds(store.spare, model)) {
        roll_back_to(model);
    } else {
        upload(model);
    }
}

/* Returns 0 if the work ended before the cut came. Then restarts, and checks what is there. */
static int cut_while_installing(const model_file *from, const model_file *to, long operation) {
    volatile int was_cut = 1;
    operations = 0;
    cut_at = operation;
    if (!setjmp(power_gone)) {
        install(to);
        was_cut = 0;
    }
    tw_store_open(&store, &flash);
    CHECK(holds(store.active, to) ? holds(store.spare, from)
                                  : was_cut && holds(store.active, from));
    CHECK(holds(store.spare, NULL) || holds(store.spare, &older) || holds(store.spare, &old) ||
          holds(store.spare, &new));
    return was_cut;
}

/* Returns the number of operations that take the present flash from one model to the other. */
static long cut_everywhere(const model_file *from, const model_file *to) {
    static cells before;
    before = chip;
    for (long operation = 0;; operation++) {
        for (way = NOT_BEGUN; way < WAYS; way++) {
            chip = before;
            tw_store_open(&store, &flash);
            bytes_sent = 0;
            if (!cut_while_installing(from, to, operation)) {
                return operation;
            }
            if (way == NEARLY_DONE) { /* and again, while it recovers */
                cut_while_installing(from, to, random_bits() % 8);
                bytes_sent = 0;
            }
            cut_while_installing(from, to, NEVER);
            /* Resuming repeats no more than a sector, and what came after the last record. */
            CHECK(bytes_sent <= (long)(to->size + flash.sector_size + 1024 + 3 * CHUNK));
        }
    }
}

static void read_model(model_file *model, const char *path) {
    FILE *file = fopen(path, "rb");
    const tw_model *opened;
    CHECK(file);
    memset(model->bytes, 0xFF, sizeof model->bytes);
    model->size = (uint32_t)fread(model->bytes, 1, sizeof model->bytes, file);
    fclose(file);
    CHECK(tw_model_open(&opened, model->bytes, model->size) == TW_OK);
    model->crc32 = tw_model_crc32(opened);
}

static void report(const char *name, long count) {
    printf("%s\t%ld\t%ld\n", name, count, count * WAYS);
}

int main(int count, char **arguments) {
    CHECK(count == 5);
    flash.sector_size = (uint32_t)atol(arguments[1]);
    read_model(&older, arguments[2]);
    read_model(&old, arguments[3]);
    read_model(&new, arguments[4]);

    report("first upload, to flash of zeros", cut_everywhere(NULL, &older));
    report("upload to the empty slot", cut_everywhere(&older, &old));
    report("upload over the previous model", cut_everywhere(&old, &new));
    /* Enough of them to fill both logs. */
    long rollbacks = 0;
    for (int turn = 0; turn < 45; turn++) {
        rollbacks += cut_everywhere(&new, &old);
        rollbacks += cut_everywhere(&old, &new);
    }
    report("90 rollbacks", rollbacks);
    cut_at = NEVER;
    while (store.spare->log_used < 1024 - 3 * 24) {
        roll_back_to(&old);
        roll_back_to(&new);
    }
    report("upload that fills its log", cut_everywhere(&new, &older));
    return 0;
}

/* Cuts the power at every erase and every unit programmed, on a flash that aborts at a write to
 * unerased bytes or off its units. Usage: power_cuts LAYOUT PROGRAM_SIZE CHUNK OLDER OLD NEW.
 * Prints the count of cut points. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tw_store.h"

#define SLOT_SIZE 0x8000u
#define NEVER -1
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

typedef enum { NOT_BEGUN, HALF_DONE, NEARLY_DONE, JUST_DONE, WAYS } cut_way;

typedef struct {
    uint8_t bytes[SLOT_SIZE];
    uint32_t size, crc32;
} model_file;

typedef struct {
    uint8_t bytes[2 * SLOT_SIZE];
    uint32_t alignment;
} cells;

static cells chip;
static model_file older, old, new;
static tw_store store;
static long operations, cut_at = NEVER, bytes_sent;
static cut_way way;
static jmp_buf power_gone;
static uint32_t random_state = 1, chunk;

static void fail(const char *condition, int line) {
    fprintf(stderr, "line %d: not %s, at operation %ld, way %d\n", line, condition, cut_at, way);
    exit(1);
}

static uint32_t random_bits(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    return random_state ^= random_state << 5;
}

/* One operation, which moves `count` bytes to `data`, or to 0xFF, or is cut part of the way. */
static void change(uint8_t *bytes, uint32_t count, const uint8_t *data) {
    int cut = operations++ == cut_at;
    for (; count--; bytes++) {
        uint32_t reached = !cut || way == JUST_DONE ? ~0u
                           : way == NOT_BEGUN       ? 0
                           : way == HALF_DONE       ? random_bits()
                           : count % 64             ? ~0u
                                                    : random_bits() | random_bits();
        *bytes = (uint8_t)(((data ? *data++ : 0xFFu) & reached) | (*bytes & ~reached));
    }
    if (cut) {
        longjmp(power_gone, 1);
    }
}

static const struct {
    tw_sectors sectors[5];
    tw_slot_layout slots[2];
} layouts[] = {
    {{{64, 1024}}, {{0, 1024, 31 * 1024}, {32 * 1024, 33 * 1024, 31 * 1024}}},
    {{{8, 8192}}, {{0, 8192, 3 * 8192}, {4 * 8192, 5 * 8192, 3 * 8192}}},
    /* Unequal, as on an STM32F4: both logs in small sectors, and the second slot's first. */
    {{{4, 512}, {1, 2048}, {1, 256}, {2, 4096}}, {{512, 1024, 7424}, {0, 8448, 4096}}},
};
static tw_store_flash flash;

/* Checks that the bytes lie in one sector of the spare slot. Returns that sector's size. */
static uint32_t spare_sector(uint32_t offset, uint32_t size, uint32_t *start) {
    const tw_slot_layout *slot = store.spare->layout;
    *start = 0;
    for (const tw_sectors *run = flash.sectors; run->count; run++) {
        for (uint32_t sector = 0; sector < run->count; sector++, *start += run->size) {
            if (offset < *start + run->size) {
                CHECK(offset + size <= *start + run->size);
                CHECK(*start == slot->log || *start - slot->model < slot->size);
                return run->size;
            }
        }
    }
    CHECK(!"inside the flash");
    return 0;
}

static int erase(void *context, uint32_t offset, uint32_t size) {
    uint32_t start;
    CHECK(spare_sector(offset, size, &start) == size && start == offset);
    change(((cells *)context)->bytes + offset, size, NULL);
    return 0;
}

static int program(void *context, uint32_t offset, const uint8_t *data, uint32_t size) {
    uint8_t *bytes = ((cells *)context)->bytes + offset;
    uint32_t unit = flash.program_size, start;
    CHECK(size && offset % unit == 0 && size % unit == 0);
    spare_sector(offset, size, &start);
    for (uint32_t at = 0; at < size; at += unit) {
        for (uint32_t byte = at; byte < at + unit; byte++) {
            CHECK(bytes[byte] == 0xFF);
        }
        change(bytes + at, unit, data + at);
    }
    return 0;
}

static int holds(const tw_slot *slot, const model_file *model) {
    return model ? slot->model && !memcmp(slot->model, model->bytes, model->size) : !slot->model;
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

static uint32_t largest_sector(void) {
    uint32_t largest = 0;
    for (const tw_sectors *run = flash.sectors; run->count; run++) {
        largest = run->size > largest ? run->size : largest;
    }
    return largest;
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
            CHECK(bytes_sent <= (long)(to->size + largest_sector() + 1024 + 3 * chunk + 512));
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
    CHECK(count == 7);
    int layout = atoi(arguments[1]);
    flash = (tw_store_flash){.bytes = chip.bytes,
                             .sectors = layouts[layout].sectors,
                             .slots = {layouts[layout].slots[0], layouts[layout].slots[1]},
                             .program_size = (uint32_t)atol(arguments[2]),
                             .context = &chip,
                             .erase = erase,
                             .program = program};
    chunk = (uint32_t)atol(arguments[3]);
    CHECK(tw_store_open(&store, &flash) == TW_STORE_OK);
    read_model(&older, arguments[4]);
    read_model(&old, arguments[5]);
    read_model(&new, arguments[6]);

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
    uint32_t record = flash.program_size > 24 ? flash.program_size : 24, start;
    uint32_t room = spare_sector(store.spare->layout->log, 1, &start) / record;
    while (store.spare->log_used / record + 1 < (room < 42 ? room : 42)) {
        roll_back_to(&old);
        roll_back_to(&new);
    }
    report("upload that fills its log", cut_everywhere(&new, &older));
    return 0;
}

/* Opens the store on layouts that each break one rule, and prints those that it accepts. */
#include <stdio.h>

#include "tw_store.h"

static uint32_t cells[4096];
static const tw_sectors sectors[] = {{4, 1024}, {3, 4096}, {0, 0}};

static void try(const char *name, uint32_t program_size, const tw_sectors *runs,
                tw_slot_layout second) {
    tw_store store;
    const tw_store_flash flash = {.bytes = (uint8_t *)cells,
                                  .sectors = runs,
                                  .slots = {{0, 2048, 6144}, second},
                                  .program_size = program_size};
    if (tw_store_open(&store, &flash) == TW_STORE_OK) {
        printf("%s holds %u\n", name, (unsigned)store.capacity);
    } else if (tw_store_begin(&store, 100, 1) != TW_STORE_TOO_BIG ||
               tw_store_write(&store, 0, (uint8_t *)cells, 4) != TW_STORE_BAD_CALL ||
               tw_store_rollback(&store, 0) != TW_STORE_NO_MODEL) {
        printf("%s is refused, but can still be used\n", name);
    }
}

int main(void) {
    const tw_slot_layout good = {1024, 8192, 8192};
    try("valid", 8, sectors, good);
    try("odd program size", 12, sectors, good);
    try("large program size", 512, sectors, good);
    try("odd sector", 8, (tw_sectors[]){{4, 1024}, {3, 4096}, {1, 1000}, {0, 0}}, good);
    try("small sectors", 8, (tw_sectors[]){{32, 128}, {3, 4096}, {0, 0}}, good);
    try("shared log", 8, sectors, (tw_slot_layout){0, 8192, 8192});
    try("log in a model", 8, sectors, (tw_slot_layout){12288, 8192, 8192});
    try("models overlap", 8, sectors, (tw_slot_layout){1024, 4096, 8192});
    try("log off a sector", 8, sectors, (tw_slot_layout){12800, 8192, 4096});
    try("part of a sector", 8, sectors, (tw_slot_layout){1024, 8192, 5120});
    try("past the end", 8, sectors, (tw_slot_layout){1024, 8192, 12288});
    try("log past the end", 8, sectors, (tw_slot_layout){16384, 8192, 8192});
    try("no room", 8, sectors, (tw_slot_layout){1024, 8192, 0});
    return 0;
}

/* One 16-bit CFI flash chip with Intel's command set. */
#include "pxa270.h"

#define BLOCK_ERASE 0x20
#define CLEAR_STATUS 0x50
#define BLOCK_LOCKING 0x60
#define READ_STATUS 0x70
#define CONFIRM 0xD0
#define BUFFERED_PROGRAM 0xE8
#define READ_ARRAY 0xFF

#define STATUS_READY 0x80
#define STATUS_ERRORS 0x3A /* erase, program, supply, lock */

/* The smallest write buffer among these chips (J3; the P30's is twice that). */
#define BUFFER_BYTES 32u

static volatile uint16_t *chip_at(uint32_t offset) {
    return (volatile uint16_t *)(FLASH_COMMANDS + STORE_OFFSET + offset);
}

/* Waits for the chip to finish, and returns its error bits. */
static int wait_and_check(volatile uint16_t *chip) {
    uint16_t status;
    do {
        status = *chip;
    } while (!(status & STATUS_READY));
    return status & STATUS_ERRORS;
}

/* Some chips lock every block at reset. Others take most of a second to unlock, so remember. */
static void unlock(uint32_t offset) {
    static uint8_t unlocked[2 * SLOT_SIZE / FLASH_BLOCK];
    volatile uint16_t *chip = chip_at(offset);
    if (!unlocked[offset / FLASH_BLOCK]) {
        *chip = BLOCK_LOCKING;
        *chip = CONFIRM;
        *chip = READ_STATUS;
        unlocked[offset / FLASH_BLOCK] = !wait_and_check(chip);
    }
    *chip = CLEAR_STATUS;
}

/* Leaves command mode, and drops the cached copy of what has changed. */
static void finish_command(uint32_t offset) {
    volatile uint16_t *chip = chip_at(offset);
    *chip = READ_ARRAY;
    (void)*chip;
    pxa_empty_caches();
}

static int erase(void *context, uint32_t offset, uint32_t size) {
    (void)context, (void)size;
    volatile uint16_t *chip = chip_at(offset);
    unlock(offset);
    *chip = BLOCK_ERASE;
    *chip = CONFIRM;
    int error = wait_and_check(chip);
    finish_command(offset);
    return error;
}

static int program_buffer(uint32_t offset, const uint8_t *data, uint32_t size) {
    volatile uint16_t *chip = chip_at(offset);
    do {
        *chip = BUFFERED_PROGRAM;
    } while (!(*chip & STATUS_READY));
    *chip = (uint16_t)(size / 2 - 1);
    for (uint32_t i = 0; i < size / 2; i++) {
        chip[i] = (uint16_t)(data[2 * i] | data[2 * i + 1] << 8);
    }
    *chip = CONFIRM;
    return wait_and_check(chip);
}

static int program(void *context, uint32_t offset, const uint8_t *data, uint32_t size) {
    (void)context;
    int error = 0;
    unlock(offset);
    for (uint32_t done = 0; done < size && !error;) {
        uint32_t room = BUFFER_BYTES - (offset + done) % BUFFER_BYTES;
        uint32_t piece = size - done < room ? size - done : room;
        error = program_buffer(offset + done, data + done, piece);
        done += piece;
    }
    finish_command(offset);
    return error;
}

const tw_store_flash pxa_flash = {
    .bytes = (const uint8_t *)STORE_OFFSET,
    .sectors = (const tw_sectors[]){{2 * SLOT_SIZE / FLASH_BLOCK, FLASH_BLOCK}, {0, 0}},
    .slots = TW_ADJACENT_SLOTS(FLASH_BLOCK, SLOT_SIZE),
    .program_size = 2,
    .erase = erase,
    .program = program,
};

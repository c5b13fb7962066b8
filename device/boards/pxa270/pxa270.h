/* A PXA270 that boots from 16-bit flash with Intel's command set, such as the Gumstix Verdex.
 * The agent runs in the chip's own SRAM, so a board's SDRAM needs no set-up. */
#ifndef PXA270_H
#define PXA270_H

#include "tw_board.h"

/* What differs between boards. Override these with `tagwren firmware -D`. */
#ifndef MARKER_GPIO
#define MARKER_GPIO 16
#endif
#ifndef UART_RX_GPIO
#define UART_RX_GPIO 34
#define UART_RX_FUNCTION 1
#endif
#ifndef UART_TX_GPIO
#define UART_TX_GPIO 39
#define UART_TX_FUNCTION 2
#endif
#ifndef FLASH_BLOCK
#define FLASH_BLOCK 0x20000u
#endif
#ifndef SLOT_SIZE
#define SLOT_SIZE 0x400000u
#endif

#define STORE_OFFSET 0x100000u
/* The MMU maps the flash twice: cached at 0 for reading, and uncached here for commands. */
#define FLASH_COMMANDS 0x80000000u
#define FLASH_WINDOW 0x4000000u
#define SRAM 0x5C000000u
#define STEP_COUNT 6

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* The board's hook: sets the regulator, and returns 0 once the voltage has settled. The default
 * does nothing. Give your own with `tagwren firmware --source`. */
int pxa_set_core_voltage(unsigned millivolts);

extern const uint32_t pxa_steps_khz[STEP_COUNT];
uint32_t pxa_clock_khz(void);
int pxa_set_step(unsigned step);

extern const tw_store_flash pxa_flash;

/* In start.S. */
void pxa_enable_caches(const uint32_t *page_table);
void pxa_empty_caches(void);
void pxa_change_clock(uint32_t clkcfg);

#endif

/* Memory map, pins and UART. */
#include "pxa270.h"
#include "tw_agent.h"

#define CKEN REGISTER(0x41300004)
#define CKEN_FFUART (1u << 6)
#define CKEN_TIMER (1u << 9)
#define PSSR_RELEASE_PINS 0x30u

#define UART_DATA REGISTER(0x40100000) /* with LCR_DIVISOR, the divisor's low byte */
#define UART_IER REGISTER(0x40100004)  /* and its high byte */
#define UART_FCR REGISTER(0x40100008)
#define UART_LCR REGISTER(0x4010000C)
#define UART_MCR REGISTER(0x40100010)
#define UART_LSR REGISTER(0x40100014)
#define IER_UNIT_AND_RECEIVE 0x41u
#define FCR_EMPTY_FIFOS_ON 0x07u
#define LCR_8N1 0x03u
#define LCR_DIVISOR 0x80u
#define MCR_INTERRUPT 0x08u
#define LSR_RECEIVED 0x01u
#define LSR_ROOM 0x20u
#define LSR_ALL_SENT 0x40u
#define DIVISOR_115200 8u

#define GPIO_BANK(pin, base) REGISTER(0x40E00000 + (base) + ((pin) < 96 ? (pin) / 32 * 4 : 0x100))
#define GPDR(pin) GPIO_BANK(pin, 0x0C)
#define GPSR(pin) GPIO_BANK(pin, 0x18)
#define GPCR(pin) GPIO_BANK(pin, 0x24)
#define GAFR(pin) REGISTER(0x40E00054 + (pin) / 16 * 4)

#define MEGABYTE 0x100000u
#define SECTION 0xC02u /* of a megabyte, readable and writable */
#define CACHED 8u
#define WRITE_BACK 4u
#define PERIPHERALS 0x40000000u

static int pending(void) {
    return UART_LSR & LSR_RECEIVED;
}

static uint8_t receive(void) {
    return (uint8_t)UART_DATA;
}

static void send(const uint8_t *bytes, size_t size) {
    while (size--) {
        while (!(UART_LSR & LSR_ROOM)) {
        }
        UART_DATA = *bytes++;
    }
}

int pxa_line_is_quiet(void) {
    uint32_t status;
    do {
        status = UART_LSR;
    } while (!(status & LSR_ALL_SENT));
    return !(status & LSR_RECEIVED);
}

static void mark(int busy) {
    if (busy) {
        GPSR(MARKER_GPIO) = GPIO_BIT(MARKER_GPIO);
    } else {
        GPCR(MARKER_GPIO) = GPIO_BIT(MARKER_GPIO);
    }
}

static void set_up_pin(unsigned pin, uint32_t function, int output) {
    unsigned shift = pin % 16 * 2;
    GPDR(pin) = (GPDR(pin) & ~GPIO_BIT(pin)) | (output ? GPIO_BIT(pin) : 0);
    GAFR(pin) = (GAFR(pin) & ~(3u << shift)) | function << shift;
}

static void set_up_peripherals(void) {
    CKEN |= CKEN_FFUART | CKEN_TIMER;
    mark(0);
    GPSR(UART_TX_GPIO) = GPIO_BIT(UART_TX_GPIO);
    set_up_pin(MARKER_GPIO, 0, 1);
    set_up_pin(WAKE_GPIO, 0, 0);
    set_up_pin(UART_RX_GPIO, UART_RX_FUNCTION, 0);
    set_up_pin(UART_TX_GPIO, UART_TX_FUNCTION, 1);
    PSSR = PSSR_RELEASE_PINS;

    UART_LCR = LCR_DIVISOR | LCR_8N1;
    UART_DATA = DIVISOR_115200;
    UART_IER = 0;
    UART_LCR = LCR_8N1;
    UART_FCR = FCR_EMPTY_FIFOS_ON;
    UART_MCR = MCR_INTERRUPT;
    UART_IER = IER_UNIT_AND_RECEIVE;
}

static uint32_t page_table[4096] __attribute__((aligned(16384)));

static void map(uint32_t address, uint32_t physical, uint32_t size, uint32_t kind) {
    for (uint32_t at = 0; at < size; at += MEGABYTE) {
        page_table[(address + at) / MEGABYTE] = (physical + at) | SECTION | kind;
    }
}

/* The data cache works only through the MMU. */
static void set_up_mmu(void) {
    for (uint32_t entry = 0; entry < 4096; entry++) { /* The start-up code does not clear it. */
        ((volatile uint32_t *)page_table)[entry] = 0;
    }
    map(0, 0, FLASH_WINDOW, CACHED);
    map(FLASH_COMMANDS, 0, FLASH_WINDOW, 0);
    map(PERIPHERALS, PERIPHERALS, SRAM - PERIPHERALS, 0);
    map(SRAM, SRAM, MEGABYTE, CACHED | WRITE_BACK);
    map(SDRAM, SDRAM, SLOT_SIZE, CACHED); /* Written through, so there is nothing to clean. */
    map(SDRAM_UNCACHED, SDRAM, SLOT_SIZE, 0);
    pxa_enable_caches(page_table);
}

static uint8_t request[TW_REQUEST_BYTES(4 + 1024)], job[64 * 1024];
static uint32_t workspace[64 * 1024 / 4];

static tw_board board = {
    .name = "pxa270",
    .store = &pxa_flash,
    .pending = pending,
    .receive = receive,
    .send = send,
    .ticks_hz = TIMER_HZ,
    .ticks = pxa_ticks,
    .idle = pxa_idle,
    .steps_khz = pxa_steps_khz,
    .step_count = STEP_COUNT,
    .clock_khz = pxa_clock_khz,
    .set_step = pxa_set_step,
    .mark = mark,
    .empty_caches = pxa_empty_caches,
    .request = request,
    .request_size = sizeof request,
    .workspace = workspace,
    .workspace_size = sizeof workspace,
    .job = job,
    .job_size = sizeof job,
    .rests = pxa_rests,
    .rest_count = REST_COUNT,
    .model_ram = (uint32_t *)SDRAM,
};

void pxa_main(void) {
    static tw_agent agent;
    set_up_mmu();
    set_up_peripherals();
    pxa_set_up_rests();
    pxa_set_step(0);
    board.model_ram_size = pxa_set_up_memory() ? SLOT_SIZE : 0;
    tw_agent_start(&agent, &board);
    for (;;) {
        tw_agent_step(&agent);
    }
}

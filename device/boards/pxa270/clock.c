/* The six clock steps. */
#include "pxa270.h"

#define CCCR REGISTER(0x41300000)
#define CCSR REGISTER(0x4130000C)
#define CRYSTAL_KHZ 13000u

#define CLKCFG_TURBO 1u
#define CLKCFG_CHANGE 2u
#define CLKCFG_FAST_BUS 8u

const uint32_t pxa_steps_khz[STEP_COUNT] = {104000, 156000, 208000, 312000, 416000, 520000};

/* The core runs at 13 MHz x L x 2N / 2. A fast bus also clocks the memory. Half-turbo mode is
 * never used, since switching into it can hang the chip. */
static const struct {
    uint8_t l, two_n, fast_bus;
    uint16_t millivolts;
} steps[STEP_COUNT] = {{8, 2, 1, 900},   {8, 3, 1, 1000},  {16, 2, 0, 1180},
                       {16, 3, 1, 1250}, {16, 4, 1, 1350}, {16, 5, 1, 1450}};

__attribute__((weak)) int pxa_set_core_voltage(unsigned millivolts) {
    (void)millivolts;
    return 0;
}

uint32_t pxa_clock_khz(void) {
    uint32_t clkcfg, ccsr = CCSR, run_khz = CRYSTAL_KHZ * (ccsr & 0x1F);
    __asm__ volatile("mrc p14, 0, %0, c6, c0, 0" : "=r"(clkcfg));
    return clkcfg & CLKCFG_TURBO ? run_khz * (ccsr >> 7 & 7) / 2 : run_khz;
}

int pxa_set_step(unsigned step) {
    uint32_t khz = pxa_steps_khz[step], fast_bus = steps[step].fast_bus;
    int rising = khz > pxa_clock_khz();
    if (rising && pxa_set_core_voltage(steps[step].millivolts)) {
        return -1;
    }
    CCCR = fast_bus << 25 | (uint32_t)steps[step].two_n << 7 | steps[step].l;
    (void)CCCR; /* The read waits for the write to land. */
    pxa_change_clock(CLKCFG_TURBO | CLKCFG_CHANGE | (fast_bus ? CLKCFG_FAST_BUS : 0));
    /* Lower the voltage only if the clock really has come down. */
    return !rising && pxa_clock_khz() == khz ? pxa_set_core_voltage(steps[step].millivolts) : 0;
}

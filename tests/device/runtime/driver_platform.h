/* What driver.c needs of the machine: the host under ASan, or an emulated core with no libc. */
#include <stddef.h>
#include <stdint.h>

static void run(void);

#if __STDC_HOSTED__
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#define allocate malloc
#define release free
#define put putchar

static int receive(void *bytes, size_t size) {
    return fread(bytes, 1, size, stdin) == size;
}

int main(void) {
    run();
    return 0;
}
#else
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#define release(bytes) ((void)(bytes))

static const uint8_t *input, *input_end;
static uint8_t *output, *heap;

static void *allocate(size_t size) {
    return heap -= (size + 7) & ~(size_t)7;
}

static void put(int byte) {
    assert(output < heap);
    *output++ = (uint8_t)byte;
}

static int receive(void *bytes, size_t size) {
    for (uint8_t *to = bytes; size && input != input_end; size--) {
        *to++ = *input++;
    }
    return !size;
}

/* The output follows the input, and the heap grows down from `top`. Returns the output's size. */
size_t drive(uint8_t *records, size_t size, uint8_t *top) {
    input = records;
    input_end = output = records + size;
    heap = top;
    run();
    return (size_t)(output - input_end);
}
#endif

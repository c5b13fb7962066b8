/* The state of one simulated core, and the steps that timing.c and timing_execute.c share. */
#ifndef TIMING_STATE_H
#define TIMING_STATE_H

#include "timing.h"
#include "timing_cache.h"

#include <stddef.h>

enum { OPS = 1 << 14, BRANCHES = 128, MAX_REGIONS = 16, FILL_BUFFERS = 4, FLAGS = 16 };

typedef enum {
    RUNNING,
    STOP_LIMIT,
    STOP_REQUESTED,
    STOP_SLEEP,
    STOP_COPROCESSOR,
    STOP_RETURNED,
    STOP_UNALIGNED,
    STOP_THUMB,
    STOP_NOT_CODE
} timing_stop;

/* In the order of Python's Counters. */
enum {
    INSTRUCTIONS,
    CYCLES,
    ICACHE_MISSES,
    DCACHE_MISSES,
    STORE_MISSES,
    MISPREDICTIONS,
    STALL_CYCLES,
    MEMORY_CYCLES,
    COUNTERS
};

/* What Python reads and writes. */
typedef struct {
    uint64_t counters[COUNTERS];
    uint64_t limit; /* on INSTRUCTIONS */
    int (*read_register)(void *uc, int id, void *value);
    int (*stop_emulation)(void *uc);
    int register_ids[FLAGS + 1];
    uint32_t miss_penalty, return_address;
    uint32_t stop, fault_address;
} timing_shared;

typedef struct {
    const uint8_t *bytes;
    uint32_t start, size;
} region;

typedef struct {
    timing_shared shared;
    void *uc;
    timing_cpu cpu;
    uint64_t ready[2 * EARLY]; /* the cycle from which each source can be read */
    uint64_t multiplier_free, port_free, bus_free;
    uint64_t (*by_address)[COUNTERS]; /* NULL, or a row for each halfword from `profiled` on */
    uint64_t attributed[COUNTERS];
    uint32_t profiled, profiled_bytes;
    uint64_t quick_until; /* the count of instructions up to which `prepare` has nothing to do */
    const timing_op *last;
    uint32_t line_mask, fetched_line, op_shift, it_left;
    bool predicts, branch_pending;
    struct {
        uint32_t pc, history;
    } branches[BRANCHES];
    region regions[MAX_REGIONS];
    unsigned region_count;
    timing_cache icache, dcache;
    timing_op ops[OPS];
} timing;

#define COUNT(name) (t->shared.counters[name])
#define NOW COUNT(CYCLES)

static inline uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline void wait_until(timing *t, uint64_t cycle, unsigned reason) {
    if (cycle > NOW) {
        COUNT(reason) += cycle - NOW;
        NOW = cycle;
    }
}

static inline void halt(timing *t, timing_stop reason) {
    t->shared.stop = reason;
    t->quick_until = 0;
    t->shared.stop_emulation(t->uc);
}

static inline const region *region_of(const timing *t, uint32_t address) {
    for (const region *r = t->regions; r < t->regions + t->region_count; r++) {
        if (address - r->start < r->size) {
            return r;
        }
    }
    return NULL;
}

/* Memory answers one request at a time. Returns the cycle at which this one ends. */
static inline uint64_t request_memory(timing *t) {
    return t->bus_free = later(NOW, t->bus_free) + t->shared.miss_penalty;
}

/* The cycle at which the cache can deliver `address`. A device is never cached. */
static inline uint64_t read_through(timing *t, timing_cache *cache, uint32_t address,
                                    unsigned misses) {
    const cache_slot *slot = cache->enabled ? timing_cache_find(cache, address) : NULL;
    if (slot) {
        return slot->arrives;
    }
    if (!cache->enabled || !region_of(t, address)) {
        return request_memory(t);
    }
    COUNT(misses)++;
    return timing_cache_allocate(cache, address)->arrives = request_memory(t);
}

static inline void produce(timing *t, const timing_op *op, unsigned result, uint64_t start) {
    t->ready[result] = start + op->latency;
    t->ready[EARLY + result] = start + op->early_latency;
    t->ready[REG_NONE] = t->ready[EARLY + REG_NONE] = 0; /* Cheaper than a branch. */
}

/* Charges for an instruction that does more than compute or branch, and follows `last`. */
__attribute__((visibility("hidden"))) void timing_execute(timing *t, const timing_op *op,
                                                          const timing_op *last);

#endif

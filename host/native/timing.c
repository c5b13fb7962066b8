/* The pipeline: unicorn calls timing_step before each instruction, which charges for it.
 *
 * Addresses are worked out here from the registers, since a memory hook would make unicorn nine
 * times slower. */
#include "timing.h"
#include "timing_cache.h"

#include <stdlib.h>
#include <string.h>

enum { OPS = 1 << 14, BRANCHES = 128, MAX_REGIONS = 16, FILL_BUFFERS = 4, FLAGS = 16 };
enum { WEAKLY_TAKEN = 2, STRONGLY_TAKEN = 3 };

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
    uint32_t cpu, miss_penalty, return_address;
    uint32_t stop, fault_address;
} timing_shared;

typedef struct {
    const uint8_t *bytes;
    uint32_t start, size;
} region;

typedef struct {
    timing_shared shared;
    void *uc;
    uint64_t ready[2 * EARLY]; /* the cycle from which each source can be read */
    uint64_t multiplier_free, port_free, bus_free;
    uint64_t (*by_address)[COUNTERS]; /* NULL, or a row for each halfword from `profiled` on */
    uint64_t attributed[COUNTERS];
    uint32_t profiled, profiled_bytes;
    const timing_op *last;
    uint32_t fetched_line, it_left;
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

static const timing_op NO_OP = {.pc = 1, .result = REG_NONE};

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void wait_until(timing *t, uint64_t cycle, unsigned reason) {
    if (cycle > NOW) {
        COUNT(reason) += cycle - NOW;
        NOW = cycle;
    }
}

static uint32_t read_register(const timing *t, unsigned number) {
    uint64_t value = 0;
    t->shared.read_register(t->uc, t->shared.register_ids[number], &value);
    return (uint32_t)value;
}

static const region *region_of(const timing *t, uint32_t address) {
    for (const region *r = t->regions; r < t->regions + t->region_count; r++) {
        if (address - r->start < r->size) {
            return r;
        }
    }
    return NULL;
}

/* Memory answers one request at a time. Returns the cycle at which this one ends. */
static uint64_t request_memory(timing *t) {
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

static void fetch(timing *t, uint32_t pc) {
    uint32_t line = pc >> t->icache.line_shift;
    if (t->icache.slots && line != t->fetched_line) {
        t->fetched_line = t->icache.enabled ? line : UINT32_MAX;
        wait_until(t, read_through(t, &t->icache, pc, ICACHE_MISSES), MEMORY_CYCLES);
    }
}

static bool passes(const timing *t, unsigned condition) {
    /* For each condition, a bit for each value of the flags NZCV. */
    static const uint16_t truth[ALWAYS] = {0xF0F0, 0x0F0F, 0xCCCC, 0x3333, 0xFF00, 0x00FF, 0xAAAA,
                                           0x5555, 0x0C0C, 0xF3F3, 0xAA55, 0x55AA, 0x0A05, 0xF5FA};
    return condition == ALWAYS || (truth[condition] >> (read_register(t, FLAGS) >> 28) & 1);
}

static uint32_t shifted_index(const timing *t, const timing_op *op) {
    uint32_t value = read_register(t, op->index), by = op->shift;
    switch (op->shift_type) {
    case SHIFT_LSL:
        return value << by;
    case SHIFT_LSR:
        return by ? value >> by : 0;
    case SHIFT_ASR:
        return (uint32_t)((int32_t)value >> (by ? by : 31));
    default:
        return by ? value >> by | value << (32 - by)
                  : value >> 1 | (read_register(t, FLAGS) >> 29) << 31;
    }
}

static uint32_t address_of(const timing *t, const timing_op *op) {
    uint32_t pc = t->shared.cpu == CPU_XSCALE ? op->pc + 8 : (op->pc + 4) & ~3u;
    uint32_t address = op->offset + (op->base == REG_PC ? pc : read_register(t, op->base));
    if (op->index == REG_NONE) {
        return address;
    }
    return op->subtracts ? address - shifted_index(t, op) : address + shifted_index(t, op);
}

static void preload(timing *t, uint32_t address) {
    if (t->dcache.enabled && region_of(t, address)) {
        uint64_t queue = (uint64_t)(FILL_BUFFERS - 1) * t->shared.miss_penalty;
        if (t->bus_free > queue && !timing_cache_find(&t->dcache, address)) {
            wait_until(t, t->bus_free - queue, MEMORY_CYCLES);
        }
        read_through(t, &t->dcache, address, DCACHE_MISSES);
    }
}

static void access_memory(timing *t, const timing_op *op) {
    uint32_t address = address_of(t, op);
    wait_until(t, t->port_free, STALL_CYCLES);
    if (address & (op->width - 1u)) {
        NOW += op->width / 2; /* Where the core allows it at all, it takes several accesses. */
    }
    if (address & (op->alignment - 1u)) {
        t->shared.stop = STOP_UNALIGNED;
        t->shared.fault_address = address;
    }
    for (uint32_t list = op->kind == OP_STORE ? op->list : 0; list; list &= list - 1) {
        /* A register is read in its turn, after those before it. */
        uint64_t turn = op->count - timing_bit_count(list), ready = t->ready[__builtin_ctz(list)];
        wait_until(t, ready > turn ? ready - turn : 0, STALL_CYCLES);
    }
    for (unsigned i = 0; t->dcache.slots && i < op->count; i++, address += op->width) {
        if (op->kind == OP_LOAD) {
            wait_until(t, read_through(t, &t->dcache, address, DCACHE_MISSES), MEMORY_CYCLES);
        } else if (t->dcache.enabled && !timing_cache_find(&t->dcache, address)) {
            COUNT(STORE_MISSES)++;
        }
    }
    if (op->second_result != REG_NONE) {
        t->port_free = NOW + 2; /* ldrd issues in one cycle, but reads for two. */
    }
}

/* The cycles beyond its least that XScale's multiplier takes, which stops early on a small Rs. */
static unsigned multiply(timing *t, const timing_op *op) {
    uint32_t value = read_register(t, op->index);
    value = value >> 31 && !op->is_unsigned ? ~value : value;
    unsigned extra = (value >> 15 != 0) + (value >> 27 != 0);
    wait_until(t, t->multiplier_free, STALL_CYCLES);
    t->multiplier_free = NOW + 1 + extra + (op->second_result != REG_NONE);
    return extra;
}

static bool follows_load(const timing_op *last, const timing_op *op) {
    return last->pipelines && last->kind == OP_LOAD && last->result != op->base &&
           last->result != op->index;
}

static void retire(timing *t, const timing_op *op, unsigned extra) {
    if (op->result != REG_NONE) {
        t->ready[op->result] = NOW + op->latency + extra;
        t->ready[EARLY + op->result] = NOW + op->early_latency + extra;
    }
    if (op->second_result != REG_NONE) {
        t->ready[op->second_result] = NOW + op->latency + extra + 1;
        t->ready[EARLY + op->second_result] = NOW + op->early_latency + extra + 1;
    }
    NOW += op->issue;
}

static void execute(timing *t, const timing_op *op) {
    unsigned extra = 0;
    if (!passes(t, op->condition)) {
        NOW += op->list || op->taken ? op->issue : 1;
        return;
    }
    switch (op->kind) {
    case OP_LOAD:
    case OP_STORE:
        access_memory(t, op);
        NOW -= op->pipelines && follows_load(t->last, op);
        break;
    case OP_PRELOAD:
        preload(t, address_of(t, op));
        break;
    case OP_MULTIPLY:
        extra = multiply(t, op);
        break;
    default:
        t->shared.stop = op->kind == OP_SLEEP ? STOP_SLEEP : STOP_COPROCESSOR;
    }
    retire(t, op, extra);
    NOW += op->blocks ? extra : 0;
}

/* Whether the branch target buffer foresaw this outcome, which it then learns. */
static bool foreseen(timing *t, uint32_t pc, bool taken) {
    uint32_t *known = &t->branches[pc / 4 % BRANCHES].pc;
    uint32_t *history = &t->branches[pc / 4 % BRANCHES].history;
    if (!t->predicts || *known != pc) {
        if (t->predicts && taken) {
            *known = pc;
            *history = WEAKLY_TAKEN;
        }
        return !taken;
    }
    bool guess = *history >= WEAKLY_TAKEN;
    *history += taken ? *history < STRONGLY_TAKEN : -(uint32_t)(*history > 0);
    return guess == taken;
}

/* Charges for the last instruction's change of flow, now that its outcome shows. */
static void resolve_branch(timing *t, uint32_t pc) {
    const timing_op *op = t->last;
    bool taken = op->condition == ALWAYS || pc != op->pc + op->size;
    if (op->kind == OP_PREDICTED ? !foreseen(t, op->pc, taken) : taken) {
        NOW += op->taken;
        COUNT(MISPREDICTIONS) += op->kind == OP_PREDICTED;
    }
    t->branch_pending = false;
}

static uint32_t bits_at(const uint8_t *code) {
    uint32_t bits;
    memcpy(&bits, code, sizeof bits);
    return bits;
}

static bool decode(timing *t, timing_op *op, uint32_t pc) {
    const region *r = region_of(t, pc);
    if (!r) {
        return false;
    }
    *op =
        (timing_op){.code = r->bytes + (pc - r->start), .pc = pc, .condition = ALWAYS, .issue = 1};
    op->bits = bits_at(op->code);
    op->result = op->second_result = op->base = op->index = REG_NONE;
    memset(op->sources, REG_NONE, sizeof op->sources);
    if (t->shared.cpu == CPU_XSCALE) {
        timing_decode_arm(op);
    } else {
        timing_decode_thumb(op, (timing_cpu)t->shared.cpu);
    }
    return true;
}

static inline const timing_op *op_at(timing *t, uint32_t pc) {
    timing_op *op = &t->ops[pc / 2 % OPS];
    bool known = op->pc == pc && op->code && bits_at(op->code) == op->bits;
    return known || decode(t, op, pc) ? op : NULL;
}

/* Unicorn does not report the instructions that an IT block skips, which take a cycle each. */
static void pass_skipped(timing *t, uint32_t pc) {
    uint32_t next = t->last->pc + t->last->size;
    for (const timing_op *op; t->it_left && next != pc && (op = op_at(t, next)); t->it_left--) {
        fetch(t, next);
        COUNT(INSTRUCTIONS)++;
        NOW++;
        next += op->size;
    }
}

/* Gives all that was counted since the last call to the last instruction. */
static void attribute(timing *t) {
    uint32_t offset = t->last->pc - t->profiled;
    for (unsigned i = 0; i < COUNTERS && offset < t->profiled_bytes; i++) {
        t->by_address[offset / 2][i] += COUNT(i) - t->attributed[i];
    }
    memcpy(t->attributed, t->shared.counters, sizeof t->attributed);
}

static timing_stop step(timing *t, uint32_t pc, uint32_t size) {
    if (t->branch_pending) {
        resolve_branch(t, pc);
    }
    if (t->it_left) {
        pass_skipped(t, pc);
    }
    if (t->by_address) {
        attribute(t);
    }
    if (pc == t->shared.return_address) {
        return STOP_RETURNED;
    }
    /* Unicorn cannot stop inside an IT block. */
    if (t->it_left) {
        t->it_left--;
    } else if (t->shared.stop) {
        return (timing_stop)t->shared.stop;
    } else if (COUNT(INSTRUCTIONS) >= t->shared.limit) {
        return STOP_LIMIT;
    }
    const timing_op *op = op_at(t, pc);
    if (!op || op->size != size) {
        return op ? STOP_THUMB : STOP_NOT_CODE;
    }

    fetch(t, pc);
    COUNT(INSTRUCTIONS)++;
    const uint8_t *s = op->sources;
    wait_until(t,
               later(later(t->ready[s[0]], t->ready[s[1]]), later(t->ready[s[2]], t->ready[s[3]])),
               STALL_CYCLES);
    if (op->kind <= OP_IT) {
        t->it_left = op->kind == OP_IT ? op->count : t->it_left;
        retire(t, op, 0);
    } else {
        execute(t, op);
    }
    t->last = op;
    t->branch_pending = op->taken;
    /* A request to stop waits for the instruction to finish; the rest are for Python to act on. */
    return t->shared.stop == STOP_REQUESTED ? RUNNING : (timing_stop)t->shared.stop;
}

/* The code hook. */
void timing_step(void *uc, uint64_t address, uint32_t size, timing *t) {
    t->uc = uc;
    timing_stop stop = step(t, (uint32_t)address, size);
    if (stop) {
        t->shared.stop = stop;
        t->shared.stop_emulation(uc);
    }
}

void timing_make_cold(timing *t) {
    timing_cache_empty(&t->icache);
    timing_cache_empty(&t->dcache);
    memset(t->branches, 0xFF, sizeof t->branches);
    t->fetched_line = UINT32_MAX;
}

timing *timing_new(void) {
    timing *t = calloc(1, sizeof *t);
    if (t) {
        t->last = &NO_OP;
        t->predicts = true;
        timing_make_cold(t);
    }
    return t;
}

void timing_free(timing *t) {
    timing_cache_free(&t->icache);
    timing_cache_free(&t->dcache);
    free(t);
}

bool timing_add_cache(timing *t, bool data, uint32_t size, uint32_t ways, uint32_t line, bool lru) {
    return timing_cache_init(data ? &t->dcache : &t->icache, size, ways, line, lru);
}

/* Cacheable memory that may hold code. `bytes` must be readable for 4 bytes past `size`. */
bool timing_add_memory(timing *t, uint32_t start, uint32_t size, const uint8_t *bytes) {
    if (t->region_count == MAX_REGIONS) {
        return false;
    }
    t->regions[t->region_count++] = (region){bytes, start, size};
    return true;
}

void timing_enable(timing *t, bool icache, bool dcache, bool branches) {
    t->icache.enabled = icache && t->icache.slots;
    t->dcache.enabled = dcache && t->dcache.slots;
    t->predicts = branches;
    t->fetched_line = UINT32_MAX;
}

void timing_count_by_address(timing *t, uint32_t start, uint32_t size,
                             uint64_t (*table)[COUNTERS]) {
    t->profiled = start;
    t->profiled_bytes = size;
    t->by_address = table;
    memcpy(t->attributed, t->shared.counters, sizeof t->attributed);
}

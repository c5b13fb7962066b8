/* A set-associative cache that knows which lines it holds, and when each arrives from memory. */
#ifndef TIMING_CACHE_H
#define TIMING_CACHE_H

#include <stdbool.h>
#include <stdint.h>

enum { CACHE_HINTS = 1 << 13 };

typedef struct {
    uint64_t arrives, used;
    uint32_t line;
} cache_slot;

typedef struct {
    cache_slot *slots; /* NULL where the core has no such cache */
    uint32_t *next_way;
    uint32_t sets, ways, line_shift;
    bool lru, enabled;
    uint64_t accesses;
    /* The slot in which each line was last seen, so that a hit need not search 32 ways. */
    uint32_t hints[CACHE_HINTS];
} timing_cache;

/* False if memory ran out. */
bool timing_cache_init(timing_cache *cache, uint32_t size, uint32_t ways, uint32_t line, bool lru);
void timing_cache_free(timing_cache *cache);
void timing_cache_empty(timing_cache *cache);

cache_slot *timing_cache_search(timing_cache *cache, uint32_t line);

/* Evicts a line of the set, to hold the one with `address`. */
cache_slot *timing_cache_allocate(timing_cache *cache, uint32_t address);

/* The slot that holds `address`, or NULL. */
static inline cache_slot *timing_cache_find(timing_cache *cache, uint32_t address) {
    uint32_t line = address >> cache->line_shift;
    cache_slot *slot = &cache->slots[cache->hints[line % CACHE_HINTS]];
    if (slot->line != line) {
        slot = timing_cache_search(cache, line);
    }
    if (cache->lru && slot) {
        slot->used = ++cache->accesses;
    }
    return slot;
}

#endif

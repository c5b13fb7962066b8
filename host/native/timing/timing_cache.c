#include "timing_cache.h"

#include <stdlib.h>
#include <string.h>

#define NO_LINE UINT32_MAX

bool timing_cache_init(timing_cache *cache, uint32_t size, uint32_t ways, uint32_t line, bool lru) {
    cache->sets = size / (ways * line);
    cache->ways = ways;
    cache->line_shift = (uint32_t)__builtin_ctz(line);
    cache->lru = lru;
    cache->enabled = true;
    cache->slots = malloc(size / line * sizeof *cache->slots);
    cache->next_way = malloc(cache->sets * sizeof *cache->next_way);
    if (!cache->slots || !cache->next_way) {
        return false;
    }
    timing_cache_empty(cache);
    return true;
}

void timing_cache_free(timing_cache *cache) {
    free(cache->slots);
    free(cache->next_way);
}

void timing_cache_empty(timing_cache *cache) {
    if (!cache->slots) {
        return;
    }
    for (uint32_t i = 0; i < cache->sets * cache->ways; i++) {
        cache->slots[i] = (cache_slot){.line = NO_LINE};
    }
    memset(cache->next_way, 0, cache->sets * sizeof *cache->next_way);
}

cache_slot *timing_cache_search(timing_cache *cache, uint32_t line) {
    uint32_t first = line % cache->sets * cache->ways;
    for (uint32_t i = first; i < first + cache->ways; i++) {
        if (cache->slots[i].line == line) {
            cache->hints[line % CACHE_HINTS] = i;
            return &cache->slots[i];
        }
    }
    return NULL;
}

static uint32_t victim_way(timing_cache *cache, uint32_t set) {
    uint32_t way = cache->next_way[set];
    if (!cache->lru) {
        cache->next_way[set] = way + 1 == cache->ways ? 0 : way + 1;
        return way;
    }
    const cache_slot *slots = &cache->slots[set * cache->ways];
    for (uint32_t i = 0; i < cache->ways; i++) {
        way = slots[i].used < slots[way].used ? i : way;
    }
    return way;
}

cache_slot *timing_cache_allocate(timing_cache *cache, uint32_t address) {
    uint32_t line = address >> cache->line_shift, set = line % cache->sets;
    uint32_t index = set * cache->ways + victim_way(cache, set);
    cache->hints[line % CACHE_HINTS] = index;
    cache->slots[index] = (cache_slot){.line = line, .used = ++cache->accesses};
    return &cache->slots[index];
}

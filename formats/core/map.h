/* A hash map from 64-bit keys to 64-bit values. Starts zeroed. Any key is allowed; an absent key reads as 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, mask;
    uint64_t zero_value; /* key 0 marks a free entry, so its value is kept here */
};

static inline uint64_t map_hash(uint64_t key)
{
    __uint128_t product = (__uint128_t)(key ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    if (key == 0)
        return map->zero_value;
    if (!map->entries)
        return 0;
    size_t at = map_hash(key) & map->mask;
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & map->mask;
    return map->entries[at].value;
}

/* Where the key's value is, 0 if it is new. Valid until the next map_slot. */
uint64_t *map_slot(struct map *map, uint64_t key) __attribute__((returns_nonnull));
void map_remove(struct map *map, uint64_t key);
/* Visits the entries whose value is not 0, in no useful order. Start `*position` at 0. */
bool map_next(const struct map *map, size_t *position, struct map_entry *entry);
void map_deinit(struct map *map);

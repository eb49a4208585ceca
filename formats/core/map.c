#include "formats/core/map.h"

#include <stdlib.h>

#include "formats/core/memory.h"

static struct map_entry *find(const struct map *map, uint64_t key)
{
    size_t at = map_hash(key) & map->mask;
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & map->mask;
    return &map->entries[at];
}

static void grow(struct map *map)
{
    struct map_entry *old = map->entries;
    size_t old_size = old ? map->mask + 1 : 0;
    map->mask = old ? 2 * old_size - 1 : 15;
    map->entries = memory_alloc(map->mask + 1, sizeof *old);
    for (size_t i = 0; i < old_size; i++)
        if (old[i].key)
            *find(map, old[i].key) = old[i];
    free(old);
}

uint64_t *map_slot(struct map *map, uint64_t key)
{
    if (key == 0)
        return &map->zero_value;
    if (!map->entries || map->count * 2 > map->mask)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += entry->key == 0;
    entry->key = key;
    return &entry->value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (key == 0)
        map->zero_value = 0;
    if (key == 0 || !map->entries || find(map, key)->key == 0)
        return;
    /* Later entries of the run move up where the hole would otherwise hide them. */
    size_t hole = (size_t)(find(map, key) - map->entries);
    for (size_t at = (hole + 1) & map->mask; map->entries[at].key; at = (at + 1) & map->mask) {
        size_t home = map_hash(map->entries[at].key) & map->mask;
        if (((at - home) & map->mask) >= ((at - hole) & map->mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
}

bool map_next(const struct map *map, size_t *position, struct map_entry *entry)
{
    for (size_t size = map->entries ? map->mask + 1 : 0; *position <= size;) {
        size_t at = (*position)++;
        *entry = at < size ? map->entries[at] : (struct map_entry){0, map->zero_value};
        if (entry->value)
            return true;
    }
    return false;
}

void map_deinit(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

/* The hash table behind every kind of interning: it holds ids, and the owner holds and compares what they stand for.
 * Starts zeroed.
 *
 *     for (struct id_search search = id_table_search(table, hash); (id = id_search_next(&search));)
 *         if (same(id)) return id;
 *     id_table_add(table, hash, new_id);
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_table {
    uint64_t *slots; /* hash << 32 | id, or 0 */
    size_t count, mask;
};

struct id_search {
    const struct id_table *table;
    uint32_t hash;
    size_t at;
};

static inline struct id_search id_table_search(const struct id_table *table, uint32_t hash)
{
    return (struct id_search){table, hash, hash & table->mask};
}

/* The next id with this hash, or 0. */
static inline uint32_t id_search_next(struct id_search *search)
{
    const struct id_table *table = search->table;
    for (uint64_t slot; table->slots && (slot = table->slots[search->at]);) {
        search->at = (search->at + 1) & table->mask;
        if (slot >> 32 == search->hash)
            return (uint32_t)slot;
    }
    return 0;
}

/* `id` is not 0. */
void id_table_add(struct id_table *table, uint32_t hash, uint32_t id);
void id_table_deinit(struct id_table *table);

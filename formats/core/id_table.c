#include "formats/core/id_table.h"

#include <stdlib.h>

#include "formats/core/memory.h"

static void place(struct id_table *table, uint64_t slot)
{
    size_t at = slot >> 32 & table->mask;
    while (table->slots[at])
        at = (at + 1) & table->mask;
    table->slots[at] = slot;
}

void id_table_add(struct id_table *table, uint32_t hash, uint32_t id)
{
    if (!table->slots || table->count * 2 > table->mask) {
        uint64_t *old = table->slots;
        size_t old_size = old ? table->mask + 1 : 0;
        table->mask = old ? 2 * old_size - 1 : 63;
        table->slots = memory_alloc(table->mask + 1, sizeof *old);
        for (size_t i = 0; i < old_size; i++)
            if (old[i])
                place(table, old[i]);
        free(old);
    }
    place(table, (uint64_t)hash << 32 | id);
    table->count++;
}

void id_table_deinit(struct id_table *table)
{
    free(table->slots);
    *table = (struct id_table){0};
}

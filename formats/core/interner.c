#include "formats/core/interner.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void interner_deinit(struct interner *interner)
{
    free(interner->texts.items);
    id_table_deinit(&interner->table);
    arena_deinit(&interner->arena);
    *interner = (struct interner){0};
}

static inline uint32_t find(const struct interner *interner, struct span text, uint32_t hash)
{
    uint32_t id;
    for (struct id_search search = id_table_search(&interner->table, hash); (id = id_search_next(&search));)
        if (span_equal(interner->texts.items[id - 1], text))
            break;
    return id;
}

uint32_t interner_find(const struct interner *interner, struct span text)
{
    return text.size ? find(interner, text, (uint32_t)XXH3_64bits(text.data, text.size)) : 0;
}

uint32_t interner_add(struct interner *interner, struct span text)
{
    if (text.size == 0)
        return 0;
    uint32_t hash = (uint32_t)XXH3_64bits(text.data, text.size);
    uint32_t id = find(interner, text, hash);
    if (id)
        return id;
    if (interner->texts.count >= UINT32_MAX / 2)
        memory_exhausted();
    ARRAY_PUSH(&interner->texts, (struct span){arena_copy(&interner->arena, text), text.size});
    id = (uint32_t)interner->texts.count;
    id_table_add(&interner->table, hash, id);
    return id;
}

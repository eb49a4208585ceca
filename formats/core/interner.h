/* Gives each distinct byte string a small number: 0 for the empty one, then 1, 2, ... as they come. Starts zeroed.
 * Texts end in NUL and never move. Reading is safe from several threads while none adds. */
#pragma once

#include "formats/core/arena.h"
#include "formats/core/id_table.h"
#include "formats/core/memory.h"

struct interner {
    ARRAY(struct span) texts; /* id - 1 */
    struct id_table table;
    struct arena arena;
};

void interner_deinit(struct interner *interner);
uint32_t interner_add(struct interner *interner, struct span text);
/* 0 where it has not been added. */
uint32_t interner_find(const struct interner *interner, struct span text);

static inline struct span interner_text(const struct interner *interner, uint32_t id)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there are items wherever there is an id */
    return id ? interner->texts.items[id - 1] : SPAN("");
}

/* The interner's own copy, which is aligned for any of our structs. */
static inline struct span interner_keep(struct interner *interner, struct span text)
{
    return interner_text(interner, interner_add(interner, text));
}

/* The same for a struct, whose padding must be zeroed. */
static inline const void *interner_keep_struct(struct interner *interner, const void *data, size_t size)
{
    return interner_keep(interner, (struct span){data, size}).data;
}

/* One more than the highest id. */
static inline uint32_t interner_count(const struct interner *interner)
{
    return (uint32_t)interner->texts.count + 1;
}

#include "collect/target/descendants.h"

#include <unistd.h>

#include "formats/core/map.h"

/* Not every kernel lists a process's children, but each names its parent. */
static void read_parents(struct map *parents)
{
    CLEANUP(buffer_deinit) struct buffer names = {0};
    procfs_list(&names, "/proc");
    uint64_t pid;
    for (struct span rest = buffer_span(&names), name; span_take_field(&rest, '\n', &name);) {
        long long parent = span_take_decimal(&name, &pid) ? procfs_status_number((pid_t)pid, "PPid") : 0;
        if (parent > 0 && (pid_t)pid != getpid())
            *map_slot(parents, pid) = (uint64_t)parent;
    }
}

void descendants_find(const struct pid_list *roots, struct pid_list *found)
{
    CLEANUP(map_deinit) struct map parents = {0};
    CLEANUP(map_deinit) struct map family = {0};
    read_parents(&parents);
    for (size_t i = 0; i < roots->count; i++)
        *map_slot(&family, (uint64_t)roots->items[i]) = 1;
    for (size_t known = SIZE_MAX; known != found->count;) {
        known = found->count;
        struct map_entry process;
        for (size_t position = 0; map_next(&parents, &position, &process);)
            if (map_get(&family, process.value) && !(*map_slot(&family, process.key))++)
                ARRAY_PUSH(found, (pid_t)process.key);
    }
}

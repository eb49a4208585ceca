#include "collect/engines/threads/address_space.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "collect/engines/threads/ticker.h"
#include "collect/system/loop.h"
#include "collect/target/synthesize.h"
#include "formats/core/bisect.h"

/* After a sign of change, how many times the cost of a reading must pass before the next. */
#define PATIENCE_AFTER_RESIZE 20
#define PATIENCE_AFTER_FAULT 50

void address_space_deinit(struct address_space *space)
{
    map_deinit(&space->written);
    free(space->code.items);
    *space = (struct address_space){0};
}

static bool has_code_at(const struct address_space *space, uint64_t pc)
{
    size_t at = BISECT(space->code.count, i, space->code.items[i].end <= pc);
    return at < space->code.count && space->code.items[at].start <= pc;
}

static uint64_t hash_mapping(const struct perf_mapping *mapping)
{
    uint64_t parts[] = {mapping->start, mapping->size,  mapping->offset,    mapping->inode,
                        mapping->major, mapping->minor, mapping->protection};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = map_hash(hash + parts[i]);
    return hash;
}

/* Unwinders also want the mappings that hold a program's tables, so every mapping of a file with code is written. */
static void write_new_mappings(struct address_space *space, struct span maps, struct perf_origin origin,
                               struct buffer *out)
{
    struct map code_files = {0}, present = {0};
    struct perf_mapping mapping;
    space->code.count = 0;
    for (struct span rest = maps; synthesize_next_mapping(&rest, &mapping);) {
        if (!(mapping.protection & PROT_EXEC))
            continue;
        ARRAY_PUSH(&space->code, (struct code_range){mapping.start, mapping.start + mapping.size});
        *map_slot(&code_files, mapping.inode) = mapping.inode != 0;
    }
    for (struct span rest = maps; synthesize_next_mapping(&rest, &mapping);) {
        if (!(mapping.protection & PROT_EXEC) && !map_get(&code_files, mapping.inode))
            continue;
        uint64_t hash = hash_mapping(&mapping);
        *map_slot(&present, hash) = 1;
        if (!map_get(&space->written, hash))
            synthesize_mapping(out, origin, &mapping);
    }
    map_deinit(&code_files);
    map_deinit(&space->written);
    space->written = present;
}

static void write_exec(struct address_space *space, const struct task_stat *stat, struct perf_origin origin,
                       struct buffer *out)
{
    origin.tid = origin.pid;
    if (!synthesize_comm(out, origin, true))
        perf_write_comm(out, origin, span_of(stat->name), true);
    map_deinit(&space->written);

    space->image = stat->image;
    space->generation++;
}

static bool read_mappings(struct address_space *space, struct task *task, const struct task_stat *stat, uint64_t time,
                          struct buffer *out)
{
    CLEANUP(buffer_deinit) struct buffer maps = {0};
    struct task_stat after;
    uint64_t started = ticker_cpu_time();
    if (!synthesize_read_maps(&maps, (uint32_t)task->pid, (uint32_t)task->tid) || !task_read_stat(task, &after) ||
        after.image != stat->image)
        return false;
    space->read_cost = ticker_cpu_time() - started;
    space->read_time = loop_now();
    space->mapped_bytes = stat->mapped_bytes;
    space->resized = space->faulted = false;

    struct perf_origin origin = {(uint32_t)task->pid, (uint32_t)task->tid, time};
    if (!space->generation || space->image != stat->image)
        write_exec(space, stat, origin, out);
    write_new_mappings(space, buffer_span(&maps), origin, out);
    return true;
}

bool address_space_cover(struct address_space *space, struct task *task, const struct task_stat *stat, uint64_t pc,
                         uint64_t time, struct buffer *out)
{
    if (space->generation && space->image == stat->image && has_code_at(space, pc))
        return true;
    return read_mappings(space, task, stat, time, out);
}

void address_space_refresh(struct address_space *space, struct task *task, const struct task_stat *stat, bool faulted,
                           uint64_t time, struct buffer *out)
{
    /* A library of the same size leaves the total alone, but cannot run without faults. */
    space->resized |= stat->mapped_bytes != space->mapped_bytes;
    space->faulted |= faulted;
    if (!space->resized && !space->faulted)
        return;
    uint64_t patience = space->resized ? PATIENCE_AFTER_RESIZE : PATIENCE_AFTER_FAULT;
    if (loop_now() - space->read_time >= patience * space->read_cost)
        read_mappings(space, task, stat, time, out);
}

#include "fold/runtimes/table/runtimes.h"

#include <stdlib.h>

#define ROW(name) extern const struct runtime name;
#include "fold/runtimes/table/runtime_rows.def"
#undef ROW

static const struct runtime *const rows[] = {
#define ROW(name) &(name),
#include "fold/runtimes/table/runtime_rows.def"
#undef ROW
    NULL};

struct runtimes {
    struct runtime_replay replay;
    void *states[COUNT_OF(rows)];
};

struct runtimes *runtimes_create(const struct runtime_replay *replay)
{
    struct runtimes *runtimes = memory_alloc(1, sizeof *runtimes);
    runtimes->replay = *replay;
    for (size_t i = 0; rows[i]; i++)
        runtimes->states[i] = memory_alloc(1, rows[i]->state_size ?: 1);
    return runtimes;
}

void runtimes_destroy(struct runtimes *runtimes)
{
    for (size_t i = 0; runtimes && rows[i]; i++) {
        if (rows[i]->destroy)
            rows[i]->destroy(runtimes->states[i]);
        free(runtimes->states[i]);
    }
    free(runtimes);
}

void runtimes_take_record(struct runtimes *runtimes, const struct record *record)
{
    for (size_t i = 0; runtimes && rows[i]; i++)
        if (rows[i]->take_record)
            rows[i]->take_record(runtimes->states[i], &runtimes->replay, record);
}

bool runtimes_add_code(struct runtimes *runtimes, const struct record *sample, struct address_space *space)
{
    bool has_changed = false;
    for (size_t i = 0; runtimes && rows[i]; i++)
        has_changed |= rows[i]->add_code && rows[i]->add_code(runtimes->states[i], &runtimes->replay, sample, space);
    return has_changed;
}

static void drop_own_frames(struct runtimes *runtimes, size_t row, struct site_list *frames)
{
    size_t kept = 0;
    for (size_t i = 0; i < frames->count; i++) {
        struct site *site = frames->items[i].site;
        if (i + 1 == frames->count || !site->binary ||
            !rows[row]->is_own(runtimes->states[row], &runtimes->replay, site))
            frames->items[kept++] = frames->items[i];
    }
    frames->count = kept;
}

void runtimes_splice(struct runtimes *runtimes, struct runtime_stack *stack)
{
    for (size_t i = 0; runtimes && rows[i]; i++)
        if (rows[i]->splice && rows[i]->splice(runtimes->states[i], &runtimes->replay, stack) && rows[i]->is_own)
            drop_own_frames(runtimes, i, stack->frames);
}

void runtimes_finish(struct runtimes *runtimes)
{
    for (size_t i = 0; runtimes && rows[i]; i++)
        if (rows[i]->finish)
            rows[i]->finish(runtimes->states[i], &runtimes->replay);
}

/* Threads that run locators ahead of need. A locator is with one thread at a time, and its results do not depend on
 * which. All functions are called from one thread, which may use the locators itself only after prefetch_catch_up. */
#pragma once

#include "fold/symbols/locator.h"

struct offset_list {
    uint64_t *items;
    size_t count, capacity;
};

/* A locator and what it has been asked. Starts zeroed, but for the locator. */
struct prefetch_task {
    struct locator locator;
    struct offset_list gathered; /* not yet handed over */
    struct offset_list waiting;
    bool is_known, is_taken;
};

struct prefetch;

/* `threads` counts the caller's own. */
struct prefetch *prefetch_create(unsigned threads);
/* Stops the threads and frees the tasks' lists. */
void prefetch_destroy(struct prefetch *prefetch);
void prefetch_add(struct prefetch *prefetch, struct prefetch_task *task, uint64_t offset);
/* Joins in the work, and returns when all is done. */
void prefetch_catch_up(struct prefetch *prefetch);

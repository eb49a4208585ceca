/* The edges of the call graph. An edge counts each sample once, however often its stack repeats the call. */
#pragma once

#include "render/views/reports/costs.h"

struct call {
    uint32_t caller, callee; /* places in the costs' items */
    uint64_t weight;
    bool indirect; /* at least partly through functions that were left out */
};

struct calls {
    struct call *items; /* the heaviest first */
    size_t count, capacity;
};

/* The calls among the first `kept` of the costs. */
void calls_init(struct calls *calls, const struct profile *profile, const struct costs *costs, size_t kept);
void calls_deinit(struct calls *calls);

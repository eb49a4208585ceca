/* The latest rounds of a stream, for --last. Starts zeroed. */
#pragma once

#include "collect/stream/stream.h"

/* A point in the run. */
struct run_mark {
    uint64_t time, lost, unseen_kernel_ns;
};

struct round {
    struct round *next;
    struct run_mark end;
    size_t size;
    char records[];
};

struct window {
    struct round *oldest, *newest;
    size_t size; /* of all records */
};

void window_deinit(struct window *window);
void window_add(struct window *window, struct span records, struct run_mark end);
/* Removes the oldest round if it ended before `time` or the window is larger than `size`. To be freed; else NULL. */
struct round *window_take_excess(struct window *window, uint64_t time, size_t size);

/* The stack of the thread that ended a wait, or that held its lock, kept until the wait's own sample comes. Starts
 * zeroed. */
#pragma once

#include "fold/unwind/unwinder.h"
#include "formats/core/map.h"

struct wakers {
    struct map by_sleeper;
};

void wakers_deinit(struct wakers *wakers);
/* Copies `frames`, and replaces what was kept for this thread. */
void wakers_keep(struct wakers *wakers, uint32_t sleeper, uint64_t time, const struct site_list *frames);
/* Appends the frames that were kept for a wait which began at `start`, if there are any, and forgets them. */
void wakers_take(struct wakers *wakers, uint32_t sleeper, uint64_t start, struct site_list *frames);

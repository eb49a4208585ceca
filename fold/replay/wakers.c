#include "fold/replay/wakers.h"

#include <stdlib.h>

struct waker {
    uint64_t time;
    size_t count;
    struct site *sites[];
};

void wakers_deinit(struct wakers *wakers)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&wakers->by_sleeper, &position, &entry);)
        free((struct waker *)entry.value);
    map_deinit(&wakers->by_sleeper);
}

void wakers_keep(struct wakers *wakers, uint32_t sleeper, uint64_t time, const struct site_list *frames)
{
    uint64_t *slot = map_slot(&wakers->by_sleeper, sleeper);
    struct waker *waker =
        memory_resize((struct waker *)*slot, 1, sizeof *waker + frames->count * sizeof(struct site *));
    *slot = (uintptr_t)waker;
    waker->time = time;
    waker->count = frames->count;
    for (size_t i = 0; i < frames->count; i++)
        waker->sites[i] = frames->items[i].site;
}

void wakers_take(struct wakers *wakers, uint32_t sleeper, uint64_t start, struct site_list *frames)
{
    struct waker *waker = (struct waker *)map_get(&wakers->by_sleeper, sleeper);
    if (!waker)
        return;
    for (size_t i = 0; waker->time >= start && i < waker->count; i++)
        site_list_add(frames, waker->sites[i]);
    map_remove(&wakers->by_sleeper, sleeper);
    free(waker);
}

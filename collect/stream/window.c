#include "collect/stream/window.h"

#include <stdlib.h>

void window_deinit(struct window *window)
{
    while (window->oldest)
        free(window_take_excess(window, UINT64_MAX, 0));
}

void window_add(struct window *window, struct span records, struct run_mark end)
{
    struct round *round = memory_resize(NULL, 1, sizeof *round + records.size);
    *round = (struct round){.end = end, .size = records.size};
    memcpy(round->records, records.data, records.size);
    *(window->oldest ? &window->newest->next : &window->oldest) = round;
    window->newest = round;
    window->size += records.size;
}

struct round *window_take_excess(struct window *window, uint64_t time, size_t size)
{
    struct round *round = window->oldest;
    if (!round || (round->end.time >= time && window->size <= size))
        return NULL;
    window->oldest = round->next;
    window->size -= round->size;
    return round;
}

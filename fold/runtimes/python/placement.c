#include "fold/runtimes/python/placement.h"

/* The first native frame from `at` on whose stack memory reaches past the address. */
static size_t frame_around(const struct placement *placement, size_t at, uint64_t address)
{
    const struct native_frame *natives = placement->natives;
    for (; at + 1 < placement->native_count; at++)
        if (natives[at].sp && natives[at + 1].sp ? address < natives[at + 1].sp : natives[at].role == NATIVE_LOOP)
            return at;
    return at + 1 == placement->native_count && natives[at].role == NATIVE_LOOP ? at : placement->native_count;
}

static bool place_by_anchors(struct placement *placement)
{
    size_t start = 0, next = 0;
    for (size_t i = 0; i < placement->frame_count; i++) {
        const struct python_frame *frame = &placement->frames[i];
        if (!frame->is_anchor)
            continue;
        size_t host = frame_around(placement, next, frame->value);
        bool is_beyond = host == placement->native_count;
        if (is_beyond ? placement->is_whole
                      : placement->natives[host].role == NATIVE_FOREIGN || frame->value < placement->natives[host].sp)
            return false;
        while (start <= i)
            placement->hosts[start++] = host;
        next = is_beyond ? host : host + 1;
    }
    /* The walk was cut before these reached their anchor. */
    while (next < placement->native_count && placement->natives[next].role != NATIVE_LOOP)
        next++;
    while (start < placement->frame_count)
        placement->hosts[start++] = next;
    return true;
}

/* Where no foreign frame stands between the loops, they are all folded away together, and their number is no matter. */
static bool place_together(struct placement *placement)
{
    size_t host = placement->native_count;
    bool has_left = false;
    for (size_t at = 0; at < placement->native_count; at++) {
        enum native_role role = placement->natives[at].role;
        if (role != NATIVE_FOREIGN && host == placement->native_count)
            host = at;
        has_left |= role == NATIVE_FOREIGN && host < at;
        if (role == NATIVE_LOOP && has_left)
            return false;
    }
    for (size_t i = 0; i < placement->frame_count; i++)
        placement->hosts[i] = host;
    placement->is_by_loop = false;
    return host < placement->native_count;
}

/* Each frame has a loop of its own. The innermost loop has none while it starts and ends. */
static bool place_by_count(struct placement *placement)
{
    size_t loops = 0, count = placement->frame_count, placed = 0;
    for (size_t at = 0; at < placement->native_count; at++)
        loops += placement->natives[at].role == NATIVE_LOOP;
    if (loops < count && placement->is_whole)
        return place_together(placement);
    if (loops > count + 1)
        return false;
    bool skips = loops > count;
    for (size_t at = 0; at < placement->native_count; at++) {
        if (placement->natives[at].role != NATIVE_LOOP)
            continue;
        if (!skips)
            placement->hosts[placed++] = at;
        skips = false;
    }
    while (placed < count)
        placement->hosts[placed++] = placement->native_count;
    return true;
}

bool placement_find(struct placement *placement)
{
    placement->is_by_loop = true;
    for (size_t i = 0; i < placement->frame_count; i++)
        if (placement->frames[i].is_anchor)
            return place_by_anchors(placement);
    return placement->frame_count && place_by_count(placement);
}

#include "collect/preload/core/ranges.h"

#include <string.h>

#include "formats/core/bisect.h"

size_t ranges_after(const struct ranges *ranges, uintptr_t address)
{
    return BISECT(ranges->count, i, ranges_at(ranges, i)->end <= address);
}

const struct range *ranges_find(const struct ranges *ranges, uintptr_t address)
{
    size_t at = ranges_after(ranges, address);
    return at < ranges->count && ranges_at(ranges, at)->start <= address ? ranges_at(ranges, at) : NULL;
}

/* Puts `count` ranges in the place of those from `first` up to `last`. */
static bool splice(struct ranges *ranges, size_t first, size_t last, const struct range *added, size_t count)
{
    size_t total = ranges->count - (last - first) + count;
    if (!pages_reserve(&ranges->items, total * sizeof *added))
        return false;
    memmove(ranges_at(ranges, first + count), ranges_at(ranges, last), (ranges->count - last) * sizeof *added);
    memcpy(ranges_at(ranges, first), added, count * sizeof *added);
    ranges->count = total;
    return true;
}

bool ranges_cut(struct ranges *ranges, uintptr_t start, uintptr_t end, void (*removed)(struct range piece))
{
    struct range kept[2];
    size_t kept_count = 0, first = ranges_after(ranges, start), last = first;
    for (; start < end && last < ranges->count && ranges_at(ranges, last)->start < end; last++) {
        struct range piece = *ranges_at(ranges, last);
        if (piece.start < start) {
            kept[kept_count++] = (struct range){piece.start, start, piece.stack, piece.is_object};
            piece.start = start;
            piece.is_object = false;
        }
        if (piece.end > end) {
            kept[kept_count++] = (struct range){end, piece.end, piece.stack, piece.is_object};
            piece.end = end;
            piece.is_object = false;
        }
        if (removed)
            removed(piece);
    }
    return first == last || splice(ranges, first, last, kept, kept_count);
}

bool ranges_add(struct ranges *ranges, struct range range)
{
    if (range.start >= range.end)
        return true;
    if (!ranges_cut(ranges, range.start, range.end, NULL))
        return false;
    size_t at = ranges_after(ranges, range.start);
    return splice(ranges, at, at, &range, 1);
}

/* A profile summed by function, line, file or module. A total counts each sample once, however deep the recursion. */
#pragma once

#include "formats/model/profile.h"

enum grouping {
    BY_FUNCTION,
    BY_LINE,
    BY_FILE,
    BY_MODULE,
};

struct cost {
    struct span label; /* the name; "name file:line"; the path */
    uint32_t key;
    frame_id frame; /* one of its frames, with a position if any has */
    uint64_t self, total;
};

struct costs {
    struct cost *items; /* those with a total, in the order last asked for */
    size_t count;
    uint32_t *key_of_frame;
    size_t key_count;
    struct interner labels;
};

/* Sorted by self. */
void costs_init(struct costs *costs, const struct profile *profile, enum grouping grouping);
void costs_deinit(struct costs *costs);
void costs_sort_by_total(struct costs *costs);
/* Whether any frame has what `grouping` needs. */
bool costs_can_group(const struct profile *profile, enum grouping grouping);

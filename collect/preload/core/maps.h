/* The text of /proc/self/maps, without malloc or stdio. */
#pragma once

#include "collect/preload/core/ranges.h"

struct maps_line {
    const char *text; /* ends with its newline */
    size_t size;
    struct range range;
    bool readable, writable, executable;
    const char *name; /* at the newline where the mapping has none */
};

bool maps_read(struct pages *text);
/* Parses the line at `*rest` and moves on. False at the end. */
bool maps_next(const char **rest, struct maps_line *line);

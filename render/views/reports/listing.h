/* The functions that `source` and `disasm` list, each with its cost by line or by instruction. */
#pragma once

#include "render/views/reports/table.h"

enum listing_kind {
    LISTING_LINES,
    LISTING_INSTRUCTIONS,
};

struct position_cost {
    uint32_t function; /* its id; not a place in the list */
    uint64_t position; /* a line, or an offset in the module */
    frame_id frame;    /* for an instruction, the innermost inlined frame */
    uint64_t self, total;
};

struct listed_function {
    string_id name;
    uint32_t container; /* the string of its source file, or its module */
    uint64_t self, total;
    struct span text; /* the name */
    bool focused;
    const struct position_cost *costs; /* by rising position */
    size_t cost_count;
};

struct listing {
    ARRAY(struct listed_function) functions; /* the most costly first */
    ARRAY(struct position_cost) costs;
    size_t shown; /* how many of them --focus and --nodecount leave */
    size_t left_out;
};

/* Fails where the profile has no such positions. */
bool listing_init(struct listing *listing, const struct view_input *input, enum listing_kind kind, struct error *error);
void listing_deinit(struct listing *listing);
/* The lines above a function's rows, and below the last function's. */
void listing_add_title(struct table *table, const struct listed_function *function, struct span place);
void listing_add_rest(struct table *table, const struct listing *listing);
/* The four cells of a row's costs. */
void listing_add_costs(struct table *table, uint64_t self, uint64_t total);
/* A row that stands for some without cost. */
void listing_add_gap(struct table *table);

/* The lines of a callgrind file that name places and give their costs. */
#pragma once

#include "formats/reading/call_graph.h"
#include "formats/reading/importer.h"

enum {
    CALLGRIND_POSITIONS = 3, /* instr, bb, line */
};

enum name_table {
    OBJECT_NAMES,
    FILE_NAMES,
    FUNCTION_NAMES,
    NAME_TABLES
};

enum line_outcome {
    LINE_TAKEN,
    LINE_UNKNOWN,
    LINE_FAILED, /* the importer's error says why */
};

/* Starts zeroed but for what the header says. */
struct callgrind_body {
    struct importer *importer;
    size_t position_count, line_position; /* the latter is SIZE_MAX without lines */
    size_t cost_column;
    bool has_contexts; /* names may end in valgrind's '2 or 'caller */

    struct call_graph graph;
    uint64_t own_cost, negative_costs;

    struct map aliases[NAME_TABLES]; /* number -> string_id + 1 */
    struct map shown_names;          /* string_id -> string_id */
    struct graph_function function, callee;
    bool has_callee_module, has_callee_file, in_call;
    string_id file;
    uint64_t positions[CALLGRIND_POSITIONS];
};

enum line_outcome callgrind_body_take(struct callgrind_body *body, struct span line);

/* The cost in the chosen column of a list such as a "totals:" line has. A negative one is counted, and is 0. */
bool callgrind_body_cost(struct callgrind_body *body, struct span costs, uint64_t *cost);
/* Indexes the graph. */
void callgrind_body_finish(struct callgrind_body *body);
void callgrind_body_deinit(struct callgrind_body *body);

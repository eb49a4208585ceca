/* Makes stacks from a call graph, on the assumption that a function behaves the same whoever calls it.
 *
 * Each line's own cost, and so each function's and the total, is kept exactly. A call back into a function that is
 * already on the stack is not followed, so recursion shows once. A graph can have exponentially many paths; the stacks
 * made number at most its flows plus a fixed budget, which goes to the costliest. */
#pragma once

#include "formats/reading/call_graph.h"
#include "formats/reading/importer.h"

/* `graph` has been indexed, and its costs are of the sink's chosen metric, with so many decimals. With
 * `only_uncalled_roots`, no stack starts at a function that has a caller; otherwise stacks also start wherever a
 * function costs more than its callers account for, as a thread's first function does. All stand on `root`. */
bool call_graph_estimate(const struct call_graph *graph, stack_id root, bool only_uncalled_roots, unsigned decimals,
                         struct importer *importer);

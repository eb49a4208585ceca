/* The table of engines, and the choice among them. */
#pragma once

#include "collect/engines/engine.h"

#define ENGINE_MAX_COUNT 16

/* By rank. */
struct engine_list {
    const struct engine *items[ENGINE_MAX_COUNT];
    size_t count;
};

struct engine_list engine_list_all(void);
/* The engines to try for this command line; at least one. `asked` is the word after --engine, or NULL. */
bool engine_list_candidates(const struct options *options, const char *asked, struct engine_list *candidates,
                            struct error *error);

/* The closing line, which says how far a profile can be trusted. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/model/facts.h"

/* The main cause of each weakness and its fix, from the stage that knows; "" where there is none. */
struct advice {
    char truncated[512];
    char unnamed[512];
};

void summary_say(const struct profile_facts *facts, const struct advice *advice, const struct diagnostics *diagnostics);

/* The closing line, which says how far a profile can be trusted. */
#pragma once

#include "fold/symbols/advice.h"
#include "formats/core/diagnostics.h"
#include "formats/model/facts.h"

void summary_say(const struct profile_facts *facts, const struct advice *advice, const struct diagnostics *diagnostics);

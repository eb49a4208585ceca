#include "render/analysis/gate/single_run.h"

#include <math.h>

#include "render/analysis/diff/measurements.h"
#include "render/analysis/gate/user_code.h"
#include "render/analysis/pattern.h"

/* A busy neighbour slows all functions alike, so the two runs show no sign of it. It seldom reaches this factor. */
#define LARGEST_LOAD 1.5

/* The kernel's entries for interrupts, which do the work of the whole machine on whatever stack is running. */
static const char interrupt[] = "^(?:asm_sysvec_|asm_common_interrupt|el[01][ht]_64_irq)";

static bool is_guessed(const struct comparison *comparison)
{
    const struct noise *noise = &comparison->measurements->noise;
    return !noise_is_measured(noise) && !noise->ignored && !comparison->drift_stated;
}

bool single_run_load_explains(const struct comparison *comparison, struct change change)
{
    return is_guessed(comparison) && comparison->resources[RESOURCE_ELAPSED].known &&
           strcmp(comparison->profile->facts.unit, UNIT_NANOSECONDS) == 0 &&
           !comparison->resources[RESOURCE_INSTRUCTIONS].change.beyond_noise &&
           fmax(change.before, change.after) < LARGEST_LOAD * fmin(change.before, change.after);
}

/* Where the stack happens to lie can make one small function of the C library ten times slower for a whole run. */
static bool is_only_inside_library(const struct comparison *comparison, const struct finding *finding)
{
    const char *entry = user_code_library_entry(finding);
    string_id name = entry ? interner_find(&comparison->profile->strings, span_of(entry)) : 0;
    return name && !comparison_of_function(comparison, name, MEASURE_TOTAL).beyond_noise;
}

static bool is_in_interrupt(const struct finding *finding)
{
    for (size_t i = 0; i < finding->callers.count; i++)
        if (pattern_matches(interrupt, span_of(finding->callers.items[i])))
            return true;
    return pattern_matches(interrupt, span_of(finding->function));
}

const char *single_run_doubt(const struct comparison *comparison, const struct finding *finding)
{
    if (!is_guessed(comparison))
        return NULL;
    if (!finding->function || finding->most_in)
        return single_run_load_explains(comparison, finding->change) ? "a change in the machine's load looks the same"
                                                                     : NULL;
    if (is_in_interrupt(finding))
        return "that is the work of an interrupt";
    return is_only_inside_library(comparison, finding) ? "the library's call as a whole is within noise" : NULL;
}

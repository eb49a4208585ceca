#include "fold/symbols/naming.h"

#include <math.h>
#include <stdlib.h>

#include "fold/symbols/binary_advice.h"
#include "formats/core/map.h"

/* The names that are missed most are those of the functions in which the time is spent. */
#define LEAF_WEIGHT 16

void naming_count(const struct profile *unresolved, const struct naming *namings, struct profile_facts *facts,
                  struct advice *advice)
{
    double *through = memory_alloc(profile_stack_count(unresolved), sizeof *through);
    CLEANUP(map_deinit) struct map unnamed = {0};
    struct binary *worst = NULL;
    for (stack_id id = (stack_id)profile_stack_count(unresolved) - 1; id > ROOT_STACK; id--) {
        struct stack stack = profile_stack(unresolved, id);
        const struct naming *naming = &namings[stack.frame];
        through[id] += profile_samples(unresolved, id);
        through[stack.parent] += through[id];
        uint64_t count = (uint64_t)llround(fmin(through[id], 0x1p48));
        facts->counts[COUNT_FRAMES] += naming->outcome != NAMING_NOT_CODE ? count : 0;
        facts->counts[COUNT_NAMED] += naming->outcome == NAMING_NAMED ? count : 0;
        double own = fmin(profile_samples(unresolved, id), 0x1p48);
        advice->leaves += own;
        advice->unnamed_leaves += naming->outcome == NAMING_UNNAMED ? own : 0;
        if (naming->outcome == NAMING_UNNAMED && naming->binary) {
            uint64_t sum = *map_slot(&unnamed, (uintptr_t)naming->binary) += count + (uint64_t)own * LEAF_WEIGHT;
            worst = sum > map_get(&unnamed, (uintptr_t)worst) ? naming->binary : worst;
        }
    }
    if (worst)
        binary_advise(worst, advice->unnamed, sizeof advice->unnamed);
    free(through);
}

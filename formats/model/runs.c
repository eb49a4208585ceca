#include "formats/model/runs.h"

#include <stdlib.h>

void runs_deinit(struct runs *runs)
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++)
            profile_destroy(runs->sides[side].items[i]);
        free(runs->sides[side].items);
    }
    *runs = (struct runs){0};
}

const char *runs_side_name(enum side side)
{
    return side == SIDE_BEFORE ? "before" : "after";
}

const char *runs_pairing_name(enum pairing pairing)
{
    static const char *const names[PAIRINGS] = {[PAIRING_TOGETHER] = "together", [PAIRING_IN_TURN] = "in-turn"};
    return names[pairing];
}

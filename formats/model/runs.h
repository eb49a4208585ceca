/* The runs on the two sides of a comparison, each a profile of its own. */
#pragma once

#include "formats/model/profile.h"

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDES,
};

/* With a pairing, both sides have as many runs, and those at one index are a round: they met the same machine. */
enum pairing {
    PAIRING_NONE,
    PAIRING_TOGETHER,
    PAIRING_IN_TURN,
    PAIRINGS,
};

/* Starts zeroed, and owns its profiles. */
struct runs {
    ARRAY(struct profile *) sides[SIDES];
    enum pairing pairing;
};

void runs_deinit(struct runs *runs);
/* "before" or "after". */
const char *runs_side_name(enum side side);
/* "together" or "in-turn"; NULL for none. */
const char *runs_pairing_name(enum pairing pairing);

/* How many of a profile's frames got a name. */
#pragma once

#include "fold/symbols/advice.h"
#include "fold/symbols/binary.h"
#include "formats/model/profile.h"

/* What became of each frame of a profile whose frames were named. */
struct naming {
    enum {
        NAMING_NOT_CODE,
        NAMING_NAMED,
        NAMING_UNNAMED
    } outcome;
    struct binary *binary; /* of an unnamed frame, or NULL */
};

/* Adds to COUNT_FRAMES and COUNT_NAMED, and advises on the binary whose names are missed most. `namings` is by frame
 * id.
 */
void naming_count(const struct profile *unresolved, const struct naming *namings, struct profile_facts *facts,
                  struct advice *advice);

/* Turns a profile's stacks into pprof's locations, and writes the mappings, functions and locations that they use. A
 * location is a real frame with the frames inlined into it. */
#pragma once

#include "formats/codecs/pprof/encoder.h"
#include "formats/core/map.h"
#include "formats/model/profile.h"

struct pprof_locations {
    const struct profile *profile;
    struct pprof_encoder *encoder;
    struct mapping_plan *mappings; /* by module id, then one for each kind of frame that has no module */
    struct stack_place *places;    /* by stack id */
    ARRAY(struct location_plan) plans;
    struct map functions; /* name << 32 | file -> id */
    uint64_t function_count;
    ARRAY(uint64_t) path;
};

/* Writes the mappings. */
void pprof_locations_init(struct pprof_locations *locations, const struct profile *profile,
                          struct pprof_encoder *encoder);
void pprof_locations_deinit(struct pprof_locations *locations);
/* The ids of the stack's locations, the leaf first, valid until the next call. Writes those that are new. */
uint64_t *pprof_locations_of(struct pprof_locations *locations, stack_id stack, size_t *count);

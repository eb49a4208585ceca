/* Counts stacks of sites, and turns them into named stacks when asked. Naming late lets other threads do it meanwhile,
 * and lets a JIT finish its map. */
#pragma once

#include "fold/symbols/advice.h"
#include "fold/unwind/unwinder.h"

struct tally {
    struct symbolizer *symbolizer;
    struct profile *stacks;     /* of sites */
    ARRAY(struct site *) sites; /* by frame id */
    /* The last sample's, from the root. The next mostly begins alike. */
    ARRAY(struct tally_step {
        struct site *site;
        stack_id stack;
    })
    path;
    bool keeps_steps;
};

void tally_init(struct tally *tally, struct symbolizer *symbolizer, bool keeps_steps);
void tally_deinit(struct tally *tally);
/* The stack in `stacks`, for sink_add_to. `frames` has the leaf first. */
stack_id tally_stack(struct tally *tally, const struct site_list *frames);
/* Whether it is time to flush: stacks of addresses are many more than stacks of names. */
bool tally_is_large(const struct tally *tally);
/* Moves all that has been counted into `profile`. */
void tally_flush(struct tally *tally, struct profile *profile, struct advice *advice);
void tally_clear(struct tally *tally);

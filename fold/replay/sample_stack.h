/* The stack of one sample, from whatever the recording has: a kernel chain, registers and a stack copy, a user chain,
 * LBR entries, or just an address. */
#pragma once

#include "fold/replay/mappings.h"
#include "fold/unwind/unwinder.h"

struct stack_builder {
    struct sites *sites;
    struct mapper *mapper;
    struct buffer chain; /* starts zeroed */
};

/* Appends to `frames`, the leaf first. */
enum stack_ending sample_stack_build(struct stack_builder *builder, const struct sample_record *sample,
                                     const struct process *process, struct site_list *frames);

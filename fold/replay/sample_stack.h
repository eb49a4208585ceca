/* The stack of one sample, from whatever the recording has: a kernel chain, registers and a stack copy, a user chain,
 * LBR entries, or just an address. */
#pragma once

#include "fold/replay/mappings.h"
#include "fold/unwind/unwinder.h"

struct stack_builder {
    struct sites *sites;
    struct mapper *mapper;
    /* The rest starts zeroed. */
    const struct arch *arch_32, *arch_64; /* of the recording's programs */
    struct completion *completion;
    struct buffer chain;
};

void stack_builder_deinit(struct stack_builder *builder);
/* Appends to `frames`, the leaf first. */
enum stack_ending sample_stack_build(struct stack_builder *builder, const struct sample_record *sample,
                                     struct thread *thread, struct site_list *frames);

/* From registers and a copy of the stack to sites. The head of unwinder.c explains how. */
#pragma once

#include "fold/unwind/sites.h"

enum stack_ending {
    ENDING_ROOT,
    ENDING_UNKNOWN, /* there is no telling whether the last frame is the root */
    ENDING_PAST_COPY,
    ENDING_NO_COPY,     /* the kernel could not read the stack at all */
    ENDING_OTHER_STACK, /* the caller is on a stack that was not copied */
    ENDING_NO_FILE,
    ENDING_NO_WAY,
    ENDING_CHAIN,   /* the recorder's own chain stops short */
    ENDING_NO_LINK, /* the leaf's caller may be in a link register that was not recorded */
    ENDING_NO_ARCH,
    STACK_ENDINGS,
};

struct site_frame {
    struct site *site;
    uint64_t sp; /* the frame's stack memory runs from here up to its caller's `sp`; 0 where it is not known */
};

struct site_list {
    struct site_frame *items;
    size_t count, capacity;
};

/* Appends a frame whose stack pointer is not known. */
static inline void site_list_add(struct site_list *frames, struct site *site)
{
    ARRAY_PUSH(frames, (struct site_frame){site, 0});
}

/* What a thread's whole stacks have shown of its outermost frame after the start-up code. Starts zeroed, and is zeroed
 * again when the thread starts another program. */
struct stack_base {
    struct site *site, *caller;
    uint64_t cfa;
};

struct unwind_input {
    struct sites *sites;
    const struct address_space *space;
    struct stack_copy stack;
    struct span chain;             /* the recorder's user addresses, 64 bits each, the leaf first; may be empty */
    bool chain_has_calls;          /* its addresses are of calls, as LBR gives them, not return addresses */
    bool in_kernel;                /* the thread may stand just after a system call */
    struct completion *completion; /* one for all threads */
    struct stack_base *base;
};

/* Appends to `frames`, the leaf first. */
enum stack_ending unwind_stack(const struct unwind_input *input, struct registers registers, struct site_list *frames);

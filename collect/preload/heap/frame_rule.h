/* How to get from a frame to its caller, for the simple rules that nearly all compiled code has at its calls. */
#pragma once

#include <stdint.h>

enum rule_kind {
    RULE_COMPLEX, /* only the full unwinder can do it */
    RULE_LAST,    /* the root of a stack */
    RULE_FROM_SP,
    RULE_FROM_FP,
    RULE_GUESSED, /* code without unwind tables, which may keep a frame pointer */
};

/* The caller's stack pointer is `frame_words` above SP or FP, and the return address is the word below it. With a link
 * register it is the word above the saved FP. */
struct frame_rule {
    uint32_t kind : 3;
    uint32_t saved_fp_words : 8; /* below the caller's stack pointer; 0 where FP is unchanged */
    uint32_t frame_words : 21;
};

/* From the .eh_frame of the module that holds the call. */
struct frame_rule frame_rule_find(uintptr_t return_address);

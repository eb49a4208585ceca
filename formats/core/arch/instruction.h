/* What the unwinder needs to know of a machine instruction, in terms that fit any processor: where control goes next,
 * and how the values of registers move. Registers are slots of the architecture's table. */
#pragma once

#include "formats/core/span.h"

/* In bytes, on any processor. A call may have prefixes besides, and is still one without them. */
#define LONGEST_INSTRUCTION 15
#define LONGEST_CALL 7

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* as FLOW_NEXT, and it does nothing */
    FLOW_CALL,
    FLOW_BRANCH, /* to the target, or to the next instruction */
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_STOP, /* a trap */
};

struct move {
    enum {
        MOVE_COPY,  /* to = from + offset. From SLOT_NONE comes a value that is not followed. */
        MOVE_LOAD,  /* to = memory[from + offset] */
        MOVE_STORE, /* memory[to + offset] = from */
    } kind;
    uint8_t to, from;
    int32_t offset;
};

struct instruction {
    uint8_t size;
    enum flow flow;
    bool is_direct; /* whether `target` is where a call, branch or jump goes */
    uint64_t
        target; /* if not: the fixed address from which it, or the stub that it starts, loads its destination; or 0 */
    uint64_t relative_address, constant; /* numbers in any other instruction that may be addresses of code, or 0 */
    uint8_t move_count;
    struct move moves[4]; /* in order. Those of a call or a return leave out the return address. */
};

/* Works out how to leave a function from its machine code, where no table says. */
#pragma once

#include "fold/symbols/binary.h"
#include "fold/unwind/machine.h"
#include "formats/core/interner.h"
#include "formats/core/map.h"

/* register + addend, or memory[register + offset] + addend. Not known where `slot` is SLOT_NONE. */
struct traced_value {
    uint16_t slot, is_loaded;
    int32_t offset, addend;
};

/* The caller's registers in terms of those at an instruction. Where calls push the return address, the PC is given by
 * its place in memory. */
struct traced_rule {
    struct traced_value caller[ARCH_MAX_REGISTERS];
    uint32_t is_sure; /* or it may have been read from the code of another function */
};

/* All the code that runs in one call of a function, and in the functions to which that jumps. */
struct traced_function {
    struct map states;     /* by the offset of each instruction, and of the last byte of each call */
    bool is_open;          /* it may go on in code that was not found */
    bool returns;          /* a return was found */
    bool is_contradictory; /* one was found that leaves the stack uneven, so this is no function's start */
};

/* The traces of a binary whose file has been found, or else of one generated function. `arch` has `decode`, and the
 * rest starts zeroed. */
struct tracer {
    struct binary *binary;
    struct span function;
    const struct arch *arch;
    ARRAY(struct traced_function *) functions;
    struct map by_entry;
    struct interner kept;
};

/* Results last until tracer_deinit. An offset is of an instruction, or with `in_call` of the last byte of a call. */
void tracer_deinit(struct tracer *tracer);
const struct traced_function *tracer_function(struct tracer *tracer, uint64_t entry);
/* From what the code has done since `entry`; NULL if that does not tell. It counts from the stack pointer if it can. */
const struct traced_rule *tracer_rule_since_entry(struct tracer *tracer, uint64_t entry, uint64_t offset);
/* The same for a stripped file, from the nearest code before `offset` that looks like a function's start. */
const struct traced_rule *tracer_rule_since_prologue(struct tracer *tracer, uint64_t offset);
/* From what the code will do until it returns; NULL if that does not tell. It is not sure if the only way out leads
 * through a jump that may be a switch, or past a call that may never return. */
const struct traced_rule *tracer_rule_until_return(struct tracer *tracer, uint64_t offset, bool in_call);

/* Whether the frame pointer points at a record of this call. */
bool tracer_has_frame_record(struct tracer *tracer, uint64_t entry, uint64_t offset);
/* How far above the stack pointer that is; false if there is no record, or that varies. */
bool tracer_record_height(struct tracer *tracer, uint64_t entry, uint64_t offset, int64_t *height);
/* Whether the link register still holds the return address. */
bool tracer_holds_link(struct tracer *tracer, uint64_t entry, uint64_t offset);

/* Turns `registers` into the caller's. On any result but STEP_DONE they are left as they were. */
enum step_result traced_step(const struct traced_rule *rule, const struct arch *arch, const struct stack_copy *stack,
                             struct registers *registers);

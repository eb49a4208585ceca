/* Reading machine code, for where no table says what a function does. One set of functions per architecture. */
#pragma once

#include "formats/core/span.h"

#define LONGEST_CALL 8

enum call_kind {
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT,
};

/* The frame that a function's first instructions build. */
struct prologue {
    uint32_t depth;          /* from the stack pointer up to the return address; at least this, if it was cut short */
    uint32_t saved_fp_below; /* from the return address down to the caller's frame pointer; 0 if that is not saved */
    bool sets_fp;
};

struct code_reader {
    /* Whether `before`, the bytes that end at `return_address`, end in a call. */
    enum call_kind (*call_before)(struct span before, uint64_t return_address, uint64_t *target);
    /* `code` runs from the function's start to the current instruction. */
    struct prologue (*read_prologue)(struct span code);
    /* Whether `code` starts with a return, so that the frame has been taken down. */
    bool (*is_return)(struct span code);
    /* The address of the table entry that a PLT stub jumps through, or 0. */
    uint64_t (*plt_slot)(struct span stub, uint64_t address);
};

/* By ELF's e_machine; NULL where there is none. */
const struct code_reader *code_reader_for(unsigned machine);

/* A stopped thread's registers, and the system call that it is returning from. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "formats/core/error.h"

#define REGISTERS_MAX_WORDS 64
#define CALL_MAX_ARGUMENTS 6

struct registers {
    uint64_t words[REGISTERS_MAX_WORDS]; /* NT_PRSTATUS */
    bool native;                         /* false for a 32-bit program, whose call is not decoded */
    long call;                           /* or NO_CALL */
    uint64_t arguments[CALL_MAX_ARGUMENTS];
    int64_t result;
};

/* Whether a system call that a stop has cut short can be made again on this processor. */
bool registers_check_support(struct error *error);
bool registers_read(pid_t tid, struct registers *registers);
bool registers_have_same_frame(const struct registers *a, const struct registers *b);
/* Whether a call with this result, seen in a stop, was ended by a signal or the stop before it had done anything. */
bool registers_is_interruption(int64_t result);

/* Where the stop made the call fail with EINTR, has the kernel make it again. */
void registers_restart_call(pid_t tid, const struct registers *registers);
/* For a thread that had `registers` as it left a call: sends it back to the same instruction, to make this call. */
bool registers_repeat_call(pid_t tid, const struct registers *registers, long call,
                           const uint64_t arguments[CALL_MAX_ARGUMENTS]);
/* Puts it back as it was, with this result. */
bool registers_end_call(pid_t tid, const struct registers *registers, int64_t result);

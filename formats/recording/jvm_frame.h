/* A frame of HotSpot's interpreter on x86-64, in words below its frame pointer. collect finds the methods of a stack by
 * this, and fold walks it. */
#pragma once

enum {
    JVM_FRAME_CALLER_SP = 1, /* as it was before the interpreter made room for locals */
    JVM_FRAME_METHOD = 3,
    JVM_FRAME_BYTECODE = 8, /* as of the last call; the running frame has it in r13 */
    JVM_FRAME_WORDS = 9,    /* the last points to itself, or just below if the method holds locks */
};

/* The memory that a process has before its first allocation, which a leak check must scan. */
#pragma once

#include "collect/preload/core/process.h"

struct initial_memory {
    /* Anonymous memory that exists this early is the loader's: its lists, and the first thread's descriptor and
     * thread-local variables. */
    struct ranges ranges;
    uintptr_t first_descriptor, first_stack;
    char **first_environment;
    size_t environment_count;
    bool is_incomplete;
};

extern HIDDEN struct initial_memory initial_memory;

/* Before the first allocation, and before the library maps any memory of its own. */
void initial_memory_note(void);

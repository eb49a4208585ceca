/* Stops the other threads for the leak check. They never run again: resuming them would make their system calls fail
 * with EINTR, and the process is ending anyway. */
#pragma once

#include "collect/preload/core/signal_stack.h"
#include "collect/preload/machine.h"

/* It lives on its thread's stack. */
struct stopped_thread {
    struct machine_registers registers;
    uintptr_t descriptor; /* pthread_self */
    struct range signal_stack;
    pid_t tid;
    struct stopped_thread *next;
};

/* Puts the other threads in a list. False where some did not stop in time, or could not be listed. */
bool other_threads_stop(struct stopped_thread **threads);

/* Tells collect of each program that a process starts. One that does not load the library cannot speak for itself, and
 * a leak check must not pass in silence over it. */
#pragma once

/* Beforehand, because dlsym is not safe in the child of a vfork. */
void exec_hooks_find_next(void);

/* Where a leak check starts: globals, thread-local storage, stacks, registers and the program's anonymous mappings. */
#pragma once

#include "collect/preload/leaks/other_threads.h"
#include "collect/preload/leaks/reachability.h"

/* Adds the modules' writable segments. Asks the loader, so it comes before the lock is taken and the threads stop. */
bool roots_note_modules(void);
/* The calling thread as it was when it called `function`. The frames since then are none of the program's, and their
 * unused slots hold old pointers. Not under the lock either. */
void roots_describe_caller(struct stopped_thread *self, uintptr_t function);

/* `threads` starts with the calling one. */
void roots_mark(struct reachability *reach, const struct stopped_thread *threads);

/* Starts a target's command. Its process is first held before exec, so that an engine can attach to it and miss
 * nothing, or be refused with no harm done. */
#pragma once

#include "collect/target/target.h"

/* As env(1) has them. */
enum launch_status {
    EXIT_COLLECT_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Changes this process's signals and limits, and notes what the program is to get back. */
void launch_prepare_self(struct target *target);
/* Makes the held process. Call it before there is a second thread. It exits if collect dies first. */
bool launch_hold(struct target *target, struct error *error);
/* Ends a process that is still held, and forgets the variables that were meant for it. */
void launch_discard(struct target *target);
/* Lets it exec. `exec_report` then becomes readable. */
void launch_release(struct target *target);
/* Reads and closes `exec_report`: false if the exec failed. The process then exits with 126 or 127. */
bool launch_check_exec(struct target *target, struct error *error);
/* Whether a child of collect has ended and waits to be reaped; until then its clocks can be read. */
bool launch_has_ended(pid_t child);
/* Notes the process's exit, if it has exited. Leaves its ptrace stops to whoever traces it. */
void launch_reap(struct target *target);
/* Where exec would find the program. To be freed; NULL if nowhere. */
char *launch_find_program(const char *name);

/* Ctrl-C reaches every tool of a pipeline, but only the profiled program should end: the others finish their input. */
#pragma once

/* Call before reading. If standard input is a pipe, the first SIGINT is let pass; a second ends the process. */
void interrupt_survive_once(void);

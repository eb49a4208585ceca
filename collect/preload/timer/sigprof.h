/* Shares SIGPROF with the program. Many programs reset, catch or block every signal, which would end them at the first
 * sample or hide their work. The hooks here keep our handler in place and the signal unblocked, remember the action
 * that the program asked for, and apply it to each SIGPROF that is not from our timers. */
#pragma once

void sigprof_take_over(void);
/* In the calling thread. */
void sigprof_unblock(void);

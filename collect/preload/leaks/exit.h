/* Runs the leak check as the process ends, by exit or by _exit. */
#pragma once

/* From the library's constructor. */
void exit_arrange_check(void);

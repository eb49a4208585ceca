/* Inputs and binaries are mapped, so one that another process shortens meanwhile faults where it is next read. */
#pragma once

/* From now on such a fault ends the process with a message and status 1, and not by SIGBUS. */
void mapped_fault_explain(void);

/* What /proc adds while the recorded process is still alive, as in a container. Its id may have been reused, so
 * whatever is found here is checked like any other file. */
#pragma once

#include "fold/symbols/binary.h"
#include "formats/recording/reader.h"

/* Offers the file of a mapping record, if the process leads to it: it may be in the process's own mount namespace, or
 * have been deleted or replaced. */
void live_process_offer_file(struct binary *binary, const struct record *record);
/* Sets who the JIT runs as, and where it has its map. */
void live_process_describe_jit(struct binary *binary);

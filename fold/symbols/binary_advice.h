/* What to tell the user about a binary whose code cannot be named in full. */
#pragma once

#include "fold/symbols/binary.h"
#include "fold/symbols/debug_info.h"
#include "formats/core/diagnostics.h"

/* Warns if its file is changed, untrusted or doubtful, or lacks a part. `debug_info` may be NULL. */
void binary_warn(const struct binary *binary, const struct debug_info *debug_info, const char *input_name,
                 const struct diagnostics *diagnostics);
/* Writes what would give its frames their names. */
void binary_advise(struct binary *binary, char *advice, size_t size);
/* The same for one whose own file is missing, though its debug file may be there. */
void binary_advise_missing(struct binary *binary, char *advice, size_t size);

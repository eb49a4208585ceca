/* POSIX has a utility named fold, and scripts that call it must keep working with ours first on the PATH. */
#pragma once

#include "formats/core/error.h"

/* Whether the arguments hold one of its options: -b, -c, -s, -w, -NUMBER, or a long form of these. */
bool system_fold_is_meant(char **argv);
/* Runs the next fold on the PATH in place of this process. Returns only on failure. */
bool system_fold_run(char **argv, struct error *error);

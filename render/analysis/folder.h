/* The files in a folder of runs, of profiles or of a history. */
#pragma once

#include "formats/core/arena.h"
#include "formats/core/options.h"

/* Appends the path of each entry that is not hidden, with "run-2" before "run-10". The paths live in `texts`. False,
 * with errno set, if the folder cannot be listed. */
bool folder_list(const char *folder, struct option_texts *paths, struct arena *texts);

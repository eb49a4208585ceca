/* A recording of collect --against: each of its runs becomes a profile of its own. */
#pragma once

#include "formats/core/input.h"
#include "formats/model/runs.h"

/* Reads the run that comes next in the input. */
typedef struct profile *paired_run_reader(void *context, struct input *input, const struct diagnostics *diagnostics,
                                          struct error *error);

/* Whether the input is such a recording. Consumes nothing. */
bool paired_follows(struct input *input);
/* Fills `runs` with one whole round or more. What each run has to warn of is said once. */
bool paired_read(struct input *input, paired_run_reader *read_run, void *context, struct runs *runs,
                 const struct diagnostics *diagnostics, struct error *error);
/* Gives the baseline's command the name of the program's, as from "old" to "new", so that their stacks meet in a diff.
 * Those are the heaviest first frames that only one side has. */
void paired_match_commands(struct runs *runs);

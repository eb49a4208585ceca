/* Making up, before a comparison, for what a run spent and its samples do not show. */
#pragma once

#include "formats/model/profile.h"

/* The share of its samples that the recorder lost. */
double missing_time_lost_share(const struct profile *run);
/* Spreads the lost samples over the others. They say nothing of the program, and would pass for a change. */
void missing_time_spread_lost(struct profile *run);
/* Puts the kernel time that only the header states under the run's command, as the frame "[kernel]". */
void missing_time_add_kernel(struct profile *run);
/* Whether the weights are nanoseconds on a CPU. */
bool missing_time_is_cpu(const struct profile_facts *facts);

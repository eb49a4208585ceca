/* How the scheduler treated each thread of a timeline, in folded text: one comment line each.
 *
 *     # flamepipe-sched {"pid":7,"tid":8,"name":"prog","run_ns":5000,"switches":2,"delays":2,...}
 */
#pragma once

#include <stdio.h>

#include "formats/model/profile.h"

#define SCHEDULE_LINE_PREFIX "# flamepipe-sched "

void schedule_lines_write(const struct profile *profile, FILE *stream);
/* Adds the thread to the profile. False if the line is damaged. */
bool schedule_line_parse(struct profile *profile, struct span line, struct thread_schedule *schedule);

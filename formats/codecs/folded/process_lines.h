/* The processes of a timeline in folded text, one comment line each. docs/reference/formats.md describes the fields. */
#pragma once

#include <stdio.h>

#include "formats/model/profile.h"

#define PROCESS_LINE_PREFIX "# flamepipe-process "

void process_lines_write(const struct profile *profile, FILE *stream);
/* `line` starts with the prefix. The labels are added to `profile`. False if the line is damaged. */
bool process_line_parse(struct profile *profile, struct span line, struct profile_process *process);

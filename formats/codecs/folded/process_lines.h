/* The processes of a timeline in folded text, one comment line each. docs/reference/formats.md describes the fields. */
#pragma once

#include <stdio.h>

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

#define PROCESS_LINE_PREFIX "# flamepipe-process "

void process_lines_write(const struct profile *profile, FILE *stream);
/* `line` starts with the prefix. The labels are added to `profile`. False if the line is damaged. */
bool process_line_parse(struct profile *profile, struct span line, struct profile_process *process);

/* These two serve the lines of threads as well. The text has no ';', so that an edit of frames finds none there. */
void process_line_add_text(struct buffer *out, const char *key, struct span text);
/* Sorts the lines, writes each with its closing brace, and frees them and the list. */
void process_lines_finish(char **lines, size_t count, FILE *stream);

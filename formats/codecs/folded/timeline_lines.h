/* The timeline in folded text: for each stack, comment lines that hold its steps.
 *
 *     # flamepipe-at main;f {"threads":[{"pid":7,"tid":8,"name":"a","state":"running","steps":"..."}],"check":N}
 *
 * A line spells its stack as the stack's own line does, and needs no other, so grep and sed treat the two alike.
 * docs/reference/formats.md describes the fields. */
#pragma once

#include <stdio.h>

#include "formats/codecs/folded/stack_text.h"

/* True also for a line of process_lines.h or schedule_lines.h, and for one that has lost its prefix, with its first
 * frame, to sed. */
bool timeline_line_is(struct span line);
void timeline_lines_write(const struct profile *profile, FILE *stream);

/* Gathers the steps and processes of such lines. Starts zeroed but for `stacks.profile`, whose ids the steps have. */
struct timeline_lines {
    struct stack_parser stacks;
    struct timeline steps;
    ARRAY(struct profile_process) processes;
    ARRAY(struct thread_schedule) schedules;
    unsigned decimals; /* of their weights */
    bool has_any, is_damaged;
};

void timeline_lines_deinit(struct timeline_lines *lines);
void timeline_lines_add(struct timeline_lines *lines, struct span line);

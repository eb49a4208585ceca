/* The lines that a reader could make nothing of: counted, with the first kept for the warning. Starts zeroed. */
#pragma once

#include "formats/core/input.h"

enum {
    HEADING_LINES = 3, /* what a person may put above a profile, such as a title and a prompt */
};

struct skipped_lines {
    uint64_t count, bytes;
    uint64_t first_number;
    char first[100];
    size_t first_size;
    bool shortened;
};

void skipped_add(struct skipped_lines *skipped, uint64_t line_number, struct span line);
/* Adds those of another part of the input, whose line numbers start after `lines_before`. */
void skipped_merge(struct skipped_lines *into, const struct skipped_lines *from, uint64_t lines_before);
/* Whether they make up most of a text of this size. A title and a prompt never do, however short the rest is. */
bool skipped_is_most(const struct skipped_lines *skipped, uint64_t text_size);
/* Warns, if there are any, that they are not `expected`, such as "folded stacks". */
void skipped_report(const struct skipped_lines *skipped, const struct input *input, const char *expected,
                    const struct diagnostics *diagnostics);
/* For text whose writer ends every line, where the last has no end. */
void skipped_warn_unended(const struct input *input, const struct diagnostics *diagnostics);

/* Where warnings, notes and progress go. `main` owns one and hands it down. Each message is written as one line, with
 * control bytes made harmless, so any thread may call these. NULL discards. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "formats/core/error.h"

struct diagnostics {
    const char *tool;
    FILE *stream;
    bool quiet; /* errors only */
};

/* "TOOL: warning: ..." */
void diagnostics_warn(const struct diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2, 3);
/* "TOOL: ..." */
void diagnostics_note(const struct diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints the error even when quiet, and returns its exit status. */
int diagnostics_fail(const struct diagnostics *diagnostics, const struct error *error);
/* A line that the next message overwrites; on a terminal only. An empty text clears it. */
void diagnostics_progress(const struct diagnostics *diagnostics, const char *text);
/* A copy that is never quiet, for a warning that a check means less than it seems to. */
static inline struct diagnostics diagnostics_unsilenced(const struct diagnostics *diagnostics)
{
    return (struct diagnostics){.tool = diagnostics->tool, .stream = diagnostics->stream};
}

/* Whether `stream` is a terminal on which the user has not turned colour off. */
bool diagnostics_may_colour(FILE *stream);

/* The error convention: a function that can fail takes a `struct error *` last, fills it, and returns false or NULL.
 * Callers add context with error_prefix. Only `main` prints it. */
#pragma once

#include <stdbool.h>

#include "formats/core/memory.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_BAD_INPUT = 1,
    EXIT_USAGE = 2,
    EXIT_GATE = 3,
};

struct error {
    enum exit_status status;
    char message[1020]; /* the cause and what to do, without the tool's name */
};

void error_fill(struct error *error, enum exit_status status, int errno_value, const char *format, ...)
    PRINTF_LIKE(4, 5);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets the static analyser see that the macros below are false, and the compiler accept them as statements. */
static inline bool error_false(void)
{
    return false;
}

/* All are false, for `return error_set(error, "...");`. */
#define error_set(error, ...) (error_fill(error, EXIT_BAD_INPUT, 0, __VA_ARGS__), error_false())
#define error_usage(error, ...) (error_fill(error, EXIT_USAGE, 0, __VA_ARGS__), error_false())
/* Adds ": " and the text of `errno_value`. */
#define error_system(error, errno_value, ...)                                                                          \
    (error_fill(error, EXIT_BAD_INPUT, errno_value, __VA_ARGS__), error_false())
/* Puts the text and ": " in front of the message. */
#define error_prefix(error, ...) (error_prepend(error, __VA_ARGS__), error_false())

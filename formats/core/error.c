#include "formats/core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add_cause(struct error *error, const char *cause)
{
    size_t used = strlen(error->message);
    size_t room = sizeof error->message - used;
    snprintf(error->message + used, room, ": %.*s", (int)room, cause);
}

void error_fill(struct error *error, enum exit_status status, int errno_value, const char *format, ...)
{
    /* Filled apart, so that an argument may be the old message. */
    struct error filled = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    va_end(arguments);
    if (errno_value)
        add_cause(&filled, strerror(errno_value));
    *error = filled;
}

void error_prepend(struct error *error, const char *format, ...)
{
    struct error longer = {.status = error->status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(longer.message, sizeof longer.message / 2, format, arguments);
    va_end(arguments);
    add_cause(&longer, error->message);
    *error = longer;
}

#include "formats/core/diagnostics.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/core/text.h"

#define CLEAR_LINE "\r\033[K"

static bool is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && terminal && strcmp(terminal, "dumb") != 0;
}

/* One write for the whole line, since the three tools share a terminal. */
static void say(const struct diagnostics *diagnostics, const char *level, const char *text, const char *ending)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_format(&line, "%s: %s", diagnostics->tool, level);
    text_add_printable(&line, span_of(text));
    buffer_add(&line, span_of(ending));
    fwrite(line.data, 1, line.size, diagnostics->stream);
    fflush(diagnostics->stream);
}

PRINTF_LIKE(3, 0)
static void say_formatted(const struct diagnostics *diagnostics, const char *level, const char *format,
                          va_list arguments)
{
    if (!diagnostics || diagnostics->quiet)
        return;
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    say(diagnostics, level, text, "\n");
}

void diagnostics_warn(const struct diagnostics *diagnostics, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(diagnostics, "warning: ", format, arguments);
    va_end(arguments);
}

void diagnostics_note(const struct diagnostics *diagnostics, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(diagnostics, "", format, arguments);
    va_end(arguments);
}

int diagnostics_fail(const struct diagnostics *diagnostics, const struct error *error)
{
    if (diagnostics)
        say(diagnostics, "", error->message, "\n");
    return (int)error->status;
}

void diagnostics_progress(const struct diagnostics *diagnostics, const char *text)
{
    if (!diagnostics || diagnostics->quiet || !is_terminal(diagnostics->stream))
        return;
    fputs(CLEAR_LINE, diagnostics->stream);
    if (text[0])
        say(diagnostics, "", text, "\r");
}

bool diagnostics_may_colour(FILE *stream)
{
    const char *off = getenv("NO_COLOR");
    return !(off && off[0]) && is_terminal(stream);
}

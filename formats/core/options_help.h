/* What a command's option tables say, for people: used by options.c. */
#pragma once

#include "formats/core/options.h"

enum help_form {
    HELP_MAN,
    HELP_BASH,
    HELP_ZSH,
};

/* `groups` ends with NULL and has no repeats. */
void options_print_help(const struct command *command, const struct option_group *const *groups, bool all,
                        FILE *stream);
/* The man page, or a shell's completion function. */
void options_print_form(const struct command *command, const struct option_group *const *groups, enum help_form form,
                        FILE *stream);

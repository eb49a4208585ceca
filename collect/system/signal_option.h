/* Options that name a signal for collect to act on. */
#pragma once

#include "formats/core/error.h"

/* For option_spec.parse: USR1, SIGUSR1 or a number, into an int. */
bool signal_option_parse(void *field, const char *text, struct error *error);

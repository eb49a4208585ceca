/* Callgrind's text format, which cachegrind, Xdebug and KCachegrind share. */
#pragma once

#include "formats/reading/codec.h"

/* What the format has for a file or an object that is not known. */
#define CALLGRIND_UNKNOWN "???"
/* The caller that an export puts above all stacks where a root is also called; see writer.c. */
#define CALLGRIND_ALL_NAME "(all stacks)"

bool callgrind_read(struct importer *importer);
bool callgrind_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                     struct error *error);

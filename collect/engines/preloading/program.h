/* Tells beforehand whether the dynamic loader will preload a library into a program. */
#pragma once

#include "formats/core/error.h"

/* False, with the reason, for a static, privileged, sanitized or foreign program. A script is judged by its
 * interpreter. What cannot be found or read passes, since exec will say more. */
bool program_takes_preload(const char *name, struct error *error);

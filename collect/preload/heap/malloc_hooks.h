/* The hooks on malloc and its family. */
#pragma once

#include <stdbool.h>

/* False where the executable has a malloc of its own, which comes before the library's. */
bool malloc_hooks_are_used(void);

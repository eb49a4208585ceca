/* The hooks on malloc and its family. */
#pragma once

#include <stdbool.h>

/* False where the executable has a malloc of its own, which comes before the library's. */
bool allocator_is_hooked(void);

/* What a module's path says about it, for formats that say no more. */
#pragma once

#include "formats/model/profile.h"

#define KERNEL_MODULE_PATH "[kernel.kallsyms]"
#define JIT_MODULE_PATH "[jit]"

/* The path that an export gives to the frames of this kind that have no module; "" for native ones. */
const char *module_path_of_kind(enum frame_kind kind);
/* Not a shared library, nor a pseudo-file such as [vdso]. */
bool module_path_is_program(struct span path);
enum frame_kind module_path_kind(struct span path);

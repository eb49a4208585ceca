/* What a module's path says about it, for formats that say no more. */
#pragma once

#include "formats/model/profile.h"

/* The paths that an export gives to kernel and JIT frames that have no module. */
#define KERNEL_MODULE_PATH "[kernel.kallsyms]"
#define JIT_MODULE_PATH "[jit]"

/* Not a shared library, nor a pseudo-file such as [vdso]. */
bool module_path_is_program(struct span path);
enum frame_kind module_path_kind(struct span path);

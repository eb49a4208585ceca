/* The hooks on C++'s operator new and operator delete.
 *
 * The C++ runtime's operators call malloc, so calls are simply passed on to them. But an allocator such as tcmalloc
 * brings operators that do not, and there is nothing to pass on to when C++ arrives later by dlopen. In those two cases
 * the hooks call malloc and free themselves. */
#pragma once

void new_hooks_find_next(void);

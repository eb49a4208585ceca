/* The processes that run below others. */
#pragma once

#include "collect/system/procfs.h"

/* Appends to `found` the children of `roots`, then theirs, and so on. Leaves out `roots` themselves, and this process
 * with what is below it. */
void descendants_find(const struct pid_list *roots, struct pid_list *found);

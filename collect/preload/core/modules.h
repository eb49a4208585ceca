/* Keeps collect told of the code that is mapped.
 *
 * dlopen cannot be hooked, since it searches by who called it. But the loader allocates and frees while its list is
 * marked as changing, and the allocation hooks see that. */
#pragma once

#include <link.h>

#include "collect/preload/core/process.h"

struct module_changes {
    _Atomic uint32_t noticed, published;
};

extern HIDDEN struct module_changes module_changes;

static inline void modules_watch_loader(void)
{
    if (UNLIKELY(_r_debug.r_state != RT_CONSISTENT))
        atomic_fetch_add(&module_changes.noticed, 1);
}

static inline bool modules_have_changed(void)
{
    return atomic_load(&module_changes.noticed) != atomic_load(&module_changes.published);
}

/* Sends the new mappings. Where a file's code has gone, addresses may mean something new, and `forget`, which may be
 * NULL, is called. Needs the lock, and is safe in a signal handler. */
void modules_publish(void (*forget)(void));
/* Whether collect knows of code at this address. Needs the lock. */
bool modules_cover(uintptr_t address);
void modules_after_fork(void);

/* From the first to the last byte of the module that holds an address, or empty. Asks the loader. */
struct range modules_extent(uintptr_t address);

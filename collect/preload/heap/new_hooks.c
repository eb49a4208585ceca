#include "collect/preload/heap/new_hooks.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#include "collect/preload/core/process.h"

/* Each operator by its name in the Itanium C++ ABI. After the size or the block, each takes at most two more words:
 * a size, an alignment or a reference to std::nothrow. The second column is the alignment. */
#define NEW_OPERATORS(ROW)                                                                                             \
    ROW(_Znwm, 0)                                                                                                      \
    ROW(_Znam, 0)                                                                                                      \
    ROW(_ZnwmRKSt9nothrow_t, 0)                                                                                        \
    ROW(_ZnamRKSt9nothrow_t, 0)                                                                                        \
    ROW(_ZnwmSt11align_val_t, second)                                                                                  \
    ROW(_ZnamSt11align_val_t, second)                                                                                  \
    ROW(_ZnwmSt11align_val_tRKSt9nothrow_t, second)                                                                    \
    ROW(_ZnamSt11align_val_tRKSt9nothrow_t, second)

#define DELETE_OPERATORS(ROW)                                                                                          \
    ROW(_ZdlPv, 0)                                                                                                     \
    ROW(_ZdaPv, 0)                                                                                                     \
    ROW(_ZdlPvm, 0)                                                                                                    \
    ROW(_ZdaPvm, 0)                                                                                                    \
    ROW(_ZdlPvRKSt9nothrow_t, 0)                                                                                       \
    ROW(_ZdaPvRKSt9nothrow_t, 0)                                                                                       \
    ROW(_ZdlPvSt11align_val_t, 0)                                                                                      \
    ROW(_ZdaPvSt11align_val_t, 0)                                                                                      \
    ROW(_ZdlPvmSt11align_val_t, 0)                                                                                     \
    ROW(_ZdaPvmSt11align_val_t, 0)                                                                                     \
    ROW(_ZdlPvSt11align_val_tRKSt9nothrow_t, 0)                                                                        \
    ROW(_ZdaPvSt11align_val_tRKSt9nothrow_t, 0)

typedef void *new_operator(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_operator(void *block, uintptr_t second, uintptr_t third);

#define INDEX(name, alignment) INDEX##name,
#define NAME(name, alignment) #name,
enum {
    NEW_OPERATORS(INDEX) DELETE_OPERATORS(INDEX) OPERATOR_COUNT
};
static const char *const names[] = {NEW_OPERATORS(NAME) DELETE_OPERATORS(NAME)};

static struct {
    bool searched;
    void *next[OPERATOR_COUNT]; /* NULL where the hook does the work */
} state;

void new_hooks_find_next(void)
{
    if (state.searched)
        return;
    process_ensure_started();
    state.searched = true;
    /* A failed search allocates its message, and the second dlerror frees it. */
    bool was_inside = this_thread.inside;
    this_thread.inside = true;
    void *plain_new = dlsym(RTLD_NEXT, names[0]);
    if (plain_new && !(process.watches_heap && range_holds(process.allocator, (uintptr_t)plain_new)))
        for (size_t i = 0; i < OPERATOR_COUNT; i++)
            state.next[i] = dlsym(RTLD_NEXT, names[i]);
    while (dlerror())
        continue;
    this_thread.inside = was_inside;
}

static inline void *next_operator(size_t index)
{
    if (UNLIKELY(!state.searched))
        new_hooks_find_next();
    return state.next[index];
}

/* Out of memory, only the runtime's own operator can run the new-handler and throw. */
static new_operator *operator_for_failure(size_t index, uintptr_t caller)
{
    void *found = dlsym(RTLD_NEXT, names[index]);
    Dl_info module;
    if (!found && dladdr((void *)caller, &module)) {
        void *handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        found = handle ? dlsym(handle, names[index]) : NULL;
    }
    if (!found || range_holds(process.library, (uintptr_t)found))
        abort();
    return (new_operator *)found;
}

static inline void *allocate(size_t size, size_t alignment)
{
    size += size == 0;
    return alignment ? memalign(alignment, size) : malloc(size);
}

#define DEFINE_NEW(name, alignment)                                                                                    \
    HOOK new_operator name;                                                                                            \
    void *name(size_t size, uintptr_t second, uintptr_t third)                                                         \
    {                                                                                                                  \
        new_operator *next = (new_operator *)next_operator(INDEX##name);                                               \
        void *block = next ? NULL : allocate(size, alignment);                                                         \
        if (block)                                                                                                     \
            return block;                                                                                              \
        return (next ? next : operator_for_failure(INDEX##name, CALLER))(size, second, third);                         \
    }

#define DEFINE_DELETE(name, alignment)                                                                                 \
    HOOK delete_operator name;                                                                                         \
    void name(void *block, uintptr_t second, uintptr_t third)                                                          \
    {                                                                                                                  \
        delete_operator *next = (delete_operator *)next_operator(INDEX##name);                                         \
        if (next)                                                                                                      \
            next(block, second, third);                                                                                \
        else                                                                                                           \
            free(block);                                                                                               \
    }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)

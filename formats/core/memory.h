/* Allocation. Running out of memory is the one error that is not returned: these functions print a line and exit
 * with status 1, so they never return NULL. Release their blocks with free(). */
#pragma once

#include <stddef.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The added part is not zeroed. */
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy with a NUL after it. */
char *memory_copy(const void *data, size_t size) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
/* For a short-lived tool that fills and frees large tables: keeps freed memory for reuse, in huge pages. Call it first.
 */
void memory_favour_speed(void);
_Noreturn void memory_exhausted(void);

/* A growing array. Starts zeroed; free(items) releases it. Growing moves the items. */
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
#define ARRAY_RESERVE(array, wanted)                                                                                   \
    ((array)->items = memory_grow((array)->items, &(array)->capacity, (wanted), sizeof(__typeof__(*(array)->items))))
#define ARRAY_PUSH(array, ...)                                                                                         \
    (ARRAY_RESERVE(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

void *memory_grow_slowly(void *items, size_t *capacity, size_t wanted, size_t size) __attribute__((returns_nonnull));

static inline void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    return items && wanted <= *capacity ? items : memory_grow_slowly(items, capacity, wanted, size);
}

/* qsort that accepts an empty array at NULL. */
void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* -1, 0 or 1, for comparators. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

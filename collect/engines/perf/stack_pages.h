/* The kernel's copy of a stack ends at the first page that the program has never touched, as in a large buffer of which
 * it uses little. Reading that page once from outside maps the shared page of zeros there, which costs the program no
 * memory, and later copies pass it. */
#pragma once

#include "formats/core/map.h"

/* Starts zeroed. */
struct stack_pages {
    struct map seen_ends; /* by process and page */
};

void stack_pages_deinit(struct stack_pages *pages);
/* Call it with the address at which a copy ended before it was full. */
void stack_pages_fill(struct stack_pages *pages, uint32_t pid, uint32_t tid, uint64_t end);

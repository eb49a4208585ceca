#include "collect/preload/core/initial_memory.h"

#include <unistd.h>

#include "collect/preload/core/maps.h"

struct initial_memory initial_memory;

void initial_memory_note(void)
{
    /* Large enough never to move while it is read. */
    struct pages text = {0};
    pages_reserve(&text, (size_t)1 << 20);
    initial_memory.first_descriptor = (uintptr_t)pthread_self();
    initial_memory.first_stack = (uintptr_t)__builtin_frame_address(0);
    initial_memory.first_environment = environ;
    while (environ[initial_memory.environment_count])
        initial_memory.environment_count++;
    initial_memory.is_incomplete = !maps_read(&text);
    const char *rest = initial_memory.is_incomplete ? "" : text.data;
    for (struct maps_line line; maps_next(&rest, &line);)
        if (line.writable && *line.name == '\n')
            initial_memory.is_incomplete |= !ranges_add(&initial_memory.ranges, line.range);
    /* The text stays mapped. It is among what was found, and other memory must not take its place. */
}

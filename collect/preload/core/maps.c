#include "collect/preload/core/maps.h"

#include <string.h>

bool maps_read(struct pages *text)
{
    /* /proc/self/maps is empty once the main thread has left. */
    return raw_read_file(text, "/proc/thread-self/maps");
}

/* Also skips the character after the digits. */
static uintptr_t take_hex(const char **at)
{
    uintptr_t value = 0;
    for (;;) {
        char digit = *(*at)++;
        if (digit >= '0' && digit <= '9')
            value = value * 16 + (uintptr_t)(digit - '0');
        else if (digit >= 'a' && digit <= 'f')
            value = value * 16 + (uintptr_t)(digit - 'a' + 10);
        else
            return value;
    }
}

bool maps_next(const char **rest, struct maps_line *line)
{
    const char *at = *rest, *end = strchr(at, '\n');
    if (!end)
        return false;
    *line = (struct maps_line){.text = at, .size = (size_t)(end + 1 - at)};
    line->range.start = take_hex(&at);
    line->range.end = take_hex(&at);
    line->readable = at[0] == 'r';
    line->writable = at[1] == 'w';
    line->executable = at[2] == 'x';
    /* The permissions, offset, device and inode. */
    for (int field = 0; field < 4; field++) {
        at += strcspn(at, " \n");
        at += strspn(at, " ");
    }
    line->name = at;
    *rest = end + 1;
    return true;
}

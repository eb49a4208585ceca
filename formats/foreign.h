/* Files that people bring in place of a profile that is read: other profilers' formats, and reports made from a
 * profile. Each is known well enough to be named, with the way to something that is read. */
#pragma once

#include "formats/core/span.h"

struct foreign_format {
    const char *name;   /* fits "this is ..." */
    const char *remedy; /* what to do instead */
    /* Its signature: how the file starts, how one of its first lines starts after any blanks, and a text that stands
     * somewhere in the prefix. Those that are given must all be there. */
    const char *start, *line, *text;
};

/* NULL if the prefix has no such signature. */
const struct foreign_format *foreign_format_of(struct span prefix);

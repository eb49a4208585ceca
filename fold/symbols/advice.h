/* What the user can do about a poor profile. The stage that knows the cause writes it, and the closing line says it. */
#pragma once

/* The main cause of each weakness and its fix; "" where there is none. */
struct advice {
    char truncated[512];
    char unnamed[512];
    char unseen[512];              /* most of the time is in an interpreter whose program does not show */
    double leaves, unnamed_leaves; /* samples, by their innermost frame */
};

/* What the user can do about a poor profile. The stage that knows the cause writes it, and the closing line says it. */
#pragma once

/* The main cause of each weakness and its fix; "" where there is none. */
struct advice {
    char truncated[512];
    char unnamed[512];
};

/* The frames that a site in generated code stands for. */
#pragma once

#include "fold/runtimes/jit/code.h"

/* The innermost first, and then NULL. The runtime's own work has none. The list lasts as long as the code. */
struct site *const *names_of_site(struct sites *sites, const struct site *site);

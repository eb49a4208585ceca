/* Naming the deepest functions that explain a change. When a function grows, so do all its callers. */
#pragma once

#include "render/analysis/gate/verdict.h"

/* Appends what grew (`direction` 1) or shrank (-1) beyond noise and by more than `limit`, an amount. */
void attribution_find(const struct comparison *comparison, int direction, double limit, struct findings *findings);

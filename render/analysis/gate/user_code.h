/* From a function that changed to the code that the user can change: memcpy did not get slower, its caller did. */
#pragma once

#include "render/analysis/gate/verdict.h"

/* Sets each finding's user_function, library_function, file and line, as far as the runs tell. */
void user_code_find(struct findings *findings, const struct comparison_runs *runs);
/* The function by which the C library was entered, if the finding's function lies below it; else NULL. */
const char *user_code_library_entry(const struct finding *finding);

/* `top`, redrawn for each batch of a live stream. */
#pragma once

#include "render/analysis/analysis.h"

/* On a terminal each table replaces the last; elsewhere they follow one another. */
bool live_show(const struct analysis_settings *settings, const char *path, FILE *stream, struct error *error);

/* A profile's history as a plot inside index.html. */
#pragma once

#include <stdio.h>

#include "render/analysis/history/trend.h"

extern const char trend_plot_style[];

/* Writes nothing for fewer than two commits. */
void trend_plot_write(const struct trend *trend, FILE *stream);

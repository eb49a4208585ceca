/* The files that sum up a batch. */
#pragma once

#include "render/batch/outcome.h"

#define THUMBNAIL_FOLDER "thumbnails"

void summary_write_page(const struct benchmarks *benchmarks, FILE *stream);
void summary_write_junit(const struct benchmarks *benchmarks, FILE *stream);
void summary_write_markdown(const struct benchmarks *benchmarks, FILE *stream);
void summary_write_json(const struct benchmarks *benchmarks, FILE *stream);

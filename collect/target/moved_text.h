/* Some programs copy their code onto huge pages. /proc then shows anonymous memory in place of the file. */
#pragma once

#include "formats/recording/writer.h"

/* If `mapping` stands where the file of `neighbour` has its code, makes it a mapping of that file. */
bool moved_text_restore(uint32_t tid, struct perf_mapping *mapping, const struct perf_mapping *neighbour);

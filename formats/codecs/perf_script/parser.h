/* Finds the samples in a chunk of perf script's text. */
#pragma once

#include "formats/codecs/perf_script/dialect.h"
#include "formats/codecs/perf_script/frames.h"
#include "formats/core/text/chunks.h"
#include "formats/core/text/scan.h"

/* One for each worker. Starts zeroed but for `dialect`, `cache_budget` and what `frames` needs. */
struct script_parser {
    const struct dialect *dialect;
    size_t cache_budget; /* bytes */
    struct script_frames frames;
    position_list line_ends;
    ARRAY(struct text_place) places;
    ARRAY(uint32_t) guesses; /* by line */
};

void script_parser_deinit(struct script_parser *parser);
/* Replaces the contents of `batch`. */
void script_parser_run(struct script_parser *parser, const struct chunk *chunk, struct script_batch *batch);

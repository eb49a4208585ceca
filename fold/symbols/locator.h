/* Says what code stands at an offset of one binary, working each offset out once. One thread at a time. */
#pragma once

#include "fold/symbols/binary.h"
#include "fold/symbols/debug_info.h"
#include "formats/core/buffer.h"
#include "formats/core/map.h"

struct locator_options {
    bool inlined, lines, keep_mangled;
};

struct location {
    bool is_named;
    size_t count;
    struct source_frame frames[]; /* the function, then the calls inlined in it; every name is set and cleaned */
};

struct locator {
    struct binary *binary;
    struct locator_options options;
    struct debug_info *debug_info;
    bool has_tried_debug_info;
    struct map locations; /* by offset */
    struct map names;     /* cleaned, by the place of the raw name */
    struct arena arena;
    struct source_frames frames;
    struct buffer text;
};

void locator_init(struct locator *locator, struct binary *binary, struct locator_options options);
void locator_deinit(struct locator *locator);
/* Never NULL: code without a name is named after its binary. Valid until locator_deinit. */
const struct location *locator_find(struct locator *locator, uint64_t offset);

/* What a frame says of itself where no script runs. */
#pragma once

#include "formats/core/map.h"
#include "render/views/picture/picture.h"

/* Spelling an amount is slow and most frames share theirs with others, so each is spelled once. Starts zeroed. */
struct tooltips {
    struct map ids; /* by total */
    struct interner amounts;
};

void tooltips_deinit(struct tooltips *tooltips);
/* Appends flamegraph.pl's "name (amount, 12.34%)"; on a diff, with the change and a line on the two sides. */
void tooltip_add(struct buffer *out, struct tooltips *tooltips, const struct picture *picture,
                 const struct outline_node *node);
/* Appends the few characters that a wide box shows at its right end, or nothing: its share, or how it changed. */
void tooltip_add_aside(struct buffer *out, const struct picture *picture, const struct outline_node *node);

/* How a diff's changes are shown. */
#pragma once

#include "render/views/picture/picture.h"

/* From -DIFF_SHADES to DIFF_SHADES, by the change's share of the whole baseline; 0 is within noise. */
int changes_shade(const struct comparison *comparison, const struct change *change);
/* The change that colours a node. A merged node has none. */
struct change changes_of_node(const struct picture *picture, const struct outline_node *node);
/* Appends "+1.20 s". */
void changes_add_signed(struct buffer *out, const struct picture *picture, double amount);
/* Appends "before 1.00 s, after 1.20 s, change +200 ms (+150 ms to +250 ms)", and whether that is within noise. */
void changes_add_sides(struct buffer *out, const struct picture *picture, const struct change *change);

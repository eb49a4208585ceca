/* A picture laid out, in pixels from the top left: all that SVG, PNG and PDF need to draw it. Starts zeroed. */
#pragma once

#include "formats/core/arena.h"
#include "formats/core/memory.h"
#include "render/views/picture/colour.h"

struct fill {
    double x, y, width, height;
    rgb colour;
};

struct text_run {
    struct span text; /* printable, with a NUL after it */
    double x, y;      /* where the baseline starts, or ends */
    double size;
    rgb colour;
    bool bold, from_right;
};

/* A frame that is drawn on its own. Its box is also among the fills. */
struct frame_box {
    uint32_t node; /* in the outline */
    double x, y, width, height;
    struct span tooltip;
    struct text_run label, aside; /* either may be empty */
};

struct scene {
    double width, height;
    rgb top, bottom;          /* of the background */
    ARRAY(struct fill) fills; /* no two overlap, so they may be drawn in any order */
    ARRAY(struct text_run) headings;
    ARRAY(struct frame_box) boxes;
    struct arena texts;
};

void scene_deinit(struct scene *scene);
/* A copy that lives as long as the scene. */
struct span scene_keep(struct scene *scene, struct span text);

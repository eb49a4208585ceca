/* The colours of everything but the functions. */
#pragma once

#include "formats/model/timeline.h"
#include "render/views/picture/options.h"

/* A diff has this many shades each of growth and of shrinkage. */
#define DIFF_SHADES 4

struct theme {
    bool dark;
    rgb top, bottom; /* of the background */
    rgb ink, muted, warning;
    rgb neutral;                        /* the root, and merged frames */
    rgb diff[2 * DIFF_SHADES + 1];      /* from shrank most, through within noise, to grew most */
    rgb activities[ACTIVITIES], memory; /* in a timeline */
};

struct theme theme_choose(const struct picture_options *options);
/* A palette's colour as it is drawn on this background. */
rgb theme_tone(const struct theme *theme, rgb colour);

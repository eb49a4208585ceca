/* Colours as 0xRRGGBB. */
#pragma once

#include "formats/core/span.h"

typedef uint32_t rgb;

#define RED_OF(colour) ((colour) >> 16 & 0xff)
#define GREEN_OF(colour) ((colour) >> 8 & 0xff)
#define BLUE_OF(colour) ((colour)&0xff)

/* What is written on a light and on a dark box. */
#define DARK_INK 0x1b1712
#define LIGHT_INK 0xffffff

/* `from` moved `percent` of the way to `to`. */
rgb colour_mix(rgb from, rgb to, unsigned percent);
bool colour_is_dark(rgb colour);
/* "#rrggbb" or "rgb(R,G,B)". */
bool colour_parse(struct span text, rgb *colour);

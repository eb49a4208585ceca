#include "render/views/picture/theme.h"

/* Red against blue holds under the common kinds of colour blindness, and lightness alone tells how much. */
static const struct theme light = {
    .top = 0xffffff,
    .bottom = 0xffffff,
    .ink = DARK_INK,
    .muted = 0x62656b,
    .warning = 0x9a4a00,
    .neutral = 0xe2d9cf,
    .diff = {0x2a69b5, 0x5b9fdb, 0x90c2ea, 0xbcdcf7, 0xe3e3e3, 0xfbc9b9, 0xf7a088, 0xee7259, 0xc22f2c},
    .activities = {[ACTIVITY_RUNNING] = 0xf0922f, [ACTIVITY_WAITING] = 0xc9dcf0, [ACTIVITY_READY] = 0x8c1d40},
    .memory = 0x58ab7f,
};

static const struct theme dark = {
    .dark = true,
    .top = 0x17191d,
    .bottom = 0x17191d,
    .ink = 0xeceae6,
    .muted = 0xa2a6ad,
    .warning = 0xf2b45c,
    .neutral = 0x5d554d,
    .diff = {0x5cb0ff, 0x4088d8, 0x35629a, 0x344c68, 0x3d4046, 0x6a403b, 0x98443a, 0xc94a3a, 0xff6b50},
    .activities = {[ACTIVITY_RUNNING] = 0xe08a2e, [ACTIVITY_WAITING] = 0x2f4660, [ACTIVITY_READY] = 0xffb3c7},
    .memory = 0x479a6e,
};

struct theme theme_choose(const struct picture_options *options)
{
    const struct background *background = &options->bgcolors;
    bool is_dark = background->given ? colour_is_dark(background->top) : options->theme == THEME_DARK;
    const struct theme *base = is_dark ? &dark : &light;
    struct theme theme = *base;
    if (background->given) {
        theme.top = background->top;
        theme.bottom = background->bottom;
    }
    for (int i = 0; options->negate && i <= 2 * DIFF_SHADES; i++)
        theme.diff[i] = base->diff[2 * DIFF_SHADES - i];
    return theme;
}

rgb theme_tone(const struct theme *theme, rgb colour)
{
    return theme->dark ? colour_mix(colour, dark.top, 12) : colour;
}

/* The options that svg, png, pdf and html share. Most are flamegraph.pl's. */
#pragma once

#include "formats/core/options.h"
#include "render/views/picture/colour.h"

enum picture_sort {
    SORT_UNSTATED,
    SORT_NAME,
    SORT_WEIGHT,
};

enum picture_theme {
    THEME_LIGHT,
    THEME_DARK,
};

struct least_width {
    bool given, percent;
    double value;
};

struct background {
    bool given;
    rgb top, bottom;
};

#define ROWS_AUTO 0
#define ROWS_ALL UINT32_MAX

struct picture_options {
    const char *title, *subtitle, *notes;
    uint64_t width, height;
    struct least_width minwidth;
    uint32_t rows;
    const char *fonttype; /* NULL for the default, whose letter widths are known */
    double fontsize, fontwidth;
    const char *countname, *nametype;
    int colors; /* index in palette_names */
    struct background bgcolors;
    enum picture_theme theme;
    enum picture_sort sort;
    bool hash, random, cp, reverse, inverted, flamechart, negate;
    double total, factor;
    const char *nameattr, *encoding;
    double scale;
};

#define DEFAULT_FONTWIDTH 0.59

extern const struct option_group picture_option_group;
/* For the rows of the views. */
extern const struct option_group *const picture_groups[];
bool picture_needs_order(const struct options *options);

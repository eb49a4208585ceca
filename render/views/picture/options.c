#include "render/views/picture/options.h"

#include <libxml/encoding.h>
#include <math.h>
#include <stdlib.h>

#include "formats/core/span.h"
#include "render/views/picture/palette.h"

static bool parse_minwidth(void *field, const char *text, struct error *error)
{
    char *end;
    double value = strtod(text, &end);
    bool percent = strcmp(end, "%") == 0;
    if (end == text || (*end && !percent) || !isfinite(value) || value < 0)
        return error_usage(error, "'%s' is neither pixels, as in 0.5, nor a share, as in 1%%", text);
    *(struct least_width *)field = (struct least_width){.given = true, .percent = percent, .value = value};
    return true;
}

static bool parse_rows(void *field, const char *text, struct error *error)
{
    struct span rest = span_of(text);
    uint64_t rows;
    if (strcmp(text, "auto") == 0)
        rows = ROWS_AUTO;
    else if (strcmp(text, "all") == 0)
        rows = ROWS_ALL;
    else if (!span_take_decimal(&rest, &rows) || rest.size || rows == 0)
        return error_usage(error, "'%s' is not auto, all or a number of rows", text);
    *(uint32_t *)field = rows < ROWS_ALL ? (uint32_t)rows : ROWS_ALL;
    return true;
}

static bool parse_bgcolors(void *field, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        rgb top, bottom;
    } gradients[] = {
        {"yellow", 0xf6f6f0, 0xf3f0bc}, {"blue", 0xf3f4f8, 0xdde2fb}, {"green", 0xf2f6f2, 0xdcf7dc},
        {"grey", 0xf9f9f9, 0xe6e6e6},   {"gray", 0xf9f9f9, 0xe6e6e6},
    };
    struct background *background = field;
    for (size_t i = 0; i < COUNT_OF(gradients); i++) {
        if (strcmp(text, gradients[i].name) == 0) {
            *background = (struct background){true, gradients[i].top, gradients[i].bottom};
            return true;
        }
    }
    rgb flat;
    if (!colour_parse(span_of(text), &flat))
        return error_usage(error, "'%s' is not yellow, blue, green, grey or a colour such as '#f0f0f0'", text);
    *background = (struct background){true, flat, flat};
    return true;
}

static bool parse_sort(void *field, const char *text, struct error *error)
{
    if (strcmp(text, "name") != 0 && strcmp(text, "weight") != 0)
        return error_usage(error, "'%s' is neither name nor weight", text);
    *(enum picture_sort *)field = text[0] == 'n' ? SORT_NAME : SORT_WEIGHT;
    return true;
}

static bool parse_encoding(void *field, const char *text, struct error *error)
{
    xmlCharEncodingHandlerPtr handler = text[0] ? xmlFindCharEncodingHandler(text) : NULL;
    if (!handler)
        return error_usage(error, "libxml2 does not know '%s'; try UTF-8 or ISO-8859-1", text);
    xmlCharEncCloseFunc(handler);
    *(const char **)field = text;
    return true;
}

static const char *const themes[] = {"light", "dark", NULL};

#define FIELD(field, kind) .name = #field, .type = OPTION_##kind, .offset = offsetof(struct picture_options, field)

static const struct option_spec specs[] = {
    {FIELD(title, TEXT), .argument = "TEXT", .help = "the heading", .common = true},
    {FIELD(subtitle, TEXT), .argument = "TEXT", .help = "a line under the heading"},
    {FIELD(reverse, FLAG), .help = "merge stacks from their leaves", .common = true},
    {FIELD(inverted, FLAG), .help = "hang the graph from the top (an icicle graph)", .common = true},
    {FIELD(flamechart, FLAG), .help = "keep the samples in order, left to right"},
    {FIELD(sort, CUSTOM), .argument = "name|weight", .help = "the order of callees (name)", .parse = parse_sort},
    {FIELD(theme, CHOICE), .argument = "THEME", .help = "the page's colours (light)", .choices = themes},
    {FIELD(width, INTEGER), .argument = "PIXELS", .help = "of the picture (1200)", .min = 100, .max = 1000000},
    {FIELD(height, INTEGER), .argument = "PIXELS", .help = "of each frame (16)", .min = 1, .max = 1000},
    {FIELD(minwidth, CUSTOM), .argument = "PIXELS|PCT%", .help = "leave out narrower frames (0.1)",
     .parse = parse_minwidth},
    {FIELD(rows, CUSTOM), .argument = "auto|all|N", .help = "rows to draw; auto cuts narrow towers short",
     .parse = parse_rows},
    {FIELD(scale, NUMBER), .argument = "FACTOR", .help = "a PNG's pixels to each of the layout's (1)", .min = 0.1,
     .max = 8},
    {FIELD(fonttype, TEXT), .argument = "FONT", .help = "the font family (Verdana, else DejaVu Sans)"},
    {FIELD(fontsize, NUMBER), .argument = "PIXELS", .help = "of labels (12)", .min = 1, .max = 200},
    {FIELD(fontwidth, NUMBER), .argument = "RATIO", .help = "a letter's mean width over the font size (0.59)",
     .min = 0.05, .max = 5},
    {FIELD(countname, TEXT), .argument = "TEXT", .help = "what the weights count, in place of the profile's unit"},
    {FIELD(nametype, TEXT), .argument = "TEXT", .help = "what a frame is, in the status line (Function:)"},
    {FIELD(colors, CHOICE), .alias = "color", .argument = "PALETTE", .help = "the frames' colours (hot)",
     .choices = palette_names},
    {FIELD(bgcolors, CUSTOM), .alias = "bgcolor", .argument = "COLOR",
     .help = "the background: yellow, blue, green, grey or '#rrggbb'", .parse = parse_bgcolors},
    {FIELD(hash, FLAG), .help = "colour by the function's name (the default)"},
    {FIELD(random, FLAG), .help = "colour at random, anew on each run"},
    {FIELD(cp, FLAG), .help = "take colours from ./palette.map, and add new ones to it"},
    {FIELD(negate, FLAG), .help = "swap red and blue in a diff"},
    {FIELD(total, NUMBER), .argument = "WEIGHT", .help = "the weight that fills the width, if above the profile's"},
    {FIELD(factor, NUMBER), .argument = "NUMBER", .help = "multiply the amounts shown (1)", .min = 1e-30, .max = 1e30},
    {FIELD(nameattr, TEXT), .argument = "FILE", .help = "links, tooltips and SVG attributes, by function"},
    {FIELD(notes, TEXT), .argument = "TEXT", .help = "a comment to keep in the file"},
    {FIELD(encoding, CUSTOM), .argument = "NAME", .help = "of the SVG's text (UTF-8)", .parse = parse_encoding},
    {0},
};

static const struct picture_options defaults = {
    .width = 1200,
    .height = 16,
    .minwidth = {.value = 0.1},
    .fontsize = 12,
    .fontwidth = DEFAULT_FONTWIDTH,
    .nametype = "Function:",
    .factor = 1,
    .scale = 1,
};

const struct option_group picture_option_group = {
    .title = "Pictures (svg, png, pdf, html)",
    .specs = specs,
    .size = sizeof defaults,
    .defaults = &defaults,
};

const struct option_group *const picture_groups[] = {&picture_option_group, NULL};

bool picture_needs_order(const struct options *options)
{
    const struct picture_options *values = options_values(options, &picture_option_group);
    return values->flamechart;
}

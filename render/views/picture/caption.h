/* The words around a graph: its title, what was measured and how well, and the legend. */
#pragma once

#include "render/views/picture/picture.h"

enum line_role {
    LINE_SUBTITLE,
    LINE_FACTS,
    LINE_WARNING,
};

struct caption_line {
    enum line_role role;
    char *text;
};

/* One swatch, or a scale of several. */
struct legend_entry {
    const char *text;
    rgb colours[DIFF_SHADES];
    size_t count;
};

/* All texts are printable. */
struct caption {
    char *title;
    ARRAY(struct caption_line) lines;
    ARRAY(struct legend_entry) legend;
    const char *emptiness; /* said in place of the graph, or NULL */
};

/* `carries_profile`: the file will hold the outline, so its reader should know if frames were merged. */
void caption_init(struct caption *caption, const struct picture *picture, bool carries_profile);
void caption_deinit(struct caption *caption);

#include "render/views/picture/boxes.h"

#include <math.h>
#include <stdlib.h>

#include "render/views/picture/changes.h"
#include "render/views/picture/tooltip.h"

#define LABEL_PADDING 3

struct font_metrics boxes_font_metrics(const struct picture_options *options, double size)
{
    return (struct font_metrics){size * options->fontwidth,
                                 !options->fonttype && options->fontwidth == DEFAULT_FONTWIDTH};
}

/* Narrow frames of one category that lie side by side in one row. */
struct narrow_run {
    double left, right;
    rgb colour;
    bool any;
};

struct box_layout {
    struct scene *scene;
    const struct picture *picture;
    const struct grid *grid;
    struct font_metrics metrics;
    struct narrow_run *runs; /* by row, and one more for the marks over towers that are cut short */
    struct buffer name, text;
    struct tooltips tooltips;
};

static double row_top(const struct box_layout *layout, uint32_t depth)
{
    const struct grid *grid = layout->grid;
    double row = layout->picture->options->inverted ? (double)depth : (double)grid->rows - 1 - depth;
    return grid->top + row * grid->row_height;
}

static double box_height(const struct grid *grid)
{
    return grid->row_height > 3 ? grid->row_height - 1 : grid->row_height;
}

/* Wide boxes end on whole pixels, with one between them. cairo drops what is far below a pixel. */
static void add_fill(struct box_layout *layout, double left, double right, uint32_t depth, rgb colour)
{
    struct fill fill = {.y = row_top(layout, depth), .height = box_height(layout->grid), .colour = colour};
    if (right - left >= 3) {
        fill.x = round(left);
        fill.width = round(right) - fill.x - 1;
    } else {
        fill.x = round(left * 4) / 4;
        fill.width = fmax(round((right - left) * 3.2) / 4, 0.25);
    }
    if (depth == layout->grid->rows) {
        fill.y += layout->picture->options->inverted ? 0 : fill.height - 2;
        fill.height = 2;
    }
    ARRAY_PUSH(&layout->scene->fills, fill);
}

static void end_run(struct box_layout *layout, uint32_t depth)
{
    struct narrow_run *run = layout->runs + depth;
    if (run->any)
        add_fill(layout, run->left, run->right, depth, run->colour);
    run->any = false;
}

/* A run stays narrow, so that it is not taken for one frame. */
static void add_to_run(struct box_layout *layout, double left, double right, uint32_t depth, rgb colour)
{
    struct narrow_run *run = layout->runs + depth;
    double reach = fmax(layout->grid->least_own / 2, 0.25), longest = fmax(2 * layout->grid->least_own, 5);
    if (run->any && run->colour == colour && left - run->right <= reach && right - run->left <= longest) {
        run->right = right;
        return;
    }
    end_run(layout, depth);
    *run = (struct narrow_run){left, right, colour, true};
}

static void add_words(struct box_layout *layout, struct frame_box *box, rgb colour)
{
    const struct picture *picture = layout->picture;
    const struct outline_node *node = picture->outline.nodes + box->node;
    struct buffer *text = &layout->text;
    text->size = 0;
    tooltip_add(text, &layout->tooltips, picture, node);
    box->tooltip = scene_keep(layout->scene, buffer_span(text));

    double size = picture->options->fontsize, room = box->width - 2 * LABEL_PADDING;
    if (room < layout->metrics.letter || size > box->height + 3)
        return;
    box->label = (struct text_run){.x = round(box->x) + LABEL_PADDING,
                                   .y = round(box->y + box->height / 2 + 0.33 * size),
                                   .size = size,
                                   .colour = colour_is_dark(colour) ? LIGHT_INK : DARK_INK};
    layout->name.size = text->size = 0;
    picture_add_name(&layout->name, picture, node->frame);
    /* A frame that is gone must not pass for one that shrank, so its name makes way for the word. */
    bool gone = picture->comparison && !picture->comparison->sides[SIDE_AFTER].totals[node->stack];
    double word = font_metrics_measure(&layout->metrics, SPAN("gone")) + size + 1;
    label_add(text, &layout->metrics, buffer_span(&layout->name), gone && room > 2 * word ? room - word : room);
    box->label.text = scene_keep(layout->scene, buffer_span(text));

    room -= font_metrics_measure(&layout->metrics, box->label.text) + size;
    text->size = 0;
    if (room > 0)
        tooltip_add_aside(text, picture, node);
    if (!text->size || font_metrics_measure(&layout->metrics, buffer_span(text)) > room)
        return;
    box->aside = box->label;
    box->aside.text = scene_keep(layout->scene, buffer_span(text));
    box->aside.x = round(box->x + box->width) - 1 - LABEL_PADDING;
    box->aside.from_right = true;
    box->aside.colour = colour_mix(box->label.colour, colour, picture->comparison ? 0 : 30);
}

static rgb node_colour(const struct picture *picture, const struct outline_node *node)
{
    if (!picture->comparison)
        return picture->styles[node->frame].colour;
    struct change change = changes_of_node(picture, node);
    return picture->theme.diff[DIFF_SHADES + changes_shade(picture->comparison, &change)];
}

static void add_node(struct box_layout *layout, struct cell cell)
{
    const struct picture *picture = layout->picture;
    const struct grid *grid = layout->grid;
    const struct outline_node *node = picture->outline.nodes + cell.node;
    double left = grid->left + (double)node->start * grid->width / (double)picture->across, width = cell.width;
    if (node->depth == grid->rows) {
        add_to_run(layout, left, left + width, node->depth, picture->theme.muted);
        return;
    }
    rgb colour = node_colour(picture, node);
    if (width < grid->least_own) {
        add_to_run(layout, left, left + width, node->depth,
                   picture->comparison ? colour : picture->swatches[picture->styles[node->frame].category]);
        return;
    }
    end_run(layout, node->depth);
    add_fill(layout, left, left + width, node->depth, colour);
    if (grid->bare)
        return;
    struct frame_box box = {
        .node = cell.node, .x = left, .y = row_top(layout, node->depth), .width = width, .height = box_height(grid)};
    add_words(layout, &box, colour);
    ARRAY_PUSH(&layout->scene->boxes, box);
}

void boxes_lay_out(struct scene *scene, const struct picture *picture, const struct grid *grid)
{
    struct box_layout layout = {
        .scene = scene,
        .picture = picture,
        .grid = grid,
        .metrics = boxes_font_metrics(picture->options, picture->options->fontsize),
        .runs = memory_alloc((size_t)grid->rows + 1, sizeof *layout.runs),
    };
    for (size_t i = 0; i < grid->cells.count; i++)
        if (grid->cells.items[i].depth < grid->rows + !grid->bare)
            add_node(&layout, grid->cells.items[i]);
    for (uint32_t depth = 0; depth <= grid->rows; depth++)
        end_run(&layout, depth);
    free(layout.runs);
    tooltips_deinit(&layout.tooltips);
    buffer_deinit(&layout.name);
    buffer_deinit(&layout.text);
}

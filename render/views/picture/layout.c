#include "render/views/picture/layout.h"

#include <math.h>

#include "formats/model/amount.h"
#include "render/views/picture/axis.h"
#include "render/views/picture/boxes.h"
#include "render/views/picture/strips.h"

#define MARGIN 10
/* The pixels of graph that a browser's first screen has room for. */
#define SCREENFUL 640
/* Above this, the narrowest frames are drawn in runs. */
#define USUAL_BOXES 3000

/* Sets lines of text from the top of a scene down. */
struct typesetter {
    struct scene *scene;
    const struct picture *picture;
    double y;
};

/* Takes from `rest` what fits on a line, ending at a space where there is one. */
static struct span take_line(struct span *rest, const struct font_metrics *metrics, double room)
{
    struct span line = font_metrics_head(metrics, *rest, fmax(room, 2 * metrics->letter));
    const char *space = line.size < rest->size ? memrchr(line.data, ' ', line.size) : NULL;
    if (space && space > line.data)
        line = span_between(line.data, space);
    *rest = span_after(*rest, line.size);
    span_take(rest, SPAN(" "));
    return line;
}

static void set_paragraph(struct typesetter *setter, const char *text, struct text_run style)
{
    struct font_metrics metrics = boxes_font_metrics(setter->picture->options, style.size * (style.bold ? 1.15 : 1));
    for (struct span rest = span_of(text); rest.size;) {
        style.text = scene_keep(setter->scene, take_line(&rest, &metrics, setter->scene->width - 2 * MARGIN));
        style.x = MARGIN;
        style.y = round(setter->y + style.size);
        ARRAY_PUSH(&setter->scene->headings, style);
        setter->y += round(style.size * 1.45);
    }
}

static double entry_width(const struct legend_entry *entry, const struct font_metrics *metrics, double size)
{
    return round((double)entry->count * round(size) + font_metrics_measure(metrics, span_of(entry->text)) + size / 3 +
                 size);
}

/* Beside the title where there is room, else on lines of its own. */
static void set_legend(struct typesetter *setter, const struct caption *caption)
{
    struct scene *scene = setter->scene;
    double size = setter->picture->options->fontsize, swatch = round(size), width = 0;
    struct font_metrics metrics = boxes_font_metrics(setter->picture->options, size);
    struct font_metrics title_font_metrics = boxes_font_metrics(setter->picture->options, (size + 5) * 1.15);
    for (size_t i = 0; i < caption->legend.count; i++)
        width += entry_width(caption->legend.items + i, &metrics, size);
    double x = round(scene->width - MARGIN - width + size), top = MARGIN + 6;
    bool beside =
        caption->title[0] && x > 3 * MARGIN + font_metrics_measure(&title_font_metrics, span_of(caption->title));
    for (size_t i = 0; i < caption->legend.count; i++) {
        const struct legend_entry *entry = caption->legend.items + i;
        if (!beside && (i == 0 || x + entry_width(entry, &metrics, size) > scene->width)) {
            x = MARGIN;
            top = setter->y + 2;
            setter->y += round(size * 1.45);
        }
        for (size_t at = 0; at < entry->count; at++)
            ARRAY_PUSH(&scene->fills, (struct fill){x + (double)at * swatch, top, swatch, swatch, entry->colours[at]});
        ARRAY_PUSH(&scene->headings, (struct text_run){.text = span_of(entry->text),
                                                       .x = round(x + (double)entry->count * swatch + size / 3),
                                                       .y = round(top + 0.85 * size),
                                                       .size = size,
                                                       .colour = setter->picture->theme.muted});
        x += entry_width(entry, &metrics, size);
    }
}

static void set_caption(struct typesetter *setter, const struct caption *caption)
{
    const struct theme *theme = &setter->picture->theme;
    double size = setter->picture->options->fontsize;
    const rgb inks[] = {[LINE_SUBTITLE] = theme->ink, [LINE_FACTS] = theme->muted, [LINE_WARNING] = theme->warning};
    set_paragraph(setter, caption->title, (struct text_run){.size = size + 5, .colour = theme->ink, .bold = true});
    for (size_t i = 0; i < caption->lines.count; i++) {
        const struct caption_line *line = caption->lines.items + i;
        set_paragraph(setter, line->text, (struct text_run){.size = size, .colour = inks[line->role]});
    }
    set_legend(setter, caption);
}

static void set_cut_notice(struct typesetter *setter, uint32_t hidden_rows)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, SPAN("Capped towers go on for up to "));
    amount_add_grouped(&text, hidden_rows);
    buffer_format(&text, " more row%s: see the SVG in a browser, or use --rows all.", hidden_rows == 1 ? "" : "s");
    set_paragraph(
        setter, buffer_text(&text),
        (struct text_run){.size = setter->picture->options->fontsize, .colour = setter->picture->theme.muted});
}

/* The lanes, and under them the meaning of their colours if they have several. */
static void set_timeline(struct typesetter *setter)
{
    static const char *const names[] = {
        [ACTIVITY_RUNNING] = "running", [ACTIVITY_WAITING] = "waiting", [ACTIVITY_READY] = "waiting for a CPU"};
    const struct picture *picture = setter->picture;
    setter->y += 4 + strips_lay_out(setter->scene, picture, MARGIN, setter->y + 4, setter->scene->width - 2 * MARGIN);
    struct legend_entry entries[ACTIVITIES];
    struct caption key = {.title = "", .legend.items = entries};
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        bool occurs = false;
        for (size_t i = 0; i < picture->lanes.count; i++)
            occurs |= picture->lanes.items[i].weights[activity] != 0;
        if (occurs)
            entries[key.legend.count++] =
                (struct legend_entry){names[activity], {picture->theme.activities[activity]}, 1};
    }
    setter->y += 3;
    if (key.legend.count > 1)
        set_legend(setter, &key);
    if (!picture->charted || picture->lanes.count == 1)
        return;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, SPAN("The chart is of the busiest thread, "));
    lane_add_name(&text, picture->charted, picture->timed);
    buffer_add(&text, SPAN("; --thread picks another."));
    set_paragraph(setter, buffer_text(&text),
                  (struct text_run){.size = picture->options->fontsize, .colour = picture->theme.muted});
}

static void set_chart_axis(struct typesetter *setter, const struct grid *grid)
{
    const struct picture *picture = setter->picture;
    struct axis axis = {grid->left, setter->y + MARGIN, grid->width, .is_time = picture_is_in_true_time(picture)};
    axis.from = axis.is_time ? (double)picture->lanes.start : 0;
    axis.to = axis.from + profile_amount(picture->profile, picture->across);
    setter->y += axis_lay_out(setter->scene, picture, axis) + 2;
}

/* Lowers the grid's rows if the scene would be taller than `height`. */
static void compose(struct scene *scene, const struct picture *picture, const struct caption *caption,
                    struct grid *grid, double height)
{
    *scene = (struct scene){
        .width = (double)picture->options->width, .top = picture->theme.top, .bottom = picture->theme.bottom};
    struct typesetter setter = {scene, picture, MARGIN};
    set_caption(&setter, caption);
    if (caption->emptiness) {
        setter.y += 2 * MARGIN;
        set_paragraph(&setter, caption->emptiness,
                      (struct text_run){.size = picture->options->fontsize + 2, .colour = picture->theme.ink});
        scene->height = setter.y + 2 * MARGIN;
        return;
    }
    if (picture_has_timeline(picture))
        set_timeline(&setter);
    double notice_room = 14 * picture->options->fontsize + 2 * MARGIN;
    double fitting = fmax(floor((height - setter.y - notice_room) / grid->row_height), 1);
    if (height > 0 && grid->rows > fitting) {
        diagnostics_warn(picture->input->diagnostics,
                         "only %.0f of %u rows fit in this format; an SVG holds all, and a lower --height fits more",
                         fitting, grid->rows);
        grid->rows = (uint32_t)fitting;
    }
    if (grid->rows < grid->all_rows)
        set_cut_notice(&setter, grid->all_rows - grid->rows);
    if (picture->order == ORDER_TIME)
        set_chart_axis(&setter, grid);
    grid->top = setter.y + MARGIN;
    boxes_lay_out(scene, picture, grid);
    scene->height = grid->top + grid->rows * grid->row_height + MARGIN;
}

static size_t escaped_size(struct span text)
{
    size_t size = text.size;
    for (size_t i = 0; i < text.size; i++)
        size += text.data[i] == '<' || text.data[i] == '>' ? 3 : text.data[i] == '&' || text.data[i] == '"' ? 5 : 0;
    return size;
}

/* A little above what the scene takes as SVG. */
static size_t markup_size(const struct scene *scene)
{
    size_t size = 85 * scene->fills.count;
    for (size_t i = 0; i < scene->boxes.count; i++) {
        const struct frame_box *box = scene->boxes.items + i;
        size += 85 + escaped_size(box->tooltip) + (box->aside.text.size ? 90 : 0);
        size += box->label.text.size ? 50 + escaped_size(box->label.text) : 0;
    }
    return size;
}

void layout_make(struct scene *scene, const struct picture *picture, const struct caption *caption,
                 struct layout_limits limits)
{
    const struct picture_options *options = picture->options;
    double width = (double)options->width - 2 * MARGIN;
    CLEANUP(grid_deinit) struct grid grid;
    grid_init(&grid, picture, width, options->minwidth.value * (options->minwidth.percent ? width / 100 : 1));
    grid.left = MARGIN;
    grid.row_height = (double)options->height;
    /* Whoever names a least width expects every frame above it. */
    bool may_thin = !options->minwidth.given, may_cut = may_thin && options->rows == ROWS_AUTO;
    if (may_cut)
        grid.rows = grid_count_wide_rows(&grid, picture, (uint32_t)ceil(SCREENFUL / grid.row_height));
    else if (options->rows != ROWS_AUTO && options->rows < grid.all_rows)
        grid.rows = options->rows;
    if (may_thin)
        grid.least_own = grid_choose_least_own(&grid, USUAL_BOXES * options->width / 1200);

    for (;;) {
        compose(scene, picture, caption, &grid, limits.height);
        double excess = limits.markup_size ? (double)markup_size(scene) / (double)limits.markup_size : 0;
        if (excess <= 1 || !may_cut || grid.rows == 1)
            return;
        if (grid.least_own < 8)
            grid.least_own = fmax(2 * grid.least_own, 2);
        else
            grid.rows = (uint32_t)fmax(0.95 * grid.rows / excess, 1);
        scene_deinit(scene);
    }
}

#include "render/views/picture/strips.h"

#include <math.h>
#include <stdlib.h>

#include "render/views/picture/axis.h"
#include "render/views/picture/boxes.h"

#define MOST_STRIPS 64
#define MEMORY_HEIGHT 56

struct strip_layout {
    struct scene *scene;
    const struct picture *picture;
    const struct lanes *lanes;
    double left, gutter, y;
    size_t columns;
    double column_time; /* in nanoseconds */
};

static void add_label(struct strip_layout *layout, struct span text, double indent, rgb colour)
{
    double size = layout->picture->options->fontsize - 1;
    struct font_metrics metrics = boxes_font_metrics(layout->picture->options, size);
    text = font_metrics_head(&metrics, text, layout->gutter - indent - 4);
    ARRAY_PUSH(&layout->scene->headings, (struct text_run){.text = scene_keep(layout->scene, text),
                                                           .x = layout->left + indent,
                                                           .y = round(layout->y + size - 1),
                                                           .size = size,
                                                           .colour = colour});
}

/* Stands bars of these heights on `floors`, which rise by them. Equal neighbours become one fill. */
static void add_bars(struct strip_layout *layout, const double *heights, double *floors, double bottom, rgb colour)
{
    for (size_t first = 0, last; first < layout->columns; first = last) {
        double height = heights[first], base = floors[first];
        for (last = first; last < layout->columns && heights[last] == height && floors[last] == base; last++)
            floors[last] += height;
        if (height > 0)
            ARRAY_PUSH(&layout->scene->fills,
                       (struct fill){layout->left + layout->gutter + (double)first, bottom - base - height,
                                     (double)(last - first), height, colour});
    }
}

static double column_at(const struct strip_layout *layout, uint64_t time)
{
    uint64_t start = layout->lanes->start;
    return time > start ? (double)(time - start) / layout->column_time : 0;
}

static size_t column_of(const struct strip_layout *layout, double at)
{
    return (size_t)fmin(at, (double)layout->columns - 1);
}

static void add_live_memory(struct strip_layout *layout)
{
    const struct picture *picture = layout->picture;
    size_t count, columns = layout->columns;
    const struct timeline_step *steps = profile_timeline(picture->timed, &count);
    double *peaks = memory_alloc(2 * columns, sizeof *peaks), live = 0, peak = 1;
    for (size_t column = 0, i = 0; column < columns; column++) {
        peaks[column] = live;
        for (; i < count && column_of(layout, column_at(layout, steps[i].time)) == column; i++) {
            live += (double)steps[i].live_change;
            if (i + 1 == count || steps[i + 1].time != steps[i].time)
                peaks[column] = fmax(peaks[column], live);
        }
        peak = fmax(peak, peaks[column]);
    }
    for (size_t column = 0; column < columns; column++)
        peaks[column] = ceil(peaks[column] * MEMORY_HEIGHT / peak);
    double bottom = layout->y + MEMORY_HEIGHT;
    add_bars(layout, peaks, peaks + columns, bottom, picture->theme.memory);
    free(peaks);
    add_label(layout, SPAN("Live memory"), 0, picture->theme.ink);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, SPAN("peak "));
    picture_add_amount(&text, picture, peak);
    layout->y += picture->options->fontsize + 3;
    add_label(layout, buffer_span(&text), 0, picture->theme.muted);
    layout->y = fmax(bottom, layout->y + picture->options->fontsize) + 4;
}

/* By lane: one more than its strip's number, or 0 if busier lanes leave it no room. */
static uint32_t *choose_lanes(const struct lanes *lanes)
{
    uint32_t *strips = memory_alloc(lanes->count, sizeof *strips), count = 0;
    for (size_t round = 0; round < MOST_STRIPS && round < lanes->count; round++) {
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < lanes->count; i++)
            if (!strips[i] && (best == SIZE_MAX || lane_is_busier(lanes->items + i, lanes->items + best)))
                best = i;
        strips[best] = 1;
    }
    for (size_t i = 0; i < lanes->count; i++)
        strips[i] = strips[i] ? ++count : 0;
    return strips;
}

/* The weight by strip, activity and column. */
static double *spread_steps(const struct strip_layout *layout, const uint32_t *strips)
{
    const struct profile *profile = layout->picture->timed;
    size_t count, columns = layout->columns;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    double *cover = memory_alloc((size_t)MOST_STRIPS * ACTIVITIES * columns, sizeof *cover);
    for (const struct timeline_step *step = steps; step < steps + count; step++) {
        size_t strip = strips[layout->lanes->of_thread[step->thread]];
        if (!strip)
            continue;
        double *row =
            cover + ((strip - 1) * ACTIVITIES + activity_of_state(profile_label(profile, step->state))) * columns;
        double from = column_at(layout, lanes_step_start(layout->lanes, step));
        double to = column_at(layout, timeline_step_end(step));
        for (size_t column = column_of(layout, from); column <= column_of(layout, to); column++) {
            double inside = fmin(to, (double)column + 1) - fmax(from, (double)column);
            row[column] += (double)step->weight * (to > from ? fmax(inside, 0) / (to - from) : 1);
        }
    }
    return cover;
}

static void add_strip(struct strip_layout *layout, double *cover, double full, double height)
{
    static const enum activity upwards[] = {ACTIVITY_RUNNING, ACTIVITY_READY, ACTIVITY_WAITING};
    const struct theme *theme = &layout->picture->theme;
    size_t columns = layout->columns;
    double *floors = memory_alloc(2 * columns, sizeof *floors), *sums = floors + columns;
    for (size_t i = 0; i < COUNT_OF(upwards); i++) {
        double *row = cover + upwards[i] * columns;
        for (size_t column = 0; column < columns; column++) {
            sums[column] += row[column];
            row[column] = fmin(ceil(sums[column] * height / full - 0.01), height) - floors[column];
        }
        add_bars(layout, row, floors, layout->y + height, theme->activities[upwards[i]]);
    }
    ARRAY_PUSH(&layout->scene->fills, (struct fill){layout->left + layout->gutter, layout->y + height, (double)columns,
                                                    1, colour_mix(theme->top, theme->muted, 20)});
    free(floors);
}

static void add_lanes(struct strip_layout *layout)
{
    const struct picture *picture = layout->picture;
    const struct lanes *lanes = layout->lanes;
    uint32_t *strips = choose_lanes(lanes);
    double *cover = spread_steps(layout, strips), height = round(picture->options->fontsize);
    double full = lanes->weighs_time ? layout->column_time : 1;
    size_t strip_size = ACTIVITIES * layout->columns;
    for (size_t i = 0; i < MOST_STRIPS * strip_size && !lanes->weighs_time; i++)
        full = fmax(full, cover[i]);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    bool has_processes = lanes->items[0].thread.pid != lanes->items[lanes->count - 1].thread.pid;
    for (const struct lane *lane = lanes->items, *last = NULL; lane < lanes->items + lanes->count; lane++) {
        size_t strip = strips[lane - lanes->items];
        if (!strip)
            continue;
        bool follows = last && last->thread.pid == lane->thread.pid;
        layout->y += last && !follows ? 3 : 0;
        text.size = 0;
        lane_add_name(&text, lane, picture->timed);
        add_label(layout, buffer_span(&text), follows && has_processes ? 10 : 0, picture->theme.ink);
        add_strip(layout, cover + (strip - 1) * strip_size, full, height);
        layout->y += height + 3;
        last = lane;
    }
    free(cover);
    free(strips);
    if (lanes->count <= MOST_STRIPS)
        return;
    text.size = 0;
    buffer_format(&text, "and %zu less busy", lanes->count - MOST_STRIPS);
    add_label(layout, buffer_span(&text), 0, picture->theme.muted);
    layout->y += height + 3;
}

double strips_lay_out(struct scene *scene, const struct picture *picture, double left, double top, double width)
{
    const struct lanes *lanes = &picture->lanes;
    struct strip_layout layout = {.scene = scene, .picture = picture, .lanes = lanes, .left = left, .y = top};
    layout.gutter = round(fmin(12 * picture->options->fontsize, width / 3));
    layout.columns = (size_t)fmin(width - layout.gutter, 8000);
    double duration = fmax((double)(lanes->end - lanes->start), 1);
    layout.column_time = duration / (double)layout.columns;
    layout.y += 2 + axis_lay_out(scene, picture,
                                 (struct axis){left + layout.gutter, top, (double)layout.columns, (double)lanes->start,
                                               (double)lanes->start + duration, true});
    if (lanes->has_live_memory)
        add_live_memory(&layout);
    add_lanes(&layout);
    return layout.y - top;
}

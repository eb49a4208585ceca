#include "render/views/picture/strips.h"

#include <math.h>
#include <stdlib.h>

#include "render/views/picture/axis.h"
#include "render/views/picture/boxes.h"

#define MOST_STRIPS 64
#define MEMORY_HEIGHT 56

struct draughtsman {
    struct scene *scene;
    const struct picture *picture;
    const struct lanes *lanes;
    double left, gutter, y;
    size_t columns;
    double column_time; /* in nanoseconds */
};

static void add_label(struct draughtsman *draughtsman, struct span text, double indent, rgb colour)
{
    double size = draughtsman->picture->options->fontsize - 1;
    struct font_metrics metrics = boxes_font_metrics(draughtsman->picture->options, size);
    text = font_metrics_head(&metrics, text, draughtsman->gutter - indent - 4);
    ARRAY_PUSH(&draughtsman->scene->headings, (struct text_run){.text = scene_keep(draughtsman->scene, text),
                                                                .x = draughtsman->left + indent,
                                                                .y = round(draughtsman->y + size - 1),
                                                                .size = size,
                                                                .colour = colour});
}

/* Stands bars of these heights on `floors`, which rise by them. Equal neighbours become one fill. */
static void add_bars(struct draughtsman *draughtsman, const double *heights, double *floors, double bottom, rgb colour)
{
    for (size_t first = 0, last; first < draughtsman->columns; first = last) {
        double height = heights[first], base = floors[first];
        for (last = first; last < draughtsman->columns && heights[last] == height && floors[last] == base; last++)
            floors[last] += height;
        if (height > 0)
            ARRAY_PUSH(&draughtsman->scene->fills,
                       (struct fill){draughtsman->left + draughtsman->gutter + (double)first, bottom - base - height,
                                     (double)(last - first), height, colour});
    }
}

static double column_at(const struct draughtsman *draughtsman, uint64_t time)
{
    uint64_t start = draughtsman->lanes->start;
    return time > start ? (double)(time - start) / draughtsman->column_time : 0;
}

static size_t column_of(const struct draughtsman *draughtsman, double at)
{
    return (size_t)fmin(at, (double)draughtsman->columns - 1);
}

static void add_live_memory(struct draughtsman *draughtsman)
{
    const struct picture *picture = draughtsman->picture;
    size_t count, columns = draughtsman->columns;
    const struct timeline_step *steps = profile_timeline(picture->timed, &count);
    double *peaks = memory_alloc(2 * columns, sizeof *peaks), live = 0, peak = 1;
    for (size_t column = 0, i = 0; column < columns; column++) {
        peaks[column] = live;
        for (; i < count && column_of(draughtsman, column_at(draughtsman, steps[i].time)) == column; i++) {
            live += (double)steps[i].live_change;
            if (i + 1 == count || steps[i + 1].time != steps[i].time)
                peaks[column] = fmax(peaks[column], live);
        }
        peak = fmax(peak, peaks[column]);
    }
    for (size_t column = 0; column < columns; column++)
        peaks[column] = ceil(peaks[column] * MEMORY_HEIGHT / peak);
    double bottom = draughtsman->y + MEMORY_HEIGHT;
    add_bars(draughtsman, peaks, peaks + columns, bottom, picture->theme.memory);
    free(peaks);
    add_label(draughtsman, SPAN("Live memory"), 0, picture->theme.ink);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, SPAN("peak "));
    picture_add_amount(&text, picture, peak);
    draughtsman->y += picture->options->fontsize + 3;
    add_label(draughtsman, buffer_span(&text), 0, picture->theme.muted);
    draughtsman->y = fmax(bottom, draughtsman->y + picture->options->fontsize) + 4;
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
static double *spread_steps(const struct draughtsman *draughtsman, const uint32_t *strips)
{
    const struct profile *profile = draughtsman->picture->timed;
    size_t count, columns = draughtsman->columns;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    double *cover = memory_alloc((size_t)MOST_STRIPS * ACTIVITIES * columns, sizeof *cover);
    for (const struct timeline_step *step = steps; step < steps + count; step++) {
        size_t strip = strips[draughtsman->lanes->of_thread[step->thread]];
        if (!strip)
            continue;
        double *row =
            cover + ((strip - 1) * ACTIVITIES + activity_of_state(profile_label(profile, step->state))) * columns;
        double from = column_at(draughtsman, lanes_step_start(draughtsman->lanes, step));
        double to = column_at(draughtsman, timeline_step_end(step));
        for (size_t column = column_of(draughtsman, from); column <= column_of(draughtsman, to); column++) {
            double inside = fmin(to, (double)column + 1) - fmax(from, (double)column);
            row[column] += (double)step->weight * (to > from ? fmax(inside, 0) / (to - from) : 1);
        }
    }
    return cover;
}

static void add_strip(struct draughtsman *draughtsman, double *cover, double full, double height)
{
    static const enum activity upwards[] = {ACTIVITY_RUNNING, ACTIVITY_READY, ACTIVITY_WAITING};
    const struct theme *theme = &draughtsman->picture->theme;
    size_t columns = draughtsman->columns;
    double *floors = memory_alloc(2 * columns, sizeof *floors), *sums = floors + columns;
    for (size_t i = 0; i < COUNT_OF(upwards); i++) {
        double *row = cover + upwards[i] * columns;
        for (size_t column = 0; column < columns; column++) {
            sums[column] += row[column];
            row[column] = fmin(ceil(sums[column] * height / full - 0.01), height) - floors[column];
        }
        add_bars(draughtsman, row, floors, draughtsman->y + height, theme->activities[upwards[i]]);
    }
    ARRAY_PUSH(&draughtsman->scene->fills,
               (struct fill){draughtsman->left + draughtsman->gutter, draughtsman->y + height, (double)columns, 1,
                             colour_mix(theme->top, theme->muted, 20)});
    free(floors);
}

static void add_lanes(struct draughtsman *draughtsman)
{
    const struct picture *picture = draughtsman->picture;
    const struct lanes *lanes = draughtsman->lanes;
    uint32_t *strips = choose_lanes(lanes);
    double *cover = spread_steps(draughtsman, strips), height = round(picture->options->fontsize);
    double full = lanes->weighs_time ? draughtsman->column_time : 1;
    size_t strip_size = ACTIVITIES * draughtsman->columns;
    for (size_t i = 0; i < MOST_STRIPS * strip_size && !lanes->weighs_time; i++)
        full = fmax(full, cover[i]);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    bool has_processes = lanes->items[0].thread.pid != lanes->items[lanes->count - 1].thread.pid;
    for (const struct lane *lane = lanes->items, *last = NULL; lane < lanes->items + lanes->count; lane++) {
        size_t strip = strips[lane - lanes->items];
        if (!strip)
            continue;
        bool follows = last && last->thread.pid == lane->thread.pid;
        draughtsman->y += last && !follows ? 3 : 0;
        text.size = 0;
        lane_add_name(&text, lane, picture->timed);
        add_label(draughtsman, buffer_span(&text), follows && has_processes ? 10 : 0, picture->theme.ink);
        add_strip(draughtsman, cover + (strip - 1) * strip_size, full, height);
        draughtsman->y += height + 3;
        last = lane;
    }
    free(cover);
    free(strips);
    if (lanes->count <= MOST_STRIPS)
        return;
    text.size = 0;
    buffer_format(&text, "and %zu less busy", lanes->count - MOST_STRIPS);
    add_label(draughtsman, buffer_span(&text), 0, picture->theme.muted);
    draughtsman->y += height + 3;
}

double strips_lay_out(struct scene *scene, const struct picture *picture, double left, double top, double width)
{
    const struct lanes *lanes = &picture->lanes;
    struct draughtsman draughtsman = {.scene = scene, .picture = picture, .lanes = lanes, .left = left, .y = top};
    draughtsman.gutter = round(fmin(12 * picture->options->fontsize, width / 3));
    draughtsman.columns = (size_t)fmin(width - draughtsman.gutter, 8000);
    double duration = fmax((double)(lanes->end - lanes->start), 1);
    draughtsman.column_time = duration / (double)draughtsman.columns;
    draughtsman.y += 2 + axis_lay_out(scene, picture,
                                      (struct axis){left + draughtsman.gutter, top, (double)draughtsman.columns,
                                                    (double)lanes->start, (double)lanes->start + duration, true});
    if (lanes->has_live_memory)
        add_live_memory(&draughtsman);
    add_lanes(&draughtsman);
    return draughtsman.y - top;
}

#include "render/batch/trend_plot.h"

#include <math.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "render/views/picture/axis.h"

enum {
    WIDTH = 1100,
    HEIGHT = 230,
    LEFT = 110,
    RIGHT = WIDTH - 50,
    TOP = 24,
    BOTTOM = HEIGHT - 26,
    MOST_POINTS = 200,
    MOST_FUNCTIONS = 5,
    LABEL_ROOM = 130,
    LONGEST_LABEL = 16,
};

/* Okabe and Ito's colours, which the colour-blind tell apart. */
static const char *const colours[MOST_FUNCTIONS] = {"#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2"};

const char trend_plot_style[] = "figure { flex: 1 1 100%; min-width: 0; margin: 0 } figure svg { width: 100% }\n"
                                "figure text { font-size: 12px; fill: currentColor }\n"
                                "figcaption { font-size: .85rem; overflow-wrap: anywhere }\n"
                                "figcaption span { display: inline-block; margin-right: 1rem }\n";

struct plot {
    const struct trend_point *points;
    size_t count;
    double top; /* the amount at the upper edge */
    FILE *stream;
};

static double x_of(const struct plot *plot, size_t index)
{
    return LEFT + (RIGHT - LEFT) * (double)index / (double)(plot->count - 1);
}

static double y_of(const struct plot *plot, double amount)
{
    return BOTTOM - (BOTTOM - TOP) * amount / plot->top;
}

static void write_amount(const struct plot *plot, double amount)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    amount_add(&text, amount, plot->points->summary.unit, plot->points->summary.event);
    text_write_markup(plot->stream, buffer_span(&text));
}

static void write_commit(const struct plot *plot, size_t index, size_t most_bytes)
{
    const char *commit = plot->points[index].commit;
    text_write_markup(plot->stream, span_head((struct span){commit, (size_t)history_short_size(commit)}, most_bytes));
}

static void write_axes(struct plot *plot)
{
    double largest = 0;
    for (size_t i = 0; i < plot->count; i++)
        largest = fmax(largest, plot->points[i].level);
    double step = axis_round_step(largest / 5);
    plot->top = 1.05 * largest;
    for (int line = 0; line <= 5 && line * step <= plot->top; line++) {
        double y = y_of(plot, line * step);
        fprintf(plot->stream,
                "<path d=\"M%d %.1fH%d\" stroke=\"#8884\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">", LEFT, y,
                RIGHT, LEFT - 8, y + 4);
        write_amount(plot, line * step);
        fputs("</text>\n", plot->stream);
    }
    size_t every = (size_t)ceil(LABEL_ROOM / (x_of(plot, 1) - LEFT));
    for (size_t i = (plot->count - 1) % every; i < plot->count; i += every) {
        fprintf(plot->stream, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">", x_of(plot, i), HEIGHT - 6);
        write_commit(plot, i, LONGEST_LABEL);
        fputs("</text>\n", plot->stream);
    }
}

/* Of the total where `function` is NULL. */
static void write_line(const struct plot *plot, const char *function, const char *colour)
{
    fprintf(plot->stream, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-linecap=\"round\" d=\"", colour,
            function ? "1.5" : "2.5");
    bool drawing = false;
    for (size_t i = 0; i < plot->count; i++) {
        double amount = function ? trend_function(&plot->points[i], function) : plot->points[i].level;
        if (amount >= 0)
            fprintf(plot->stream, drawing ? "L%.1f %.1f" : "M%.1f %.1fh0", x_of(plot, i), y_of(plot, amount));
        drawing = amount >= 0;
    }
    fputs("\"/>\n", plot->stream);
}

static const char *jump_colour(const struct trend_point *point)
{
    return point->jump > 0 ? "#d6404e" : point->jump < 0 ? "#3a85d0" : "currentColor";
}

static void write_points(const struct plot *plot)
{
    for (size_t i = 0; i < plot->count; i++) {
        const struct trend_point *point = &plot->points[i];
        fprintf(plot->stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"><title>", x_of(plot, i),
                y_of(plot, point->level), point->jump != 0 ? 6 : 3, jump_colour(point));
        write_commit(plot, i, SIZE_MAX);
        fputs(": ", plot->stream);
        write_amount(plot, point->level);
        if (point->jump != 0)
            fprintf(plot->stream, ", %+.1f%%", 100 * point->jump);
        fputs("</title></circle>\n", plot->stream);
    }
}

static void write_jumps(const struct plot *plot)
{
    bool any = false;
    for (size_t i = 0; i < plot->count; i++) {
        const struct trend_point *point = &plot->points[i];
        if (point->jump == 0)
            continue;
        fprintf(plot->stream, "%s<span><b style=\"color: %s\">●</b> ", any ? "" : "<br>The level changed at ",
                jump_colour(point));
        write_commit(plot, i, SIZE_MAX);
        fprintf(plot->stream, " %+.1f%%</span>\n", 100 * point->jump);
        any = true;
    }
}

void trend_plot_write(const struct trend *trend, FILE *stream)
{
    if (trend->points.count < 2)
        return;
    size_t skipped = trend->points.count > MOST_POINTS ? trend->points.count - MOST_POINTS : 0;
    struct plot plot = {trend->points.items + skipped, trend->points.count - skipped, .stream = stream};
    const char *names[MOST_FUNCTIONS];
    size_t count = 0;
    json_t *functions = plot.points[plot.count - 1].summary.functions;
    for (void *at = json_object_iter(functions); at && count < MOST_FUNCTIONS;
         at = json_object_iter_next(functions, at))
        names[count++] = json_object_iter_key(at);

    fprintf(stream, "<figure>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"The last %zu commits\">\n", WIDTH,
            HEIGHT, plot.count);
    write_axes(&plot);
    if (trend->pinned >= skipped) {
        double x = x_of(&plot, trend->pinned - skipped);
        fprintf(stream,
                "<path d=\"M%.1f %dV%d\" stroke=\"#888\" stroke-dasharray=\"4\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">pinned</text>\n",
                x, TOP - 6, BOTTOM, x, TOP - 11);
    }
    for (size_t i = 0; i < count; i++)
        write_line(&plot, names[i], colours[i]);
    write_line(&plot, NULL, "currentColor");
    write_points(&plot);
    fputs("</svg>\n<figcaption><span><b>━</b> total</span>\n", stream);
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "<span><b style=\"color: %s\">━</b> ", colours[i]);
        text_write_markup(stream, span_of(names[i]));
        fputs("</span>\n", stream);
    }
    write_jumps(&plot);
    fputs("</figcaption>\n</figure>\n", stream);
}

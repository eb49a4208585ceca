#include "render/views/picture/drawing.h"

void drawing_set_colour(cairo_t *cairo, rgb colour)
{
    cairo_set_source_rgb(cairo, RED_OF(colour) / 255.0, GREEN_OF(colour) / 255.0, BLUE_OF(colour) / 255.0);
}

static void add_stop(cairo_pattern_t *gradient, double offset, rgb colour)
{
    cairo_pattern_add_color_stop_rgb(gradient, offset, RED_OF(colour) / 255.0, GREEN_OF(colour) / 255.0,
                                     BLUE_OF(colour) / 255.0);
}

static void paint_background(cairo_t *cairo, const struct scene *scene)
{
    drawing_set_colour(cairo, scene->top);
    if (scene->top != scene->bottom) {
        cairo_pattern_t *gradient = cairo_pattern_create_linear(0, 0, 0, scene->height);
        add_stop(gradient, 0, scene->top);
        add_stop(gradient, 1, scene->bottom);
        cairo_set_source(cairo, gradient);
        cairo_pattern_destroy(gradient);
    }
    cairo_paint(cairo);
}

static int compare_fills(const void *a, const void *b)
{
    const struct fill *left = a, *right = b;
    if (left->colour != right->colour)
        return COMPARE(left->colour, right->colour);
    if (left->x != right->x)
        return COMPARE(left->x, right->x);
    return left->y != right->y ? COMPARE(left->y, right->y) : COMPARE(left->width, right->width);
}

/* A tower under a pixel wide looks the same without the gaps between its rows, and such towers are most of a graph. */
static void join_hairlines(struct scene *scene)
{
    size_t count = 0;
    for (size_t i = 0; i < scene->fills.count; i++) {
        struct fill fill = scene->fills.items[i], *above = count ? scene->fills.items + count - 1 : NULL;
        if (above && fill.width < 1 && fill.colour == above->colour && fill.x == above->x &&
            fill.width == above->width && fill.y - (above->y + above->height) <= 1)
            above->height = fill.y + fill.height - above->y;
        else
            scene->fills.items[count++] = fill;
    }
    scene->fills.count = count;
}

void drawing_paint(cairo_t *cairo, struct scene *scene)
{
    /* One path for many boxes takes under half the time and bytes; XML readers refuse a very long one. */
    enum {
        BOXES_IN_A_PATH = 2000
    };
    paint_background(cairo, scene);
    memory_sort(scene->fills.items, scene->fills.count, sizeof *scene->fills.items, compare_fills);
    join_hairlines(scene);
    for (size_t i = 0, held = 0; i < scene->fills.count; i++) {
        const struct fill *fill = scene->fills.items + i;
        cairo_rectangle(cairo, fill->x, fill->y, fill->width, fill->height);
        if (++held == BOXES_IN_A_PATH || i + 1 == scene->fills.count || fill[1].colour != fill->colour) {
            drawing_set_colour(cairo, fill->colour);
            cairo_fill(cairo);
            held = 0;
        }
    }
}

bool drawing_check(cairo_status_t status, struct error *error)
{
    return status == CAIRO_STATUS_SUCCESS ||
           error_set(error, "cairo cannot draw the picture: %s", cairo_status_to_string(status));
}

bool drawing_end(cairo_t *cairo, struct error *error)
{
    cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    return drawing_check(status, error);
}

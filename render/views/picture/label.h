/* Fitting a function's name into a box. render/views/viewer/label.js does the same for the viewer. */
#pragma once

#include "formats/core/buffer.h"

/* Widths are estimated, never looked up, so a layout is the same whatever fonts are installed. */
struct font_metrics {
    double letter;     /* the mean width of one, in pixels */
    bool proportional; /* letters differ as they do in the default fonts */
};

/* `text` is valid UTF-8. */
double font_metrics_measure(const struct font_metrics *metrics, struct span text);
/* The longest start of `text` that fits. */
struct span font_metrics_head(const struct font_metrics *metrics, struct span text, double room);

/* Appends the most telling form of `name` that fits in `room`, or nothing. In turn it gives up template arguments,
 * what follows the name, each namespace from the outermost, and at last the end of the function's own name. */
void label_add(struct buffer *out, const struct font_metrics *metrics, struct span name, double room);

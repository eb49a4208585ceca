#include "render/views/picture/axis.h"

#include <math.h>

#include "render/views/picture/boxes.h"

double axis_round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

double axis_lay_out(struct scene *scene, const struct picture *picture, struct axis axis)
{
    double size = picture->options->fontsize - 1, height = round(1.5 * size);
    struct font_metrics metrics = boxes_font_metrics(picture->options, size);
    double step = axis_round_step(fmax((axis.to - axis.from) * (9 * size + 10) / axis.width, 1));
    int decimals = (int)fmax(9 - floor(log10(step) + 1e-9), 0);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (unsigned tick = 0; tick < axis.width; tick++) {
        double at = (ceil(axis.from / step) + tick) * step;
        if (at >= axis.to)
            break;
        double x = floor(axis.left + (at - axis.from) * axis.width / (axis.to - axis.from));
        ARRAY_PUSH(&scene->fills, (struct fill){x, axis.top + 2, 1, height - 3, picture->theme.muted});
        text.size = 0;
        if (axis.is_time)
            buffer_format(&text, "%.*f s", decimals, at / 1e9);
        else
            picture_add_amount(&text, picture, at);
        if (x + 4 + font_metrics_measure(&metrics, buffer_span(&text)) <= axis.left + axis.width)
            ARRAY_PUSH(&scene->headings, (struct text_run){.text = scene_keep(scene, buffer_span(&text)),
                                                           .x = x + 4,
                                                           .y = round(axis.top + size + 1),
                                                           .size = size,
                                                           .colour = picture->theme.muted});
    }
    return height;
}

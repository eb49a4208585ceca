#include "render/views/picture/colour.h"

rgb colour_mix(rgb from, rgb to, unsigned percent)
{
    rgb mixed = 0;
    for (unsigned shift = 0; shift < 24; shift += 8)
        mixed |= ((from >> shift & 0xff) * (100 - percent) + (to >> shift & 0xff) * percent + 50) / 100 << shift;
    return mixed;
}

bool colour_is_dark(rgb colour)
{
    return 299 * RED_OF(colour) + 587 * GREEN_OF(colour) + 114 * BLUE_OF(colour) < 120000;
}

bool colour_parse(struct span text, rgb *colour)
{
    uint64_t value;
    if (span_take(&text, SPAN("#"))) {
        if (text.size != 6 || !span_take_hex(&text, &value) || text.size)
            return false;
        *colour = (rgb)value;
        return true;
    }
    if (!span_take(&text, SPAN("rgb(")))
        return false;
    *colour = 0;
    for (int channel = 0; channel < 3; channel++) {
        text = span_trim(text);
        if (!span_take_decimal(&text, &value) || value > 255 || !span_take(&text, channel < 2 ? SPAN(",") : SPAN(")")))
            return false;
        *colour = *colour << 8 | (rgb)value;
    }
    return text.size == 0;
}

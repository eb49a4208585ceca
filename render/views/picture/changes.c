#include "render/views/picture/changes.h"

#include <math.h>

int changes_shade(const struct comparison *comparison, const struct change *change)
{
    if (!change->beyond_noise)
        return 0;
    double baseline = profile_amount(comparison->profile, comparison->sides[SIDE_BEFORE].totals[ROOT_STACK]);
    double size = fabs(change->after - change->before);
    int shade = 1 + (size >= 0.01 * baseline) + (size >= 0.05 * baseline) + (size >= 0.20 * baseline);
    return change->after > change->before ? shade : -shade;
}

struct change changes_of_node(const struct picture *picture, const struct outline_node *node)
{
    if (node->frame == OUTLINE_MERGED)
        return (struct change){0};
    return comparison_of_stack(picture->comparison, node->stack, picture->comparison->colour_by);
}

void changes_add_signed(struct buffer *out, const struct picture *picture, double amount)
{
    if (amount > 0)
        buffer_add_byte(out, '+');
    picture_add_amount(out, picture, amount);
}

void changes_add_sides(struct buffer *out, const struct picture *picture, const struct change *change)
{
    buffer_add(out, SPAN("before "));
    picture_add_amount(out, picture, change->before);
    buffer_add(out, SPAN(", after "));
    picture_add_amount(out, picture, change->after);
    buffer_add(out, SPAN(", change "));
    changes_add_signed(out, picture, change->after - change->before);
    buffer_add(out, SPAN(" ("));
    changes_add_signed(out, picture, change->low);
    buffer_add(out, SPAN(" to "));
    changes_add_signed(out, picture, change->high);
    buffer_add_byte(out, ')');
    if (!change->beyond_noise && change->after != change->before)
        buffer_add(out, SPAN(", within noise"));
}

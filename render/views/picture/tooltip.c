#include "render/views/picture/tooltip.h"

#include "render/views/picture/changes.h"

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void add_diff(struct buffer *out, const struct picture *picture, const struct outline_node *node)
{
    const struct comparison *comparison = picture->comparison;
    struct change total = comparison_of_stack(comparison, node->stack, MEASURE_TOTAL);
    double before = profile_amount(picture->profile, comparison->sides[SIDE_BEFORE].totals[ROOT_STACK]);
    double after = profile_amount(picture->profile, comparison->sides[SIDE_AFTER].totals[ROOT_STACK]);
    buffer_add(out, SPAN(" ("));
    picture_add_amount(out, picture, total.after);
    buffer_format(out, ", %.2f%%; %+.2f%%)\n", percent(total.after, after),
                  percent(total.after - total.before, before > 0 ? before : after));
    changes_add_sides(out, picture, &total);
    if (comparison->colour_by == MEASURE_SELF) {
        struct change self = changes_of_node(picture, node);
        buffer_add(out, SPAN("\nself: "));
        changes_add_sides(out, picture, &self);
    }
}

static void add_amount(struct buffer *out, const struct picture *picture, const struct outline_node *node)
{
    buffer_add(out, SPAN(" ("));
    picture_add_amount(out, picture, profile_amount(picture->profile, node->depth ? node->total : picture->span));
    if (node->depth)
        buffer_format(out, ", %.2f%%)", percent((double)node->total, (double)picture->span));
    else
        buffer_add(out, SPAN(", 100%)"));
}

void tooltips_deinit(struct tooltips *tooltips)
{
    map_deinit(&tooltips->ids);
    interner_deinit(&tooltips->amounts);
}

void tooltip_add(struct buffer *out, struct tooltips *tooltips, const struct picture *picture,
                 const struct outline_node *node)
{
    picture_add_name(out, picture, node->frame);
    if (picture->comparison) {
        if (node->frame != OUTLINE_MERGED)
            add_diff(out, picture, node);
        return;
    }
    uint64_t *id = map_slot(&tooltips->ids, node->depth ? node->total : 0);
    if (*id) {
        buffer_add(out, interner_text(&tooltips->amounts, (uint32_t)*id));
        return;
    }
    size_t start = out->size;
    add_amount(out, picture, node);
    *id = interner_add(&tooltips->amounts, span_after(buffer_span(out), start));
}

void tooltip_add_aside(struct buffer *out, const struct picture *picture, const struct outline_node *node)
{
    if (picture->comparison) {
        if (node->frame == OUTLINE_MERGED)
            return;
        struct change change = changes_of_node(picture, node);
        const struct comparison_side *sides = picture->comparison->sides;
        if (!sides[SIDE_BEFORE].totals[node->stack] || !sides[SIDE_AFTER].totals[node->stack])
            buffer_add(out, sides[SIDE_AFTER].totals[node->stack] ? SPAN("new") : SPAN("gone"));
        else if (change.beyond_noise)
            changes_add_signed(out, picture, change.after - change.before);
        return;
    }
    /* A tower of frames that are all as wide states its share once. */
    double share = percent((double)node->total, (double)picture->span);
    double caller = percent((double)picture->outline.nodes[node->parent].total, (double)picture->span);
    if (caller - share >= 0.5)
        buffer_format(out, "%.*f%%", share < 9.95, share);
}

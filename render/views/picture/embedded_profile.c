#include "render/views/picture/embedded_profile.h"

#include <math.h>

#include "formats/codecs/folded/header.h"
#include "formats/codecs/svg/payload.h"
#include "formats/model/amount.h"
#include "render/views/picture/changes.h"
#include "render/views/picture/embedded_steps.h"
#include "render/views/picture/packing.h"
#include "render/views/picture/settings.h"

#define STORED_TREE_BYTES 200000
#define PACKED_LIMIT 2000000
/* Not even names that repeat a lot would pack to the limit from this. */
#define UNPACKED_LIMIT (16 * PACKED_LIMIT)

_Static_assert(OUTLINE_ROOT == PAYLOAD_ROOT_FRAME && OUTLINE_MERGED == PAYLOAD_MERGED_FRAME &&
                   OUTLINE_FIRST_FRAME == PAYLOAD_FIRST_FRAME,
               "an outline's frames are numbered as a payload's");

/* Weights are mostly whole periods, and are stored as their number. */
static uint64_t find_step(const struct outline *outline, bool chart)
{
    uint64_t step = 0;
    for (uint32_t i = 0; i < outline->count && step != 1; i++)
        step = outline->nodes[i].self ? amount_common_divisor(outline->nodes[i].self, step) : step;
    for (uint32_t i = 0; i < outline->count && step != 1 && chart; i++)
        step = amount_common_divisor(outline->nodes[i].start, step);
    return step ? step : 1;
}

static void add_header(struct buffer *out, const struct picture *picture)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    /* The reader learns of the order from the flags: a timeline that is not drawn is not kept. */
    struct profile described = *picture->input->profile;
    described.facts.time_order = false;
    if (described.facts.has_header)
        folded_header_add(&line, &described);
    packing_add_text(out, buffer_span(&line));
}

static void add_nodes(struct buffer *out, const struct outline *outline, uint64_t step, bool chart)
{
    const struct outline_node *nodes = outline->nodes;
    packing_add_number(out, nodes[0].self / step);
    packing_add_number(out, outline->count - 1);
    for (uint32_t i = 1; i < outline->count; i++) {
        uint32_t rise = nodes[i - 1].depth + 1 - nodes[i].depth;
        packing_add_number(out, (uint64_t)nodes[i].frame << NODE_FRAME_SHIFT | (rise ? NODE_RISES : 0) |
                                    (nodes[i].self ? NODE_WEIGHS : 0));
        if (rise)
            packing_add_number(out, rise);
        if (nodes[i].self)
            packing_add_number(out, nodes[i].self / step);
        if (!chart)
            continue;
        const struct outline_node *before = nodes + i - 1;
        while (before->depth > nodes[i].depth)
            before = nodes + before->parent;
        packing_add_number(out, (nodes[i].start - before->start - (rise ? before->total : 0)) / step);
    }
}

/* Returns where the tree starts. */
static size_t add_profile(struct buffer *out, const struct picture *picture)
{
    const struct outline *outline = &picture->outline;
    bool chart = picture->order == ORDER_TIME;
    uint64_t step = find_step(outline, chart);
    packing_add_number(out, PAYLOAD_VERSION);
    packing_add_number(out, (picture->reversed ? PAYLOAD_REVERSED : 0) | (chart ? PAYLOAD_CHART : 0) |
                                (picture->comparison ? PAYLOAD_DIFF : 0) |
                                (picture_has_timeline(picture) ? PAYLOAD_TIMELINE : 0));
    packing_add_number(out, profile_decimals(picture->profile));
    packing_add_number(out, step);
    packing_add_number(out, outline->merged_stacks);
    add_header(out, picture);
    packing_add_number(out, outline->frames.count - OUTLINE_FIRST_FRAME);
    for (size_t i = OUTLINE_FIRST_FRAME; i < outline->frames.count; i++)
        packing_add_text(out, outline->frames.items[i].text);
    size_t tree_start = out->size;
    add_nodes(out, outline, step, chart);
    return tree_start;
}

/* For each frame: its colour, its category, how many bytes of its text follow its function's name, and the paths that
 * --focus would match. */
static void add_styles(struct buffer *out, const struct picture *picture)
{
    for (size_t i = 0; i < picture->outline.frames.count; i++) {
        const struct outline_frame *frame = picture->outline.frames.items + i;
        packing_add_number(out, picture->styles[i].colour);
        packing_add_number(out, picture->styles[i].category);
        packing_add_number(out,
                           frame->id ? frame->text.size - profile_frame_name(picture->profile, frame->id).size : 0);
        const struct frame *own = profile_frame(picture->profile, frame->id);
        packing_add_text(out, profile_string(picture->profile, own->file));
        packing_add_text(out, profile_string(picture->profile, profile_module(picture->profile, own->module)->path));
    }
}

/* A float's sign, exponent and first 15 bits: more than an interval is shown with. */
static void add_rounded(struct buffer *out, double amount)
{
    float rounded = (float)amount;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    packing_add_number(out, (bits + 0x80) >> 8);
}

/* For each node: both totals, its shade, and the interval of the change that the shade follows. */
static void add_sides(struct buffer *out, const struct picture *picture)
{
    const struct outline *outline = &picture->outline;
    const struct comparison *comparison = picture->comparison;
    for (uint32_t i = 0; i < outline->count; i++) {
        const struct outline_node *node = outline->nodes + i;
        for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
            const struct comparison_side *own = comparison->sides + side;
            uint64_t self = own->weights[node->stack];
            if (node->frame == OUTLINE_MERGED) {
                self = own->totals[node->stack] - self;
                for (uint32_t sibling = node->parent + 1; sibling < i; sibling = outline->nodes[sibling].end)
                    self -= own->totals[outline->nodes[sibling].stack];
            }
            packing_add_number(out, self);
        }
        struct change change = changes_of_node(picture, node);
        packing_add_number(out, (uint64_t)(DIFF_SHADES + changes_shade(comparison, &change)));
        add_rounded(out, change.low);
        add_rounded(out, change.high);
    }
}

/* Fills the payload and returns 0, or returns how many times too large it would be. */
static double pack(struct embedded_profile *embedded, bool page)
{
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    bool may_shrink = embedded->picture.outline.count > 2;
    size_t tree_start = add_profile(&bytes, &embedded->picture), tree_size = bytes.size - tree_start;
    if (bytes.size > UNPACKED_LIMIT && may_shrink)
        return (double)bytes.size / UNPACKED_LIMIT;
    add_styles(&bytes, &embedded->picture);
    if (embedded->picture.comparison)
        add_sides(&bytes, &embedded->picture);
    settings_add(&bytes, embedded, page);
    /* A large tree packs to only about half, and that would take as long as drawing the picture. */
    bool store = tree_size > STORED_TREE_BYTES && bytes.size < PACKED_LIMIT;
    packing_add_deflated(&packed, buffer_span(&bytes), (struct span){bytes.data + tree_start, store ? tree_size : 0});
    if (packed.size > PACKED_LIMIT && may_shrink)
        return (double)packed.size / PACKED_LIMIT;
    /* The model bounds a timeline, and it is kept whole on top of the limit. */
    if (picture_has_timeline(&embedded->picture)) {
        CLEANUP(buffer_deinit) struct buffer all = {0};
        buffer_add(&all, span_head(buffer_span(&bytes), tree_start + tree_size));
        embedded_steps_add(&all, &embedded->picture);
        buffer_add(&all, span_after(buffer_span(&bytes), tree_start + tree_size));
        size_t without = packed.size;
        packed.size = 0;
        packing_add_deflated(&packed, buffer_span(&all), SPAN(""));
        embedded->timeline_size = packed.size > without ? (packed.size - without) / 3 * 4 : 0;
    }
    packing_add_base64(&embedded->payload, buffer_span(&packed));
    return 0;
}

bool embedded_profile_init(struct embedded_profile *embedded, const struct view_input *input, bool page,
                           struct error *error)
{
    *embedded = (struct embedded_profile){0};
    struct picture *picture = &embedded->picture;
    if (!picture_init(picture, input, !page, error) ||
        !attribute_table_load(&embedded->attributes, picture->options->nameattr, error))
        return false;
    for (double frames = PICTURE_WHOLE_FRAMES;;) {
        caption_init(&embedded->caption, picture, true);
        double excess = pack(embedded, page);
        if (excess == 0)
            return true;
        caption_deinit(&embedded->caption);
        frames = 0.8 * fmin(frames, picture->outline.count) / excess;
        if (!picture_shrink(picture, (size_t)frames, error))
            return false;
    }
}

void embedded_profile_deinit(struct embedded_profile *embedded)
{
    buffer_deinit(&embedded->payload);
    attribute_table_deinit(&embedded->attributes);
    caption_deinit(&embedded->caption);
    picture_deinit(&embedded->picture);
}

#include "render/views/picture/picture.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"
#include "render/views/picture/palette_file.h"

/* Adds each weighted stack of `from` to `into`, leaf first. Returns their ids there. */
static stack_id *reverse_stacks(struct profile *into, const struct profile *from)
{
    frame_id *frames = memory_alloc(profile_frame_count(from), sizeof *frames);
    for (frame_id id = 1; id < profile_frame_count(from); id++)
        frames[id] = profile_import_frame(into, from, profile_frame(from, id));
    stack_id *targets = memory_alloc(profile_stack_count(from), sizeof *targets);
    for (stack_id id = 1; id < profile_stack_count(from); id++) {
        stack_id turned = profile_weight(from, id) ? ROOT_STACK : DROPPED_STACK;
        for (stack_id at = id; at != ROOT_STACK && turned != DROPPED_STACK; at = profile_stack(from, at).parent)
            turned = profile_add_stack(into, turned, frames[profile_stack(from, at).frame]);
        targets[id] = turned;
    }
    free(frames);
    return targets;
}

static bool reverse(struct picture *picture, struct error *error)
{
    struct profile *turned = profile_create();
    turned->facts = picture->profile->facts;
    stack_id *targets = reverse_stacks(turned, picture->profile);
    if (picture->comparison) {
        picture->comparison = picture->own_comparison = comparison_regroup(picture->comparison, turned, targets);
    } else {
        profile_import_weights(turned, picture->profile, targets);
        picture->own_profile = turned;
    }
    free(targets);
    picture->profile = turned;
    picture->reversed = true;
    return profile_check(turned, error);
}

/* Ordinary folded text has lost its order, and would pass for a chart of functions that ran one after another. */
static void warn_if_sorted(const struct picture *picture, size_t steps)
{
    size_t weighted = 0;
    for (stack_id id = 0; id < profile_stack_count(picture->profile); id++)
        weighted += profile_weight(picture->profile, id) != 0;
    if (steps >= 20 && steps == weighted)
        diagnostics_warn(picture->input->diagnostics, "no stack comes twice, so this input is probably sorted and not "
                                                      "in time order; for a flame chart use `fold --order time`");
}

static bool choose_order(struct picture *picture, struct error *error)
{
    const struct picture_options *options = picture->options;
    if (options->flamechart && picture->comparison)
        return error_usage(error, "a diff has no order in time; leave out --flamechart");
    if (options->flamechart && options->sort != SORT_UNSTATED)
        return error_usage(error, "a flame chart is in time order; leave out --sort or --flamechart");
    size_t steps;
    profile_timeline(picture->profile, &steps);
    if (options->flamechart && !steps && profile_total_weight(picture->profile))
        return error_set(error, "this input does not keep the order of its samples, which --flamechart needs");
    if (options->flamechart && !picture->timed)
        warn_if_sorted(picture, steps);
    bool chart = steps && (options->flamechart || picture->profile->facts.time_order) &&
                 options->sort == SORT_UNSTATED && !picture->comparison;
    picture->wants_thread_chart = chart && picture->timed;
    picture->order = chart && !picture->timed ? ORDER_TIME : options->sort == SORT_WEIGHT ? ORDER_WEIGHT : ORDER_NAME;
    return true;
}

static uint64_t choose_span(const struct picture *picture)
{
    uint64_t total = profile_total_weight(picture->profile);
    double wanted = round(picture->options->total * pow(10, profile_decimals(picture->profile)));
    if (wanted >= (double)total)
        return wanted < 0x1p64 ? (uint64_t)wanted : UINT64_MAX;
    if (picture->options->total > 0)
        diagnostics_warn(picture->input->diagnostics, "--total %.15g is below the profile's own %.15g, and is ignored",
                         picture->options->total, profile_amount(picture->profile, total));
    return total;
}

static bool choose_colours(struct picture *picture, struct error *error)
{
    int palette = picture->options->colors;
    struct timespec now = {0};
    if (picture->options->random)
        clock_gettime(CLOCK_REALTIME, &now);
    uint64_t seed = (uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec;

    free(picture->styles);
    picture->styles = memory_alloc(picture->outline.frames.count, sizeof *picture->styles);
    for (enum frame_category category = 0; category < FRAME_CATEGORIES; category++)
        picture->swatches[category] = theme_tone(&picture->theme, palette_swatch(palette, category));
    picture->swatches[CATEGORY_MERGED] = picture->theme.neutral;
    picture->styles[OUTLINE_ROOT] = (struct frame_style){picture->theme.neutral, CATEGORY_PLAIN};
    picture->styles[OUTLINE_MERGED] = (struct frame_style){picture->theme.neutral, CATEGORY_MERGED};
    for (size_t i = OUTLINE_FIRST_FRAME; i < picture->outline.frames.count; i++) {
        frame_id id = picture->outline.frames.items[i].id;
        struct span name = profile_frame_name(picture->profile, id);
        enum frame_category category = palette_classify(palette, name, profile_frame(picture->profile, id)->kind);
        picture->styles[i] =
            (struct frame_style){theme_tone(&picture->theme, palette_colour(palette, category, name, seed)), category};
    }
    return !picture->options->cp || picture->comparison || palette_file_apply(picture, error);
}

bool picture_init(struct picture *picture, const struct view_input *input, bool may_reverse, struct error *error)
{
    const struct picture_options *options = options_values(input->options, &picture_option_group);
    *picture = (struct picture){
        .input = input,
        .options = options,
        .profile = input->profile,
        .comparison = input->comparison,
        .theme = theme_choose(options),
    };
    if (input->profile->facts.has_timeline && profile_total_weight(input->profile) && !input->comparison) {
        picture->timed = input->profile;
        lanes_init(&picture->lanes, picture->timed);
    }
    if (!choose_order(picture, error) || (options->reverse && may_reverse && !reverse(picture, error)))
        return false;
    picture->span = picture->across = choose_span(picture);
    outline_init(&picture->outline, picture->profile, picture->order, PICTURE_WHOLE_FRAMES, PICTURE_KEPT_FRAMES);
    return choose_colours(picture, error);
}

void picture_deinit(struct picture *picture)
{
    outline_deinit(&picture->outline);
    free(picture->styles);
    lanes_deinit(&picture->lanes);
    comparison_destroy(picture->own_comparison);
    profile_destroy(picture->own_profile);
}

/* The steps of one lane. Each one's time is now where it belongs in the chart, or 0 if weights are not time. */
static struct profile *copy_lane(const struct picture *picture, const struct lane *lane)
{
    const struct profile *from = picture->profile;
    struct profile *into = profile_create();
    into->facts = from->facts;
    stack_id *stacks = profile_import_stacks(into, from, NULL, NULL);
    size_t count;
    const struct timeline_step *steps = profile_timeline(from, &count);
    for (const struct timeline_step *step = steps; step < steps + count; step++) {
        struct profile_thread thread = profile_thread(from, step->thread);
        if (thread.pid != lane->thread.pid || thread.tid != lane->thread.tid ||
            (!thread.tid &&
             !span_equal(profile_label(from, thread.name), profile_label(picture->timed, lane->thread.name))))
            continue;
        uint64_t start = lanes_step_start(&picture->lanes, step);
        start = picture->lanes.weighs_time && start > picture->lanes.start ? start - picture->lanes.start : 0;
        profile_add_step(
            into, (struct timeline_step){stacks[step->stack], .has_time = true, .time = start, .weight = step->weight},
            profile_decimals(from));
    }
    free(stacks);
    return into;
}

bool picture_prepare_still(struct picture *picture, struct error *error)
{
    if (!picture->wants_thread_chart)
        return true;
    picture->charted = picture->lanes.items;
    for (size_t i = 1; i < picture->lanes.count; i++)
        if (lane_is_busier(picture->lanes.items + i, picture->charted))
            picture->charted = picture->lanes.items + i;
    struct profile *lane = copy_lane(picture, picture->charted);
    profile_destroy(picture->own_profile);
    picture->profile = picture->own_profile = lane;
    picture->order = ORDER_TIME;
    if (!picture_shrink(picture, PICTURE_WHOLE_FRAMES, error))
        return false;
    picture->span = picture->across = profile_total_weight(lane);
    if (picture_is_in_true_time(picture))
        picture->across = picture->lanes.end - picture->lanes.start;
    for (uint32_t i = 1; i < picture->outline.count; i = picture->outline.nodes[i].end) {
        uint64_t end = picture->outline.nodes[i].start + picture->outline.nodes[i].total;
        picture->across = end > picture->across ? end : picture->across;
    }
    return true;
}

bool picture_shrink(struct picture *picture, size_t frames, struct error *error)
{
    outline_deinit(&picture->outline);
    outline_init(&picture->outline, picture->profile, picture->order, frames, frames);
    return choose_colours(picture, error);
}

void picture_add_name(struct buffer *out, const struct picture *picture, uint32_t frame)
{
    const struct outline_frame *shown = picture->outline.frames.items + frame;
    bool marked = profile_frame(picture->profile, shown->id)->kind != FRAME_NATIVE ||
                  picture->styles[frame].category == CATEGORY_WAKER;
    text_add_printable(out, span_head(shown->text, shown->text.size - (marked ? strlen("_[k]") : 0)));
}

void picture_add_amount(struct buffer *out, const struct picture *picture, double amount)
{
    const struct picture_options *options = picture->options;
    if (!options->countname) {
        amount_add(out, amount * options->factor, picture->profile->facts.unit, picture->profile->facts.event);
        return;
    }
    amount_add_grouped(out, amount * options->factor);
    buffer_add_byte(out, ' ');
    text_add_printable(out, span_of(options->countname));
}

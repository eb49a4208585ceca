#include "formats/codecs/speedscope/stacks.h"

#include "formats/core/limits.h"
#include "formats/model/amount.h"

/* Kept of a foreign weight that is no time. More would be floating-point noise, and leave less room for the sum. */
enum {
    FOREIGN_DECIMALS = 6
};

struct walk {
    struct importer *importer;
    const struct frame_list *frames;
    const struct speedscope_part *part;
    bool is_time;
    int decimals;   /* numbers are read as multiples of 10^-decimals of the file's unit */
    int kept;       /* which are multiples of 10^-kept of the model's */
    uint32_t scale; /* 10^kept */
    __int128_t clock;
};

/* Gives the stack the next `weight` of the profile's axis. */
static bool advance(struct walk *walk, stack_id stack, __int128_t weight, uint64_t samples)
{
    __int128_t start = walk->clock, scale = walk->scale;
    walk->clock += weight;
    if (walk->clock > UINT64_MAX * scale)
        return importer_overflow(walk->importer);
    if (stack == ROOT_STACK || (!weight && !samples))
        return true;
    struct sample sample = {.stack = stack,
                            .thread.name = profile_string(walk->importer->profile, walk->part->name),
                            .has_time = walk->is_time,
                            .time = (uint64_t)(start / scale),
                            .length = (uint64_t)(walk->clock / scale - start / scale),
                            .metric = walk->part->metric,
                            .decimals = (unsigned)walk->kept,
                            .count = samples};
    for (; weight > UINT64_MAX && sample.decimals && weight % 10 == 0; sample.decimals--)
        weight /= 10;
    sample.value = (uint64_t)weight;
    return weight <= UINT64_MAX ? importer_put(walk->importer, sample) : importer_overflow(walk->importer);
}

static frame_id take_frame(const struct walk *walk, struct json_cursor *json)
{
    int64_t index = json_take_integer(json);
    if (index >= 0 && (uint64_t)index < walk->frames->count)
        return walk->frames->items[index];
    json_fail(json, "a frame's index is outside shared.frames");
    return 0;
}

static bool take_stack(const struct walk *walk, struct json_cursor *json, stack_id *stack)
{
    *stack = ROOT_STACK;
    size_t depth = 0;
    if (json_enter_array(json))
        while (json_next_item(json) && depth++ <= LIMIT_STACK_DEPTH)
            *stack = profile_add_stack(walk->importer->profile, *stack, take_frame(walk, json));
    if (*stack == ROOT_STACK)
        *stack = importer_marker(walk->importer, ROOT_STACK, UNKNOWN_NAME);
    return importer_may_descend(walk->importer, depth) && json_cursor_check(json, walk->importer->error);
}

static bool read_sampled(struct walk *walk, struct json_cursor *samples, struct json_cursor *weights)
{
    struct error *error = walk->importer->error;
    /* Our own export has one entry for all the samples of a stack. */
    uint64_t count = walk->importer->style != NAMES_FINAL;
    if (!json_enter_array(samples) || !json_enter_array(weights))
        return error_set(error, "a sampled profile lacks its arrays 'samples' and 'weights'");
    for (;;) {
        bool more = json_next_item(samples);
        if (more != json_next_item(weights))
            return error_set(error, "a profile's 'samples' and 'weights' differ in length");
        if (!more)
            return true;
        __int128_t weight = json_take_fixed(weights, walk->decimals);
        if (weight < 0)
            json_fail(weights, "a weight is negative");
        stack_id stack;
        if (!json_cursor_check(weights, error) || !take_stack(walk, samples, &stack) ||
            !advance(walk, stack, weight, count))
            return false;
    }
}

struct event {
    __int128_t at;
    frame_id frame;
    bool opens;
};

static struct event take_event(const struct walk *walk, struct json_cursor *json)
{
    struct event event = {0};
    bool typed = false;
    struct span key;
    for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);) {
        if (span_equal(key, SPAN("at"))) {
            event.at = json_take_fixed(json, walk->decimals);
        } else if (span_equal(key, SPAN("frame"))) {
            event.frame = take_frame(walk, json);
        } else if (span_equal(key, SPAN("type"))) {
            struct span type = json_take_string(json, &walk->importer->scratch);
            event.opens = span_equal(type, SPAN("O"));
            typed = event.opens || span_equal(type, SPAN("C"));
        } else {
            json_skip(json);
        }
    }
    if (!typed || !event.frame)
        json_fail(json, "an event lacks its frame, or a type of O or C");
    return event;
}

static bool read_evented(struct walk *walk, struct json_cursor *json, struct json_cursor *end_value)
{
    struct importer *importer = walk->importer;
    stack_id stack = ROOT_STACK;
    size_t depth = 0;
    __int128_t last = 0;
    if (!json_enter_array(json))
        return error_set(importer->error, "an evented profile lacks its array 'events'");
    /* The threads of our own export share an axis that starts at 0. Another tool's may start anywhere. */
    for (bool first = importer->style != NAMES_FINAL; json_next_item(json); first = false) {
        struct event event = take_event(walk, json);
        if (!first && event.at < last)
            json_fail(json, "the events are not in the order of time");
        if (!event.opens && (stack == ROOT_STACK || profile_stack(importer->profile, stack).frame != event.frame))
            json_fail(json, "an event closes a frame that is not the innermost open one");
        if (!json_cursor_check(json, importer->error) || !advance(walk, stack, first ? 0 : event.at - last, 0))
            return false;
        last = event.at;
        stack = event.opens ? profile_add_stack(importer->profile, stack, event.frame)
                            : profile_stack(importer->profile, stack).parent;
        depth = event.opens ? depth + 1 : depth - 1;
        if (!importer_may_descend(importer, depth) || !profile_check(importer->profile, importer->error))
            return false;
    }
    if (stack == ROOT_STACK)
        return true;
    diagnostics_warn(importer->diagnostics, "%s: %zu frames are never closed, and count until endValue",
                     input_name(importer->input), depth);
    __int128_t end = json_take_fixed(end_value, walk->decimals);
    return json_cursor_check(end_value, importer->error) && advance(walk, stack, end > last ? end - last : 0, 0);
}

bool speedscope_read_stacks(struct importer *importer, const struct frame_list *frames, struct speedscope_part *part)
{
    bool is_time = span_equal(part->unit.name, SPAN(UNIT_NANOSECONDS));
    if (importer->sink->selector.selection->has_time_range && !is_time)
        return error_usage(importer->error, "its unit is no time, so --time cannot select from it");
    struct walk walk = {.importer = importer, .frames = frames, .part = part, .is_time = is_time};
    walk.kept = importer->style == NAMES_FINAL ? LIMIT_WEIGHT_DECIMALS : is_time ? 0 : FOREIGN_DECIMALS;
    walk.scale = (uint32_t)amount_power_of_ten((unsigned)walk.kept);
    walk.decimals = walk.kept + part->unit.exponent;
    return part->evented ? read_evented(&walk, &part->events, &part->end_value)
                         : read_sampled(&walk, &part->samples, &part->weights);
}

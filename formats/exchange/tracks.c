#include "formats/exchange/tracks.h"

#include <stdlib.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"
#include "formats/model/tree.h"

static void keep_what_shows(void *context, struct profile *into, const struct profile *from, frame_id id,
                            struct frame_list *out)
{
    (void)context;
    const struct frame *frame = profile_frame(from, id);
    struct frame shown = {.name = frame->name, .file = frame->file, .line = frame->line, .kind = frame->kind};
    ARRAY_PUSH(out, profile_import_frame(into, from, &shown));
}

/* The tree's order keeps the stacks that share callers side by side. */
static void add_in_tree_order(struct tracks *tracks)
{
    struct tree tree;
    tree_init(&tree, tracks->profile);
    ARRAY(stack_id) pending = {0};
    ARRAY_PUSH(&pending, ROOT_STACK);
    while (pending.count) {
        stack_id stack = pending.items[--pending.count];
        uint64_t weight = profile_weight(tracks->profile, stack);
        if (weight)
            ARRAY_PUSH(&tracks->steps, (struct timeline_step){.stack = stack, .weight = weight});
        size_t count;
        const stack_id *children = tree_children(&tree, stack, &count);
        while (count)
            ARRAY_PUSH(&pending, children[--count]);
    }
    free(pending.items);
    tree_deinit(&tree);
}

static int compare_steps(const void *a, const void *b)
{
    const struct timeline_step *left = a, *right = b;
    if (left->thread != right->thread)
        return COMPARE(left->thread, right->thread);
    if (left->time != right->time)
        return COMPARE(left->time, right->time);
    return left->stack != right->stack ? COMPARE(left->stack, right->stack) : COMPARE(left->weight, right->weight);
}

static void add_by_thread(struct tracks *tracks)
{
    size_t count;
    const struct timeline_step *steps = profile_timeline(tracks->profile, &count);
    for (size_t i = 0; i < count; i++)
        if (steps[i].weight)
            ARRAY_PUSH(&tracks->steps, steps[i]);
    memory_sort(tracks->steps.items, tracks->steps.count, sizeof *steps, compare_steps);
    for (size_t i = 0; i < tracks->steps.count; i++) {
        const struct timeline_step *step = &tracks->steps.items[i];
        if (!i || step->thread != step[-1].thread)
            ARRAY_PUSH(&tracks->all, (struct track){profile_thread(tracks->profile, step->thread), step, 0});
        tracks->all.items[tracks->all.count - 1].count++;
    }
}

bool tracks_init(struct tracks *tracks, const struct profile *profile, struct error *error)
{
    *tracks = (struct tracks){.profile = profile_map_frames(profile, keep_what_shows, NULL)};
    if (!profile_check(tracks->profile, error))
        return false;
    if (tracks->profile->facts.has_timeline)
        add_by_thread(tracks);
    tracks->is_timed = tracks->all.count;
    if (tracks->is_timed)
        return true;
    size_t position = 0;
    for (struct timeline_step run; profile_next_run(tracks->profile, &position, &run);)
        ARRAY_PUSH(&tracks->steps, run);
    if (!position)
        add_in_tree_order(tracks);
    ARRAY_PUSH(&tracks->all, (struct track){.steps = tracks->steps.items, .count = tracks->steps.count});
    return true;
}

void tracks_deinit(struct tracks *tracks)
{
    profile_destroy(tracks->profile);
    free(tracks->steps.items);
    free(tracks->all.items);
}

void tracks_note_missing_times(const struct tracks *tracks, const struct diagnostics *diagnostics)
{
    if (!tracks->is_timed)
        diagnostics_note(
            diagnostics,
            "the profile has no timeline, so the export has one track and no true times; `fold --timeline` keeps them");
}

void track_add_name(struct buffer *out, const struct tracks *tracks, const struct track *track)
{
    const char *event = tracks->profile->facts.event;
    struct span name = profile_label(tracks->profile, track->thread.name);
    text_add_json(out, name.size ? name : span_of(event[0] ? event : "profile"));
}

/* A sample of one instant stands for the time before it. One that would overlap the last, or leave a gap of less than
 * half its own length, as a timer's jitter does, joins it. */
static uint64_t start_of(const struct timeline_step *step, uint64_t length, uint64_t last_end)
{
    uint64_t start = step->length ? step->time : step->time > length ? step->time - length : 0;
    bool is_jitter = !step->length && start - last_end < length / 2;
    return start < last_end || is_jitter ? last_end : start;
}

/* Closes and opens frames to get from one stack to the other. A stack's id is above its parent's. */
static void change_stack(const struct profile *profile, stack_id from, stack_id to, uint64_t time, track_visitor *visit,
                         void *context)
{
    struct frame_list opened = {0};
    while (from != to) {
        bool closes = from > to;
        struct stack stack = profile_stack(profile, closes ? from : to);
        if (closes)
            visit(context, stack.frame, false, time);
        else
            ARRAY_PUSH(&opened, stack.frame);
        *(closes ? &from : &to) = stack.parent;
    }
    while (opened.count)
        visit(context, opened.items[--opened.count], true, time);
    free(opened.items);
}

uint64_t track_walk(const struct tracks *tracks, const struct track *track, track_visitor *visit, void *context)
{
    uint64_t scale = amount_power_of_ten(profile_decimals(tracks->profile)), sum = 0, end = 0;
    stack_id open = ROOT_STACK;
    for (size_t i = 0; i < track->count; i++) {
        const struct timeline_step *step = &track->steps[i];
        uint64_t length = (sum + step->weight) / scale - sum / scale;
        uint64_t start = tracks->is_timed ? start_of(step, length, end) : end;
        sum += step->weight;
        if (start > end) {
            change_stack(tracks->profile, open, ROOT_STACK, end, visit, context);
            open = ROOT_STACK;
        }
        change_stack(tracks->profile, open, step->stack, start, visit, context);
        open = step->stack;
        end = length > UINT64_MAX - start ? UINT64_MAX : start + length;
    }
    change_stack(tracks->profile, open, ROOT_STACK, end, visit, context);
    return end;
}

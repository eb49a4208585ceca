#include "render/views/picture/embedded_steps.h"

#include <stdlib.h>

#include "formats/codecs/svg/payload.h"
#include "render/views/picture/packing.h"

/* By stack: its node, or the merged one that holds its weight. */
static uint32_t *find_nodes(const struct picture *picture)
{
    const struct outline *outline = &picture->outline;
    size_t count = profile_stack_count(picture->profile);
    uint32_t *nodes = memory_alloc(count, sizeof *nodes), *merged = memory_alloc(count, sizeof *merged);
    for (uint32_t i = 1; i < outline->count; i++)
        (outline->nodes[i].frame == OUTLINE_MERGED ? merged : nodes)[outline->nodes[i].stack] = i;
    for (stack_id id = 1; id < count; id++)
        if (!nodes[id])
            nodes[id] = merged[id] = merged[profile_stack(picture->profile, id).parent];
    free(merged);
    return nodes;
}

static void add_signed(struct buffer *out, uint64_t wrapped)
{
    packing_add_number(out, wrapped << 1 ^ (0 - (wrapped >> 63)));
}

/* Here a step's stack is a node, and its state an index. */
static void add_step(struct buffer *out, struct timeline_step step, struct timeline_step last)
{
    unsigned weight = step.weight == last.weight ? 0 : step.weight == step.length ? STEP_WEIGHS_LENGTH : STEP_WEIGHT;
    unsigned bits = weight | (step.state != last.state ? STEP_STATE : 0) |
                    (step.length != last.length ? STEP_LENGTH : 0) | (step.samples != last.samples ? STEP_SAMPLES : 0) |
                    (step.live_change != last.live_change ? STEP_LIVE_CHANGE : 0);
    packing_add_number(out, bits);
    packing_add_number(out, step.stack);
    add_signed(out, step.time - last.time - last.length);
    if (bits & STEP_STATE)
        packing_add_number(out, step.state);
    if (bits & STEP_LENGTH)
        packing_add_number(out, step.length);
    if (bits & STEP_WEIGHT)
        packing_add_number(out, step.weight);
    if (bits & STEP_SAMPLES)
        packing_add_number(out, step.samples);
    if (bits & STEP_LIVE_CHANGE)
        add_signed(out, (uint64_t)step.live_change);
}

static void add_processes(struct buffer *out, const struct profile *profile)
{
    size_t count;
    const struct profile_process *processes = profile_processes(profile, &count);
    packing_add_number(out, count);
    for (size_t i = 0; i < count; i++) {
        struct profile_process process = processes[i];
        packing_add_number(out, process.pid);
        packing_add_number(out, process.parent);
        packing_add_text(out, profile_label(profile, process.command));
        packing_add_text(out, profile_label(profile, process.ended));
        packing_add_number(out, process.has_start);
        add_signed(out, (uint64_t)process.start);
        packing_add_number(out, process.has_end);
        add_signed(out, (uint64_t)process.end);
    }
}

struct thread_steps {
    struct buffer bytes;
    struct timeline_step last;
    size_t count;
};

void embedded_steps_add(struct buffer *out, const struct picture *picture)
{
    const struct profile *profile = picture->profile;
    size_t count, thread_count = interner_count(&profile->threads) + 1, used = 0;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    uint32_t *nodes = find_nodes(picture);
    uint32_t *state_places = memory_alloc(interner_count(&profile->labels) + 1, sizeof *state_places);
    ARRAY(label_id) states = {0};
    struct thread_steps *threads = memory_alloc(thread_count, sizeof *threads);
    for (size_t i = 0; i < count; i++) {
        struct timeline_step step = steps[i];
        if (!state_places[step.state]) {
            ARRAY_PUSH(&states, step.state);
            state_places[step.state] = (uint32_t)states.count;
        }
        step.stack = nodes[step.stack];
        step.state = state_places[step.state] - 1;
        struct thread_steps *thread = threads + step.thread;
        add_step(&thread->bytes, step, thread->last);
        thread->last = step;
        used += thread->count++ == 0;
    }

    packing_add_number(out, profile->timeline.resolution);
    packing_add_number(out, states.count);
    for (size_t i = 0; i < states.count; i++)
        packing_add_text(out, profile_label(profile, states.items[i]));
    packing_add_number(out, used);
    for (thread_id id = 0; id < thread_count; id++) {
        if (!threads[id].count)
            continue;
        struct profile_thread thread = profile_thread(profile, id);
        packing_add_number(out, thread.pid);
        packing_add_number(out, thread.tid);
        packing_add_text(out, profile_label(profile, thread.name));
        packing_add_number(out, threads[id].count);
        buffer_add(out, buffer_span(&threads[id].bytes));
        buffer_deinit(&threads[id].bytes);
    }
    add_processes(out, picture->timed);
    /* For the viewer. */
    for (size_t i = 0; i < states.count; i++)
        packing_add_number(out, activity_of_state(profile_label(profile, states.items[i])));
    free(threads);
    free(states.items);
    free(state_places);
    free(nodes);
}

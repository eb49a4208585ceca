#include "formats/codecs/svg/steps.h"

#include <stdlib.h>

#include "formats/codecs/svg/payload.h"

/* Wraps around, so that it can be added. */
static uint64_t read_signed(struct cursor *cursor)
{
    uint64_t folded = cursor_varint(cursor);
    return (folded >> 1) ^ (0 - (folded & 1));
}

/* Turns `step` into the next one. Its stack is left as a node's number, and its state as an index. */
static void read_step(struct cursor *cursor, struct timeline_step *step)
{
    uint64_t bits = cursor_varint(cursor);
    step->stack = (uint32_t)cursor_varint(cursor);
    step->time += step->length + read_signed(cursor);
    step->state = bits & STEP_STATE ? (uint32_t)cursor_varint(cursor) : step->state;
    step->length = bits & STEP_LENGTH ? cursor_varint(cursor) : step->length;
    step->weight = bits & STEP_WEIGHT ? cursor_varint(cursor) : bits & STEP_WEIGHS_LENGTH ? step->length : step->weight;
    step->samples = bits & STEP_SAMPLES ? cursor_varint(cursor) : step->samples;
    step->live_change = bits & STEP_LIVE_CHANGE ? (int64_t)read_signed(cursor) : step->live_change;
}

void svg_read_steps(struct timeline *steps, struct cursor *cursor, struct profile *profile, const stack_id *stacks,
                    size_t node_count)
{
    ARRAY(label_id) states = {0};
    steps->resolution = cursor_varint(cursor);
    for (uint64_t left = cursor_varint(cursor); left && !cursor->failed; left--)
        ARRAY_PUSH(&states, profile_add_label(profile, cursor_counted_bytes(cursor)));
    for (uint64_t threads = cursor_varint(cursor); threads && !cursor->failed; threads--) {
        uint32_t pid = (uint32_t)cursor_varint(cursor), tid = (uint32_t)cursor_varint(cursor);
        struct span name = cursor_counted_bytes(cursor);
        struct timeline_step read = {.thread = profile_add_thread(profile, pid, tid, name), .has_time = true};
        for (uint64_t left = cursor_varint(cursor); left; left--) {
            read_step(cursor, &read);
            cursor->failed |= read.stack >= node_count || read.state >= states.count;
            if (cursor->failed)
                break;
            struct timeline_step step = read;
            step.stack = stacks[read.stack];
            step.state = states.items[read.state];
            ARRAY_PUSH(steps, step);
            timeline_keep_small(steps);
        }
    }
    free(states.items);
}

void svg_read_processes(struct sink *sink, struct cursor *cursor)
{
    for (uint64_t left = cursor_varint(cursor); left && !cursor->failed; left--) {
        struct profile_process process = {.pid = (uint32_t)cursor_varint(cursor)};
        process.parent = (uint32_t)cursor_varint(cursor);
        process.command = profile_add_label(sink->profile, cursor_counted_bytes(cursor));
        process.ended = profile_add_label(sink->profile, cursor_counted_bytes(cursor));
        process.has_start = cursor_varint(cursor);
        process.start = (int64_t)read_signed(cursor);
        process.has_end = cursor_varint(cursor);
        process.end = (int64_t)read_signed(cursor);
        sink_add_process(sink, process);
    }
}

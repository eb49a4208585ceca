/* Gives back the stacks that one of render's pictures or pages was drawn from. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"
#include "formats/codecs/folded/header.h"
#include "formats/codecs/svg/payload.h"
#include "formats/codecs/svg/steps.h"
#include "formats/codecs/svg/unpack.h"
#include "formats/core/cursor.h"
#include "formats/core/limits.h"
#include "formats/reading/codec.h"

/* A small reversed tree can stand for a huge profile. */
#define MOST_TURNED_FRAMES ((uint64_t)1 << 25)
#define MOST_TURNED_NODES ((size_t)16000000)

/* A node whose callees are still being read. */
struct open_node {
    stack_id stack;
    frame_id frame;
    uint64_t self; /* in a chart, what no gap has taken yet */
    bool merged;
};

struct reader {
    struct cursor cursor;
    struct sink *sink;
    struct profile *profile;
    uint64_t flags, decimals, step, merged_stacks;
    ARRAY(frame_id) frames;
    ARRAY(struct open_node) path;
    ARRAY(stack_id) stacks; /* by node, for a timeline */
    uint64_t turned;        /* frames put back in order, in a reversed graph */
    bool is_too_deep;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->frames.items);
    free(reader->path.items);
    free(reader->stacks.items);
}

static uint64_t read_weight(struct reader *reader)
{
    uint64_t weight;
    reader->cursor.failed |= __builtin_mul_overflow(cursor_varint(&reader->cursor), reader->step, &weight);
    return weight;
}

static bool has_turned_too_much(const struct reader *reader)
{
    return reader->turned > MOST_TURNED_FRAMES ||
           (reader->turned && profile_stack_count(reader->profile) > MOST_TURNED_NODES);
}

/* The stack of the innermost open node. In a reversed graph it was the outer callers that were merged away. */
static stack_id innermost_stack(struct reader *reader)
{
    const struct open_node *node = reader->path.items + reader->path.count - 1;
    if (!(reader->flags & PAYLOAD_REVERSED))
        return node->stack;
    stack_id stack = ROOT_STACK;
    reader->turned += reader->path.count;
    reader->cursor.failed |= has_turned_too_much(reader);
    for (; node > reader->path.items; node--) {
        frame_id frame = node->frame;
        if (node->merged)
            frame = profile_add_named(reader->profile, SPAN(TRUNCATED_NAME), FRAME_NATIVE);
        stack = profile_add_stack(reader->profile, stack, frame);
    }
    return stack;
}

static void add_own_weight(struct reader *reader, uint64_t weight)
{
    struct open_node *node = reader->path.items + reader->path.count - 1;
    reader->cursor.failed |= weight > node->self;
    if (!weight || reader->cursor.failed)
        return;
    node->self -= weight;
    sink_add(
        reader->sink,
        &(struct sample){.stack = innermost_stack(reader), .value = weight, .decimals = (unsigned)reader->decimals});
}

static void close_nodes(struct reader *reader, uint64_t count)
{
    for (; count; count--) {
        add_own_weight(reader, reader->path.items[reader->path.count - 1].self);
        reader->path.count--;
    }
}

static void read_node(struct reader *reader)
{
    uint64_t head = cursor_varint(&reader->cursor), frame = head >> NODE_FRAME_SHIFT;
    uint64_t rise = head & NODE_RISES ? cursor_varint(&reader->cursor) : 0;
    struct open_node node = {.self = head & NODE_WEIGHS ? read_weight(reader) : 0,
                             .merged = frame == PAYLOAD_MERGED_FRAME};
    reader->is_too_deep = rise < reader->path.count && reader->path.count - rise > LIMIT_STACK_DEPTH;
    if (rise >= reader->path.count || frame == PAYLOAD_ROOT_FRAME || frame >= reader->frames.count ||
        reader->is_too_deep) {
        reader->cursor.failed = true;
        return;
    }
    close_nodes(reader, rise);
    if (reader->flags & PAYLOAD_CHART)
        add_own_weight(reader, read_weight(reader));
    node.frame = reader->frames.items[frame];
    node.stack = reader->path.items[reader->path.count - 1].stack;
    if (!node.merged && !(reader->flags & PAYLOAD_REVERSED))
        node.stack = profile_add_stack(reader->profile, node.stack, node.frame);
    ARRAY_PUSH(&reader->path, node);
    if (reader->flags & PAYLOAD_TIMELINE)
        ARRAY_PUSH(&reader->stacks, node.self ? innermost_stack(reader) : ROOT_STACK);
}

static bool read_preamble(struct reader *reader, struct error *error)
{
    struct cursor *cursor = &reader->cursor;
    uint64_t version = cursor_varint(cursor);
    if (version > PAYLOAD_VERSION)
        return error_set(error,
                         "the profile inside the picture is of version %" PRIu64 ", and this flamepipe reads up "
                         "to %d; use a newer one",
                         version, PAYLOAD_VERSION);
    reader->flags = cursor_varint(cursor);
    if (reader->flags & PAYLOAD_DIFF)
        return error_set(error, "this picture compares two profiles, and is not one itself; read those instead");
    reader->decimals = cursor_varint(cursor);
    reader->step = cursor_varint(cursor);
    reader->merged_stacks = cursor_varint(cursor);
    cursor->failed |= version == 0 || reader->decimals > LIMIT_WEIGHT_DECIMALS;
    struct span header = cursor_counted_bytes(cursor);
    return !header.size || folded_header_parse(reader->profile, header, error);
}

static void read_tree(struct reader *reader)
{
    struct cursor *cursor = &reader->cursor;
    while (reader->frames.count < PAYLOAD_FIRST_FRAME)
        ARRAY_PUSH(&reader->frames, 0);
    for (uint64_t left = cursor_varint(cursor); left && !cursor->failed && !reader->profile->failure; left--) {
        ARRAY_PUSH(&reader->frames, frame_text_parse(reader->profile, cursor_counted_bytes(cursor)));
        cursor->failed |= reader->frames.count > PAYLOAD_FIRST_FRAME + LIMIT_DISTINCT_FRAMES;
    }
    ARRAY_PUSH(&reader->path, (struct open_node){.stack = ROOT_STACK, .self = read_weight(reader)});
    ARRAY_PUSH(&reader->stacks, ROOT_STACK);
    for (uint64_t left = cursor_varint(cursor); left && !cursor->failed; left--)
        read_node(reader);
    close_nodes(reader, reader->path.count);
}

static void read_timeline(struct reader *reader)
{
    struct timeline steps = {0};
    svg_read_steps(&steps, &reader->cursor, reader->profile, reader->stacks.items, reader->stacks.count);
    if (!reader->cursor.failed)
        reader->cursor.failed = !sink_restore_timeline(reader->sink, &steps, (unsigned)reader->decimals);
    svg_read_processes(reader->sink, &reader->cursor);
    free(steps.items);
}

static bool read_svg(struct importer *importer)
{
    struct input *input = importer->input;
    struct profile *profile = importer->profile;
    struct error *error = importer->error;
    CLEANUP(buffer_deinit) struct buffer payload = {0};
    if (!svg_unpack(input, &payload, error))
        return false;
    CLEANUP(reader_deinit)
    struct reader reader = {.cursor = cursor_over(buffer_span(&payload)), .sink = importer->sink, .profile = profile};
    if (!read_preamble(&reader, error))
        return false;
    if (importer->sink->options->time_order && !(reader.flags & (PAYLOAD_CHART | PAYLOAD_TIMELINE)))
        return error_set(error, "this picture is no flame chart, so it does not keep the order of its samples");
    profile->facts.time_order |= (reader.flags & PAYLOAD_CHART) != 0;
    read_tree(&reader);
    if (reader.flags & PAYLOAD_TIMELINE && !reader.cursor.failed && !profile->failure)
        read_timeline(&reader);
    if (!profile_check(profile, error))
        return false;
    if (reader.is_too_deep)
        return error_set(error, LIMIT_STACK_DEPTH_MESSAGE);
    if (reader.frames.count > PAYLOAD_FIRST_FRAME + LIMIT_DISTINCT_FRAMES)
        return error_set(error, "more frames than the limit of 4,000,000");
    if (has_turned_too_much(&reader))
        return error_set(error,
                         "the stacks of this reversed picture pass the limit of %" PRIu64
                         " frames in all, or of %zu nodes; read the original profile",
                         MOST_TURNED_FRAMES, MOST_TURNED_NODES);
    if (reader.cursor.failed)
        return error_set(error, "the profile inside the picture is damaged; make the picture again");
    if (reader.merged_stacks) {
        profile->facts.counts[COUNT_MERGED] += reader.merged_stacks;
        diagnostics_warn(importer->diagnostics,
                         "%s: to keep the picture small, its %" PRIu64 " lightest stacks were merged into their %s; "
                         "totals are exact, and the original profile has the detail",
                         input_name(input), reader.merged_stacks,
                         reader.flags & PAYLOAD_REVERSED ? "callees" : "callers");
    }
    return true;
}

static enum probe_answer probe_svg(struct span prefix, bool whole)
{
    (void)whole;
    struct span start = span_trim(span_head(prefix, 4096));
    bool xml = span_starts_with(start, SPAN("<?xml")) || span_starts_with(start, SPAN("<svg"));
    if (!xml && !span_starts_with(start, SPAN("<!DOCTYPE ")))
        return PROBE_NO;
    if (span_find(start, SPAN("id=\"" PAYLOAD_ID "\"")))
        return PROBE_CERTAIN;
    /* Any other picture is claimed too, so that it gets a message that fits; but not one with flamegraph.pl's titles.
     */
    bool has_boxes = span_find(prefix, SPAN("%)</title>")) && span_find(prefix, SPAN("<rect"));
    return span_find(start, SPAN("<svg")) && !has_boxes ? PROBE_LIKELY : PROBE_NO;
}

const struct format format_svg = {
    .name = "svg",
    .summary = "a picture or page that render wrote",
    .traits = FORMAT_FOLDED | FORMAT_KEEPS_ORDER,
    .probe = probe_svg,
    .read = read_svg,
};

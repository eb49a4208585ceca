#include "formats/codecs/massif/tree.h"

#include <stdlib.h>

#include "formats/core/text/words.h"

#define BELOW_THRESHOLD_NAME "[below threshold]"

struct open_node {
    frame_id frame;            /* 0 for the allocator, and for the callers that are too small to be listed */
    uint64_t children, amount; /* that are still to come */
    bool is_outermost;
};

struct tree_reader {
    struct importer *importer;
    metric_id metric;
    ARRAY(struct open_node) path;
    bool lacks_nodes;
};

bool massif_node_parse(struct span line, struct massif_node *node)
{
    node->depth = take_while(&line, is_blank).size;
    bool parsed = span_take(&line, SPAN("n")) && span_take_decimal(&line, &node->children) &&
                  span_take(&line, SPAN(": ")) && span_take_decimal(&line, &node->amount);
    node->text = span_trim(line);
    return parsed;
}

/* "0x10915D: page (heap.c:3)", "0x4A1B2C: ??? (in /lib/libz.so.1)" or "0x0: ???". */
static frame_id take_frame(struct importer *importer, struct span text)
{
    struct frame frame = {0};
    struct span module = SPAN(""), file;
    take_word(&text);
    text = without_leading_blanks(text);
    const char *open = find_last(text, SPAN(" (in "));
    open = open ? open : find_last(text, SPAN(" ("));
    if (open && span_ends_with(text, SPAN(")"))) {
        struct span place = span_between(open + 2, span_end(text) - 1);
        if (span_take(&place, SPAN("in ")))
            module = place;
        else if (split_position(place, &file, &frame.line))
            frame.file = profile_add_string(importer->profile, file);
        if (module.size || frame.line || span_ends_with(place, SPAN(":0")))
            text = span_between(text.data, open);
    }
    frame.module = profile_add_module(importer->profile, module, SPAN(""));
    frame.name =
        span_equal(text, SPAN("???")) ? importer_unknown_name(importer, module) : importer_name(importer, text);
    return profile_add_frame(importer->profile, &frame);
}

/* What the last node's children leave of its amount has no further callers, or none that the file lists. */
static bool close_node(struct tree_reader *reader)
{
    struct importer *importer = reader->importer;
    const struct open_node *path = reader->path.items;
    size_t last = --reader->path.count;
    reader->lacks_nodes |= path[last].children > 0;
    if (!path[last].amount)
        return true;
    stack_id stack = ROOT_STACK;
    if (!path[last].is_outermost)
        stack =
            importer_marker(importer, stack, last == 1 && !path[last].frame ? BELOW_THRESHOLD_NAME : TRUNCATED_NAME);
    for (size_t i = last; i > 0; i--)
        stack = path[i].frame ? profile_add_stack(importer->profile, stack, path[i].frame) : stack;
    return importer_put(importer,
                        (struct sample){.stack = stack, .metric = reader->metric, .value = path[last].amount});
}

static bool open_node(struct tree_reader *reader, const struct massif_node *node, uint64_t most_frames)
{
    struct importer *importer = reader->importer;
    while (reader->path.count > node->depth)
        if (!close_node(reader))
            return false;
    struct open_node opened = {.children = node->children, .amount = node->amount};
    if (node->depth) {
        struct open_node *callee = reader->path.count == node->depth ? &reader->path.items[node->depth - 1] : NULL;
        if (!callee || !callee->children-- || __builtin_sub_overflow(callee->amount, node->amount, &callee->amount))
            return error_set(importer->error, "a node of the tree does not fit the one above it; the text was changed");
        opened.frame = span_starts_with(node->text, SPAN("0x")) ? take_frame(importer, node->text) : 0;
    }
    opened.is_outermost =
        opened.frame && !node->children &&
        (node->depth < most_frames || span_equal(profile_frame_name(importer->profile, opened.frame), SPAN("main")));
    ARRAY_PUSH(&reader->path, opened);
    return importer_may_descend(importer, node->depth);
}

bool massif_tree_read(struct importer *importer, struct span text, metric_id metric, uint64_t most_frames)
{
    struct tree_reader reader = {.importer = importer, .metric = metric};
    struct massif_node node;
    bool done = true;
    for (struct span line; done && span_take_field(&text, '\n', &line);) {
        if (span_starts_with(line, SPAN("snapshot=")))
            break;
        if (!massif_node_parse(line, &node))
            continue;
        if (node.depth == 0 && reader.path.count)
            done = error_set(importer->error, "a snapshot has two trees; the text may have lost its indentation");
        else
            done = open_node(&reader, &node, most_frames);
    }
    while (done && reader.path.count)
        done = close_node(&reader);
    free(reader.path.items);
    if (done && reader.lacks_nodes)
        diagnostics_warn(importer->diagnostics,
                         "%s: the snapshot is cut short, so some of its stacks are " TRUNCATED_NAME,
                         input_name(importer->input));
    return done;
}

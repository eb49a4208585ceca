/* The pictures of flamegraph.pl and inferno. They hold no stacks, only boxes, in any order:
 *
 *     <g><title>NAME (1,250 samples, 20.00%)</title><rect x= y= width= />...</g>
 *
 * A box's caller is the one that covers it in the next row towards the box "all". Its own weight is its count less
 * those of its callees. Weights come from the titles alone; the geometry only says what stands on what. */
#include <stdlib.h>

#include "formats/core/bisect.h"
#include "formats/core/text/words.h"
#include "formats/core/xml.h"
#include "formats/reading/codec.h"

enum {
    PROLOG_BYTES = 4096,
    COORDINATE_SCALE = 10000,
};

struct box {
    uint64_t left, right, row; /* `row` is y, and later the distance from the root */
    uint64_t count, callees_count;
    uint32_t callees;
    string_id name;
    stack_id stack;
};

struct title {
    struct span name, unit;
    uint64_t count;
    bool is_root, has_change;
};

struct reader {
    struct importer *importer;
    ARRAY(struct box) boxes;
    struct buffer title, unit;
    bool in_title, has_title, is_difference;
    size_t roots, unplaced;
    uint64_t root_y;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->boxes.items);
    buffer_deinit(&reader->title);
    buffer_deinit(&reader->unit);
}

static bool take_grouped(struct span *rest, uint64_t *count)
{
    uint64_t group;
    bool taken = span_take_decimal(rest, count);
    while (taken && span_take(rest, SPAN(",")))
        taken = span_take_decimal(rest, &group) && !__builtin_mul_overflow(*count, 1000, count) &&
                !__builtin_add_overflow(*count, group, count);
    return taken;
}

static bool is_of_percentages(char byte)
{
    return is_digit(byte) || (byte && strchr(".%;+- ", byte));
}

/* "NAME (COUNT UNIT, SHARE%)", with "; CHANGE%" in a differential graph. Only the root's share has no decimals. */
static bool parse_title(struct span text, struct title *title)
{
    if (!take_suffix(&text, SPAN("%)")))
        return false;
    struct span shares = take_last_while(&text, is_of_percentages);
    title->is_root = span_equal(shares, SPAN(" 100"));
    title->has_change = span_find(shares, SPAN(";"));
    if (!take_suffix(&text, SPAN(",")))
        return false;
    for (size_t at = text.size; at--;) {
        struct span rest = span_after(text, at);
        if (span_take(&rest, SPAN(" (")) && take_grouped(&rest, &title->count) && span_take(&rest, SPAN(" "))) {
            title->name = span_head(text, at);
            title->unit = rest;
            return true;
        }
    }
    return false;
}

/* Where the root element starts, or NULL. */
static const char *find_root(struct span prefix)
{
    prefix = span_trim(span_head(prefix, PROLOG_BYTES));
    bool is_markup = span_starts_with(prefix, SPAN("<?xml")) || span_starts_with(prefix, SPAN("<svg")) ||
                     span_starts_with(prefix, SPAN("<!DOCTYPE svg"));
    return is_markup ? span_find(prefix, SPAN("<svg")) : NULL;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!find_root(prefix) || span_find(span_head(prefix, PROLOG_BYTES), SPAN("id=\"flamepipe")))
        return PROBE_NO;
    for (const char *found; (found = span_find(prefix, SPAN("<title>")));) {
        prefix = span_between(found + strlen("<title>"), span_end(prefix));
        struct span text = text_before(prefix, SPAN("<")), after = span_after(prefix, text.size);
        struct title title;
        if (parse_title(text, &title) && span_take(&after, SPAN("</title>")) &&
            span_starts_with(span_trim(span_head(after, PROLOG_BYTES)), SPAN("<rect")))
            return PROBE_CERTAIN;
    }
    return PROBE_NO;
}

/* Pixels or per cent, which a picture does not mix. */
static bool parse_coordinate(struct span text, uint64_t *value)
{
    if (!span_take_decimal(&text, value) || *value > UINT32_MAX)
        return false;
    *value *= COORDINATE_SCALE;
    struct span digits = span_take(&text, SPAN(".")) ? take_while(&text, is_digit) : SPAN("");
    for (uint64_t i = 0, worth = COORDINATE_SCALE / 10; i < digits.size && worth; i++, worth /= 10)
        *value += (uint64_t)(digits.data[i] - '0') * worth;
    return true;
}

/* inferno also gives the edges in samples, which are exact. */
static bool parse_edges(const struct xml_attributes *rect, struct box *box)
{
    uint64_t width;
    bool parsed = parse_number(xml_attribute(rect, "fg:x"), &box->left)
                      ? parse_number(xml_attribute(rect, "fg:w"), &width)
                      : parse_coordinate(xml_attribute(rect, "x"), &box->left) &&
                            parse_coordinate(xml_attribute(rect, "width"), &width);
    return parsed && !__builtin_add_overflow(box->left, width, &box->right) &&
           parse_coordinate(xml_attribute(rect, "y"), &box->row);
}

static bool add_box(struct reader *reader, const struct xml_attributes *rect)
{
    struct importer *importer = reader->importer;
    struct title title;
    struct box box = {0};
    if (!parse_title(buffer_span(&reader->title), &title))
        return error_set(importer->error,
                         "a box's title gives no count, as after --nameattr, so its weight is unknown");
    if (!parse_edges(rect, &box))
        return error_set(importer->error, "a box has no position");
    box.count = title.count;
    box.name = importer_name(importer, title.name);
    reader->is_difference |= title.has_change;
    if (title.is_root) {
        reader->roots++;
        reader->root_y = box.row;
        buffer_add(&reader->unit, title.unit);
    }
    /* One that has no width could stand on either of two neighbours. */
    if (box.left == box.right && !title.is_root)
        reader->unplaced++;
    else
        ARRAY_PUSH(&reader->boxes, box);
    return importer_may_hold(importer, reader->boxes.count, "boxes");
}

static bool on_open(void *context, struct span name, const struct xml_attributes *attributes)
{
    struct reader *reader = context;
    bool is_box = reader->has_title && span_equal(name, SPAN("rect"));
    reader->in_title = span_equal(name, SPAN("title"));
    reader->has_title = false;
    return !is_box || add_box(reader, attributes);
}

static bool on_close(void *context, struct span text)
{
    struct reader *reader = context;
    reader->has_title = reader->in_title;
    reader->in_title = false;
    reader->title.size = 0;
    buffer_add(&reader->title, reader->has_title ? text : SPAN(""));
    return true;
}

static int compare_boxes(const void *a, const void *b)
{
    const struct box *left = a, *right = b;
    return left->row != right->row ? COMPARE(left->row, right->row) : COMPARE(left->left, right->left);
}

/* Gives each box its stack, row by row. Older versions round a box's x and its width apart, so its middle decides. */
static bool link_boxes(struct reader *reader)
{
    struct box *boxes = reader->boxes.items;
    size_t count = reader->boxes.count, callers = 0, row = 0, depth = 0;
    for (size_t i = 0; i < count; i++)
        boxes[i].row = boxes[i].row > reader->root_y ? boxes[i].row - reader->root_y : reader->root_y - boxes[i].row;
    memory_sort(boxes, count, sizeof *boxes, compare_boxes);
    for (size_t i = 1; i < count; i++) {
        struct box *box = &boxes[i];
        if (box->row != boxes[row].row) {
            callers = row;
            row = i;
            depth++;
        }
        uint64_t middle = box->left + (box->right - box->left) / 2;
        size_t before = BISECT(row - callers, k, boxes[callers + k].left <= middle);
        struct box *caller = before ? &boxes[callers + before - 1] : NULL;
        if (!caller || middle > caller->right)
            return error_set(reader->importer->error, "a box stands on no other, so the picture has been edited");
        if (__builtin_add_overflow(caller->callees_count, box->count, &caller->callees_count))
            return importer_overflow(reader->importer);
        caller->callees++;
        frame_id frame = profile_add_frame(reader->importer->profile, &(struct frame){.name = box->name});
        box->stack = profile_add_stack(reader->importer->profile, caller->stack, frame);
    }
    return importer_may_descend(reader->importer, depth);
}

static bool add_samples(struct reader *reader)
{
    struct importer *importer = reader->importer;
    /* The tools say "samples" unless they are told otherwise, whatever the weights are. */
    struct span unit = buffer_span(&reader->unit);
    if (!span_equal(unit, SPAN(UNIT_SAMPLES)))
        sink_add_metric(importer->sink, (struct metric){.event = SPAN(""), .unit = metric_parse_unit(unit)});
    for (size_t i = 0; i < reader->boxes.count; i++) {
        const struct box *box = &reader->boxes.items[i];
        /* Fractional weights are rounded in each title. */
        if (box->callees_count > box->count && box->callees_count - box->count > box->callees)
            return error_set(importer->error, "the boxes on one count for more than it does, so the picture has been "
                                              "edited");
        if (box->count > box->callees_count &&
            !importer_put(importer,
                          (struct sample){.stack = i ? box->stack : importer_marker(importer, ROOT_STACK, UNKNOWN_NAME),
                                          .value = box->count - box->callees_count}))
            return false;
    }
    return true;
}

static bool read_picture(struct importer *importer)
{
    CLEANUP(reader_deinit) struct reader reader = {.importer = importer};
    importer->style = NAMES_FINAL;
    /* Both tools write a DOCTYPE, on which nothing depends. */
    struct span prefix = input_peek(importer->input, PROLOG_BYTES);
    const char *root = find_root(prefix);
    if (!root)
        return error_set(importer->error, "is not an SVG file");
    input_skip(importer->input, (uint64_t)(root - prefix.data));
    bool cut;
    if (!xml_walk(importer->input, &(struct xml_handler){on_open, on_close, &reader}, &cut, importer->error))
        return false;
    if (cut)
        return error_set(importer->error, "the picture is cut short, and its boxes come in no order; copy it again");
    if (reader.roots != 1)
        return error_set(importer->error, "has %zu boxes for the whole profile, where a flame graph has one",
                         reader.roots);
    if (!link_boxes(&reader) || !add_samples(&reader))
        return false;
    diagnostics_note(importer->diagnostics,
                     "%s: took the stacks from the picture's boxes; a frame that was too narrow to draw counts towards "
                     "its caller%s",
                     input_name(importer->input), reader.unplaced ? ", as do those that were drawn without width" : "");
    if (reader.is_difference)
        diagnostics_warn(importer->diagnostics,
                         "%s: of this differential graph, only the profile that gave the widths is read",
                         input_name(importer->input));
    return true;
}

const struct format format_flamegraph_svg = {
    .name = "flamegraph-svg",
    .summary = "a picture of flamegraph.pl or inferno",
    .probe = probe,
    .read = read_picture,
};

/* What Python's cProfile and pstats save: a marshalled dictionary that gives each function its callers, but no
 * stacks. Times are seconds, and "outer" calls are those that are not recursive.
 *
 *     (FILE, LINE, NAME): (OUTER CALLS, CALLS, OWN TIME, TIME, CALLERS)
 *     CALLERS is {(FILE, LINE, NAME): (CALLS, OUTER CALLS, OWN TIME, TIME)}
 *
 * The module `profile` has only the number of calls for each caller. */
#include <math.h>

#include "formats/codecs/cprofile/marshal.h"
#include "formats/reading/call_estimate.h"
#include "formats/reading/codec.h"

#define ESTIMATED_NAME "[estimated]"

enum {
    KEY_FILE,
    KEY_LINE,
    KEY_NAME,
    KEY_SIZE,
};

enum {
    OUTER_CALLS,
    CALLS,
    OWN_TIME,
    TIME,
    CALLERS,
    CALLS_FROM_CALLER = 0,
};

struct stats_reader {
    struct importer *importer;
    struct marshal_document document;
    struct call_graph graph;
    uint32_t outside; /* stands for the code that was running when the profiler started */
    bool counts_calls;
};

/* Of a function, or of the calls from one caller. */
struct amounts {
    double outer_calls, calls, own_time, time;
};

static void reader_deinit(struct stats_reader *reader)
{
    marshal_deinit(&reader->document);
    call_graph_deinit(&reader->graph);
}

/* `types` has a letter for each item: s for a string, n for a number and d for a dictionary. */
static bool has_shape(const struct stats_reader *reader, const struct marshal_value *value, const char *types)
{
    bool fits = value->type == MARSHAL_TUPLE && value->count == strlen(types);
    for (size_t i = 0; fits && i < value->count; i++)
        fits = marshal_item(&reader->document, value, i)->type == (types[i] == 's'   ? MARSHAL_STRING
                                                                   : types[i] == 'n' ? MARSHAL_NUMBER
                                                                                     : MARSHAL_DICT);
    return fits || error_set(reader->importer->error, "this is Python's data, but not that of a profile");
}

static double number_at(const struct stats_reader *reader, const struct marshal_value *tuple, size_t index)
{
    return marshal_item(&reader->document, tuple, index)->number;
}

/* "<module>" and "<lambda>" are named after their place too. A built-in function has the file "~". */
static bool take_function(struct stats_reader *reader, const struct marshal_value *key, struct graph_flow *flow)
{
    if (!has_shape(reader, key, "sns"))
        return false;
    struct profile *profile = reader->importer->profile;
    struct span file = span_head(marshal_item(&reader->document, key, KEY_FILE)->text, IMPORTED_PATH_BYTES);
    struct span name = span_head(marshal_item(&reader->document, key, KEY_NAME)->text, IMPORTED_PATH_BYTES);
    double line = number_at(reader, key, KEY_LINE);
    struct frame frame = {.line = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0};
    CLEANUP(buffer_deinit) struct buffer placed = {0};
    if (!span_equal(file, SPAN("~")))
        frame.file = profile_add_string(profile, file);
    if (frame.file && span_starts_with(name, SPAN("<")) && span_ends_with(name, SPAN(">"))) {
        buffer_format(&placed, "%.*s %.*s:%u>", SPAN_ARGS(span_head(name, name.size - 1)),
                      SPAN_ARGS(span_basename(file)), frame.line);
        name = buffer_span(&placed);
    }
    frame.name = importer_name(reader->importer, name);
    flow->site = profile_add_frame(profile, &frame);
    flow->function = call_graph_add_function(
        &reader->graph, (struct graph_function){.file = frame.file, .name = frame.name, .line = frame.line});
    return true;
}

/* A call costs at least 1, so that it stays in the graph. */
static bool add_flow(struct stats_reader *reader, struct graph_flow flow, double calls, double seconds)
{
    double cost = fmax(round(reader->counts_calls ? calls : seconds * 1e9), flow.callee ? 1 : 0);
    if (cost >= 0x1p64)
        return importer_overflow(reader->importer);
    flow.cost = (uint64_t)cost;
    return call_graph_add_flow(&reader->graph, flow) || importer_overflow(reader->importer);
}

/* Also takes from `left` what the callers account for. */
static bool add_callers(struct stats_reader *reader, const struct marshal_value *callers, uint32_t callee,
                        struct amounts *left)
{
    const struct amounts all = *left;
    for (size_t i = 0; i < callers->count; i += 2) {
        const struct marshal_value *edge = marshal_item(&reader->document, callers, i + 1);
        struct graph_flow flow = {.callee = callee};
        bool is_bare = edge->type == MARSHAL_NUMBER;
        if (!take_function(reader, marshal_item(&reader->document, callers, i), &flow) ||
            !(is_bare || has_shape(reader, edge, "nnnn")))
            return false;
        double calls = is_bare ? edge->number : number_at(reader, edge, CALLS_FROM_CALLER);
        double time = is_bare ? all.time * calls / fmax(all.calls, 1) : number_at(reader, edge, TIME);
        left->calls -= calls;
        left->time -= time;
        if (!add_flow(reader, flow, calls, time))
            return false;
    }
    return true;
}

static bool add_function(struct stats_reader *reader, const struct marshal_value *key,
                         const struct marshal_value *stats)
{
    struct graph_flow own = {0};
    if (!take_function(reader, key, &own) || !has_shape(reader, stats, "nnnnd"))
        return false;
    const struct amounts all = {number_at(reader, stats, OUTER_CALLS), number_at(reader, stats, CALLS),
                                number_at(reader, stats, OWN_TIME), number_at(reader, stats, TIME)};
    struct amounts left = all;
    if (!add_flow(reader, own, all.calls, all.own_time) ||
        !add_callers(reader, marshal_item(&reader->document, stats, CALLERS), own.function, &left))
        return false;
    if (!(left.calls >= 1))
        return true;
    /* The time of recursive calls lies within that of the outer ones, and must not be taken from it. */
    double time = all.outer_calls < all.calls ? all.time * fmin(1, left.calls / fmax(all.outer_calls, 1)) : left.time;
    return add_flow(reader, (struct graph_flow){.function = reader->outside, .callee = own.function}, left.calls, time);
}

static bool read_stats(struct importer *importer)
{
    CLEANUP(reader_deinit) struct stats_reader reader = {.importer = importer};
    importer->style = NAMES_FINAL;
    importer->profile->facts.root = ROOT_NONE;
    sink_add_metric(importer->sink, (struct metric){.event = SPAN("time"), .unit.name = SPAN(UNIT_NANOSECONDS)});
    metric_id chosen,
        calls = sink_add_metric(importer->sink, (struct metric){.event = SPAN("calls"), .unit.name = SPAN(UNIT_COUNT)});
    struct span bytes;
    if (!sink_choose_metric(importer->sink, &chosen, importer->error) ||
        !input_whole(importer->input, &bytes, importer->error) ||
        !marshal_parse(bytes, &reader.document, importer->error))
        return false;
    const struct marshal_value *functions = &reader.document.values.items[0];
    if (functions->type != MARSHAL_DICT)
        return error_set(importer->error, "this is Python's data, but not that of a profile");
    reader.counts_calls = chosen == calls;
    reader.outside = call_graph_add_function(&reader.graph, (struct graph_function){0});
    for (size_t i = 0; i < functions->count; i += 2)
        if (!add_function(&reader, marshal_item(&reader.document, functions, i),
                          marshal_item(&reader.document, functions, i + 1)))
            return false;
    call_graph_index(&reader.graph);
    if (!call_graph_estimate(&reader.graph, importer_marker(importer, ROOT_STACK, ESTIMATED_NAME), true, 0, importer))
        return false;
    diagnostics_note(importer->diagnostics,
                     "%s: cProfile records calls, not stacks: those under " ESTIMATED_NAME
                     " are worked out from the call edges; self costs and the total are exact",
                     input_name(importer->input));
    return true;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    return marshal_starts_keyed_dict(prefix, KEY_SIZE) ? PROBE_CERTAIN : PROBE_NO;
}

const struct format format_cprofile = {
    .name = "cprofile",
    .summary = "what Python's cProfile saves",
    .traits = FORMAT_BINARY,
    .probe = probe,
    .read = read_stats,
};

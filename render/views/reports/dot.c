/* The weighted call graph, as Graphviz's source or drawn by it. */
#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "render/views/reports/calls.h"
#include "render/views/reports/graphviz.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

enum {
    DEFAULT_NODES = 80,
    LABEL_WIDTH = 36,
    LABEL_LINES = 4,
    /* Graphviz refuses much longer strings. */
    LONGEST_TOOLTIP = 1000,
};

struct graph_options {
    double edge_fraction;
};

static const struct option_spec specs[] = {
    {.name = "edgefraction",
     .type = OPTION_NUMBER,
     .offset = offsetof(struct graph_options, edge_fraction),
     .argument = "F",
     .help = "leave out calls below this fraction of the total (default: 0.001)",
     .max = 1},
    {0},
};

static const struct option_group graph_group = {
    .title = "dot and graph",
    .specs = specs,
    .size = sizeof(struct graph_options),
    .defaults = &(const struct graph_options){.edge_fraction = 0.001},
};

/* For a quoted string, where Graphviz also reads entities. Breaks the text after `width` characters. */
static void add_escaped(struct buffer *out, struct span raw, size_t width, size_t lines)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_add_printable(&text, raw);
    for (size_t at = 0, column = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool after_scope = at > 2 && column > width / 2 && text.data[at - 1] == ':' && text.data[at - 2] == ':';
        if ((byte & 0xc0) != 0x80 && (column++ == width || (after_scope && lines > 1))) {
            buffer_add(out, --lines ? SPAN("\\n") : SPAN("..."));
            if (!lines)
                return;
            column = 1;
        }
        if (byte == '"' || byte == '\\')
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, byte);
        if (byte == '&')
            buffer_add(out, SPAN("amp;"));
    }
}

static void add_weight(struct buffer *out, const struct profile *profile, uint64_t weight)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    amount_add(&text, profile_amount(profile, weight), profile->facts.unit, profile->facts.event);
    add_escaped(out, buffer_span(&text), LONGEST_TOOLTIP, 1);
}

/* From grey through orange to red as the share grows, as Graphviz's hue, saturation and value. */
static void add_heat(struct buffer *out, const char *attribute, double share, double most_saturation, double value)
{
    buffer_format(out, " %s=\"%.3f %.3f %.3f\"", attribute, 0.1 * (1 - share), most_saturation * sqrt(share), value);
}

static void add_node(struct buffer *out, const struct profile *profile, const struct cost *cost, size_t place,
                     uint64_t most_self)
{
    buffer_format(out, "  n%zu [label=\"", place);
    add_escaped(out, cost->label, LABEL_WIDTH, LABEL_LINES);
    const struct {
        const char *title;
        uint64_t weight;
    } lines[] = {{"flat", cost->self}, {"cum", cost->total > cost->self ? cost->total : 0}};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (!lines[i].weight)
            continue;
        buffer_format(out, "\\n%s ", lines[i].title);
        add_weight(out, profile, lines[i].weight);
        buffer_format(out, " (%.2f%%)", 100 * share_of(profile, lines[i].weight));
    }
    buffer_add(out, SPAN("\" tooltip=\""));
    add_escaped(out, cost->label, LONGEST_TOOLTIP, 1);
    buffer_format(out, "\" fontsize=%.0f", 9 + 13 * sqrt((double)cost->self / (double)most_self));
    add_heat(out, "color", share_of(profile, cost->total), 1, 0.65);
    add_heat(out, "fillcolor", share_of(profile, cost->total), 0.25, 0.97);
    buffer_add(out, SPAN("]\n"));
}

static void add_edge(struct buffer *out, const struct profile *profile, struct call call)
{
    double share = share_of(profile, call.weight);
    buffer_format(out, "  n%u -> n%u [label=\" ", call.caller, call.callee);
    add_weight(out, profile, call.weight);
    buffer_format(out, "\" weight=%.0f penwidth=%.1f", 1 + 99 * share, 1 + 5 * share);
    add_heat(out, "color", share, 1, 0.65);
    buffer_format(out, "%s]\n", call.indirect ? " style=dashed" : "");
}

struct rank {
    size_t place;
    double score;
};

static int compare_ranks(const void *a, const void *b)
{
    const struct rank *first = a, *second = b;
    return first->score != second->score ? COMPARE(second->score, first->score) : COMPARE(first->place, second->place);
}

/* Moves the nodes to show to the front, and counts them. By total alone, a deep program's wrappers would crowd out the
 * functions that do the work, so own cost counts several times. */
static size_t choose_nodes(struct costs *costs, struct row_limits limits)
{
    const double self_preference = 4;
    costs_sort_by_total(costs);
    size_t count = 0;
    while (count < costs->count && costs->items[count].total >= limits.least_weight)
        count++;
    if (count <= limits.count)
        return count;
    struct rank *ranks = memory_alloc(count, sizeof *ranks);
    struct cost *ranked = memory_alloc(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (struct rank){i, (double)costs->items[i].total + self_preference * (double)costs->items[i].self};
    memory_sort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++)
        ranked[i] = costs->items[ranks[i].place];
    memcpy(costs->items, ranked, count * sizeof *ranked);
    free(ranked);
    free(ranks);
    return limits.count;
}

static void add_caption(struct buffer *out, const struct profile *profile, const struct costs *costs, size_t kept)
{
    uint64_t shown = 0;
    for (size_t i = 0; i < kept; i++)
        shown += costs->items[i].self;
    buffer_add(out, SPAN("  label=\""));
    if (profile->facts.command[0]) {
        add_escaped(out, span_of(profile->facts.command), (size_t)3 * LABEL_WIDTH, 1);
        buffer_add(out, SPAN(": "));
    }
    add_weight(out, profile, profile_total_weight(profile));
    buffer_format(out, "\\l%zu of %zu functions, with %.1f%% flat; a dashed call passes through others\\l\"\n", kept,
                  costs->count, 100 * share_of(profile, shown));
}

static void add_graph(struct buffer *out, const struct view_input *input)
{
    const struct profile *profile = input->profile;
    const struct graph_options *options = options_values(input->options, &graph_group);
    CLEANUP(costs_deinit) struct costs costs;
    costs_init(&costs, profile, BY_FUNCTION);
    uint64_t most_self = costs.count && costs.items[0].self ? costs.items[0].self : 1;
    size_t kept = choose_nodes(&costs, row_limits_of(input, DEFAULT_NODES, DEFAULT_NODE_FRACTION));
    CLEANUP(calls_deinit) struct calls calls;
    calls_init(&calls, profile, &costs, kept);

    buffer_add(out, SPAN("digraph profile {\n"
                         "  graph [fontname=\"sans-serif\" fontsize=12 labelloc=t labeljust=l]\n"
                         "  node [fontname=\"sans-serif\" shape=box style=filled]\n"
                         "  edge [fontname=\"sans-serif\" fontsize=9]\n"));
    add_caption(out, profile, &costs, kept);
    for (size_t place = 0; place < kept; place++)
        add_node(out, profile, &costs.items[place], place, most_self);
    uint64_t least = row_limits_weight(profile, options->edge_fraction);
    for (size_t i = 0; i < calls.count && calls.items[i].weight >= least; i++)
        add_edge(out, profile, calls.items[i]);
    buffer_add(out, SPAN("}\n"));
}

static bool write_dot(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    CLEANUP(buffer_deinit) struct buffer source = {0};
    add_graph(&source, input);
    fputs(buffer_text(&source), stream);
    return true;
}

static bool write_graph(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer source = {0};
    add_graph(&source, input);
    return graphviz_draw(buffer_span(&source), stream, error);
}

static bool check_graphviz(const struct options *options, struct error *error)
{
    (void)options;
    return graphviz_draw(SPAN("digraph {}\n"), NULL, error);
}

static const struct option_group *const groups[] = {&row_limits_group, &graph_group, NULL};

const struct view view_dot = {
    .name = "dot",
    .summary = "the call graph, for Graphviz",
    .extensions = (const char *const[]){"dot", "gv", NULL},
    .groups = groups,
    .write = write_dot,
};

const struct view view_graph = {
    .name = "graph",
    .summary = "the call graph as SVG, drawn by Graphviz's dot",
    .groups = groups,
    .check = check_graphviz,
    .write = write_graph,
};

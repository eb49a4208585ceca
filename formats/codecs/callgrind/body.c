#include "formats/codecs/callgrind/body.h"

#include <stdlib.h>

#include "formats/codecs/callgrind/callgrind.h"
#include "formats/core/text/words.h"
#include "formats/reading/module_paths.h"

void callgrind_body_deinit(struct callgrind_body *body)
{
    call_graph_deinit(&body->graph);
    for (size_t i = 0; i < NAME_TABLES; i++)
        map_deinit(&body->aliases[i]);
    map_deinit(&body->shown_names);
}

static bool take_position(struct span *rest, uint64_t *position)
{
    struct span word = take_word(rest);
    if (span_equal(word, SPAN("*")))
        return true;
    bool up = span_take(&word, SPAN("+")), down = !up && span_take(&word, SPAN("-"));
    uint64_t value;
    if (!parse_number(word, &value))
        return false;
    *position = up ? *position + value : down ? *position - value : value;
    return true;
}

bool callgrind_body_cost(struct callgrind_body *body, struct span costs, uint64_t *cost)
{
    struct span word = take_word(&costs);
    for (size_t column = 0; column < body->cost_column && word.size; column++)
        word = take_word(&costs);
    *cost = 0;
    /* Cachegrind's early releases write a dot for 0. */
    if (!word.size || span_equal(word, SPAN(".")))
        return true;
    if (!span_take(&word, SPAN("-")))
        return parse_number(word, cost);
    uint64_t ignored;
    body->negative_costs++;
    return parse_number(word, &ignored);
}

/* Valgrind appends '2 to a function's recursive calls, and 'caller with --separate-callers. These stay functions of
 * their own in the graph, which sharpens the estimate. A quote in brackets is a lifetime or a character. */
static struct span without_context(struct span name)
{
    size_t depth = 0;
    for (size_t i = 1; i < name.size; i++) {
        char byte = name.data[i];
        bool in_operator = span_ends_with(span_head(name, i), SPAN("operator")) ||
                           span_ends_with(span_head(name, i), SPAN("operator<"));
        if (byte == '\'' && depth == 0)
            return span_head(name, i);
        if (byte == '(' || (byte == '<' && !in_operator))
            depth++;
        else if ((byte == ')' || byte == '>') && depth)
            depth--;
    }
    return name;
}

/* Our own exports append only a number; see writer.c. */
static struct span without_ordinal(struct span name)
{
    struct span rest = name;
    return take_last_while(&rest, is_digit).size && take_suffix(&rest, SPAN("'")) && rest.size ? rest : name;
}

static frame_id current_site(struct callgrind_body *body)
{
    struct profile *profile = body->importer->profile;
    uint64_t *shown = map_slot(&body->shown_names, body->function.name);
    if (!*shown) {
        struct span name = profile_string(profile, body->function.name);
        if (body->importer->style == NAMES_FINAL)
            name = without_ordinal(name);
        *shown = importer_name(body->importer, body->has_contexts ? without_context(name) : name);
    }
    struct frame frame = {.name = (string_id)*shown, .file = body->file, .module = body->function.module};
    if (body->line_position < body->position_count)
        frame.line = importer_line((int64_t)body->positions[body->line_position]);
    frame.kind = (uint8_t)module_path_kind(profile_string(profile, profile_module(profile, frame.module)->path));
    return profile_add_frame(profile, &frame);
}

/* A callee's object and file hold for one call, and are the caller's where they are not given. */
static uint32_t take_callee(struct callgrind_body *body)
{
    struct graph_function callee = body->callee;
    if (!body->has_callee_module)
        callee.module = body->function.module;
    if (!body->has_callee_file)
        callee.file = body->file;
    body->in_call = body->has_callee_module = body->has_callee_file = false;
    return call_graph_add_function(&body->graph, callee);
}

static bool take_costs(struct callgrind_body *body, struct span line)
{
    struct importer *importer = body->importer;
    struct graph_flow flow = {0};
    for (size_t i = 0; i < body->position_count; i++)
        if (!take_position(&line, &body->positions[i]))
            return error_set(importer->error, "a cost line does not start with the positions that the header names");
    if (!callgrind_body_cost(body, line, &flow.cost))
        return error_set(importer->error, "a cost is no whole number, or overflows the limit of 64 bits");
    flow.callee = body->in_call ? take_callee(body) : 0;
    bool above_all = importer->style == NAMES_FINAL && flow.callee &&
                     span_equal(profile_string(importer->profile, body->function.name), SPAN(CALLGRIND_ALL_NAME));
    if (!flow.cost)
        return true;
    flow.function = call_graph_add_function(&body->graph, body->function);
    flow.site = above_all ? 0 : current_site(body);
    if (!call_graph_add_flow(&body->graph, flow) ||
        (!flow.callee && __builtin_add_overflow(body->own_cost, flow.cost, &body->own_cost)))
        return importer_overflow(importer);
    return true;
}

/* "NAME", "(NUMBER) NAME", or a "(NUMBER)" that has been defined so. */
static bool take_name(struct callgrind_body *body, enum name_table table, struct span text, string_id *id)
{
    struct span name = text = span_trim(text);
    uint64_t number;
    bool numbered = span_take(&name, SPAN("(")) && span_take_decimal(&name, &number) && span_take(&name, SPAN(")"));
    name = numbered ? span_trim(name) : text;
    if (numbered && !name.size) {
        /* pprof numbers an empty name, which then looks like a reference. */
        uint64_t alias = map_get(&body->aliases[table], number);
        *id = alias ? (string_id)(alias - 1) : 0;
        return alias || table != FUNCTION_NAMES ||
               error_set(body->importer->error, "function (%llu) is used before it is named; the file is damaged",
                         (unsigned long long)number);
    }
    if (table != FUNCTION_NAMES)
        name = span_head(name, IMPORTED_PATH_BYTES);
    bool unknown =
        span_equal(name, SPAN(CALLGRIND_UNKNOWN)) && (table != FUNCTION_NAMES || body->importer->style != NAMES_FINAL);
    *id = unknown ? 0 : profile_add_string(body->importer->profile, name);
    if (numbered)
        *map_slot(&body->aliases[table], number) = (uint64_t)*id + 1;
    return true;
}

static bool take_module(struct callgrind_body *body, struct span text, module_id *module)
{
    struct profile *profile = body->importer->profile;
    string_id path;
    if (!take_name(body, OBJECT_NAMES, text, &path))
        return false;
    *module = profile_add_module(profile, profile_string(profile, path), SPAN(""));
    return true;
}

static enum line_outcome take_specification(struct callgrind_body *body, struct span line)
{
    bool taken = true;
    string_id unused;
    if (span_take(&line, SPAN("fn="))) {
        taken = take_name(body, FUNCTION_NAMES, line, &body->function.name);
        body->file = body->function.file;
    } else if (span_take(&line, SPAN("fl="))) {
        taken = take_name(body, FILE_NAMES, line, &body->function.file);
        body->file = body->function.file;
    } else if (span_take(&line, SPAN("fi=")) || span_take(&line, SPAN("fe="))) {
        taken = take_name(body, FILE_NAMES, line, &body->file);
    } else if (span_take(&line, SPAN("ob="))) {
        taken = take_module(body, line, &body->function.module);
    } else if (span_take(&line, SPAN("cfn="))) {
        taken = take_name(body, FUNCTION_NAMES, line, &body->callee.name);
    } else if (span_take(&line, SPAN("cfi=")) || span_take(&line, SPAN("cfl="))) {
        taken = body->has_callee_file = take_name(body, FILE_NAMES, line, &body->callee.file);
    } else if (span_take(&line, SPAN("cob="))) {
        taken = body->has_callee_module = take_module(body, line, &body->callee.module);
    } else if (span_take(&line, SPAN("calls="))) {
        body->in_call = true;
    } else if (span_take(&line, SPAN("jfi="))) {
        taken = take_name(body, FILE_NAMES, line, &unused);
    } else if (span_take(&line, SPAN("jfn="))) {
        taken = take_name(body, FUNCTION_NAMES, line, &unused);
    } else if (!span_take(&line, SPAN("jump=")) && !span_take(&line, SPAN("jcnd="))) {
        return LINE_UNKNOWN;
    }
    return taken ? LINE_TAKEN : LINE_FAILED;
}

enum line_outcome callgrind_body_take(struct callgrind_body *body, struct span line)
{
    struct importer *importer = body->importer;
    size_t names = interner_count(&importer->profile->strings) + call_graph_function_count(&body->graph);
    for (size_t i = 0; i < NAME_TABLES; i++)
        names += body->aliases[i].count;
    if (!importer_may_hold(importer, names, "names") || !importer_may_hold(importer, body->graph.flows.count, "costs"))
        return LINE_FAILED;
    char first = line.data[0];
    if (!is_digit(first) && first != '+' && first != '-' && first != '*')
        return take_specification(body, line);
    return take_costs(body, line) ? LINE_TAKEN : LINE_FAILED;
}

/* Some writers leave out a callee's file. A call to a function that has no costs goes to the only one of its name that
 * has. */
static void match_callees(struct call_graph *graph)
{
    CLEANUP(map_deinit) struct map by_name = {0};
    bool *has_costs = memory_alloc(call_graph_function_count(graph), sizeof *has_costs);
    for (size_t i = 0; i < graph->flows.count; i++) {
        uint32_t function = graph->flows.items[i].function;
        uint64_t *only = map_slot(&by_name, call_graph_function(graph, function).name);
        *only = *only && *only != function ? UINT64_MAX : function;
        has_costs[function] = true;
    }
    for (size_t i = 0; i < graph->flows.count; i++) {
        uint32_t *callee = &graph->flows.items[i].callee;
        uint64_t only =
            *callee && !has_costs[*callee] ? map_get(&by_name, call_graph_function(graph, *callee).name) : 0;
        if (only && only != UINT64_MAX)
            *callee = (uint32_t)only;
    }
    free(has_costs);
}

void callgrind_body_finish(struct callgrind_body *body)
{
    match_callees(&body->graph);
    call_graph_index(&body->graph);
}

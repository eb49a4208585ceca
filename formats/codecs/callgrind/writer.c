/* Writes a profile as a call graph.
 *
 * KCachegrind and callgrind_annotate take a function's inclusive cost to be the sum of the calls to it. So a call to a
 * function that is already on the stack is written with no cost, which would otherwise count twice; and where a
 * function is both a root and a callee, one more function calls all the roots.
 *
 * KCachegrind tells functions apart by name and object, and callgrind_annotate by name and file. So a function that
 * runs below another of its name is numbered, as valgrind numbers recursion: <module>'2. */
#include <ctype.h>
#include <stdlib.h>

#include "formats/codecs/callgrind/callgrind.h"
#include "formats/core/text.h"
#include "formats/core/version.h"
#include "formats/exchange/note.h"
#include "formats/exchange/units.h"
#include "formats/model/tree.h"
#include "formats/reading/call_graph.h"

/* Stand-ins for string ids that the profile does not have. */
#define ALL_NAME_ID UINT32_MAX
#define UNKNOWN_NAME_ID 0

struct function_state {
    uint32_t activations; /* on the stack being walked */
    uint32_t first_line;
    uint32_t ordinal; /* among its namesakes, from 2; or 0 */
    bool is_root, is_called;
};

struct name_state {
    uint32_t activations; /* of all functions with this name */
    uint32_t numbered;
};

/* The names of one kind that have been given a number. */
struct aliases {
    struct map numbers;
    uint64_t count;
    const char *blank; /* written for an empty name */
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    struct whole_scale scale;
    struct call_graph graph;
    uint32_t *function_of;            /* by frame */
    struct function_state *functions; /* by function */
    struct name_state *namesakes;     /* by string */
    uint32_t all, unknown;
    uint64_t *own, *totals; /* by stack, as whole numbers */
    struct aliases objects, files, names;
    struct buffer text;
};

static void find_functions(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    size_t count = profile_frame_count(profile);
    writer->all = call_graph_add_function(&writer->graph, (struct graph_function){.name = ALL_NAME_ID});
    writer->unknown = call_graph_add_function(&writer->graph, (struct graph_function){.name = UNKNOWN_NAME_ID});
    writer->function_of = memory_alloc(count, sizeof *writer->function_of);
    writer->functions = memory_alloc(count + 3, sizeof *writer->functions);
    writer->namesakes = memory_alloc(interner_count(&profile->strings), sizeof *writer->namesakes);
    for (frame_id id = 0; id < count; id++) {
        const struct frame *frame = profile_frame(profile, id);
        writer->function_of[id] = call_graph_add_function(
            &writer->graph, (struct graph_function){frame->module, frame->file, frame->name, 0});
        uint32_t *first_line = &writer->functions[writer->function_of[id]].first_line;
        if (frame->line && (!*first_line || frame->line < *first_line))
            *first_line = frame->line;
    }
}

static void scale_weights(struct writer *writer)
{
    size_t count = profile_stack_count(writer->profile);
    writer->own = memory_alloc(count, sizeof *writer->own);
    for (stack_id id = 0; id < count; id++)
        writer->own[id] = whole_scale_next(&writer->scale, profile_weight(writer->profile, id));
    writer->totals = profile_sum_subtrees_of(writer->profile, writer->own);
}

static uint32_t function_at(const struct writer *writer, stack_id stack)
{
    return writer->function_of[profile_stack(writer->profile, stack).frame];
}

static struct name_state *namesakes_at(const struct writer *writer, stack_id stack)
{
    return &writer->namesakes[profile_stack_name(writer->profile, stack)];
}

/* No sum here can overflow, since each is at most the profile's total. */
static void enter_stack(struct writer *writer, stack_id id)
{
    struct stack stack = profile_stack(writer->profile, id);
    uint32_t function = function_at(writer, id);
    struct function_state *state = &writer->functions[function];
    struct name_state *namesakes = namesakes_at(writer, id);
    if (namesakes->activations++ && !state->activations && !state->ordinal)
        state->ordinal = 2 + namesakes->numbered++;
    if (writer->own[id])
        call_graph_add_flow(&writer->graph, (struct graph_flow){function, 0, stack.frame, writer->own[id]});
    struct graph_flow call = {writer->all, function, 0, state->activations++ ? 0 : writer->totals[id]};
    if (stack.parent != ROOT_STACK) {
        call.function = function_at(writer, stack.parent);
        call.site = profile_stack(writer->profile, stack.parent).frame;
    }
    *(stack.parent == ROOT_STACK ? &state->is_root : &state->is_called) = true;
    call_graph_add_flow(&writer->graph, call);
}

static void leave_stack(struct writer *writer, stack_id id)
{
    writer->functions[function_at(writer, id)].activations--;
    namesakes_at(writer, id)->activations--;
}

static void build_graph(struct writer *writer)
{
    struct step {
        stack_id stack;
        size_t next_child;
    };
    struct tree tree;
    tree_init(&tree, writer->profile);
    ARRAY(struct step) path = {0};
    ARRAY_PUSH(&path, (struct step){ROOT_STACK, 0});
    while (path.count) {
        struct step *step = &path.items[path.count - 1];
        size_t count;
        const stack_id *children = tree_children(&tree, step->stack, &count);
        if (step->next_child == count) {
            if (--path.count)
                leave_stack(writer, step->stack);
            continue;
        }
        stack_id child = children[step->next_child++];
        if (writer->totals[child]) {
            enter_stack(writer, child);
            ARRAY_PUSH(&path, (struct step){child, 0});
        }
    }
    if (writer->own[ROOT_STACK])
        call_graph_add_flow(&writer->graph, (struct graph_flow){writer->unknown, 0, 0, writer->own[ROOT_STACK]});
    call_graph_index(&writer->graph);
    free(path.items);
    tree_deinit(&tree);
}

/* Every name gets a number, so one that starts like a number is still a name. */
static void write_name(struct writer *writer, const char *key, struct aliases *aliases, string_id id, uint32_t ordinal)
{
    uint64_t *number = map_slot(&aliases->numbers, (uint64_t)ordinal << 32 | id);
    writer->text.size = 0;
    if (!*number) {
        *number = ++aliases->count;
        struct span name = id == ALL_NAME_ID ? SPAN(CALLGRIND_ALL_NAME) : profile_string(writer->profile, id);
        buffer_add_byte(&writer->text, ' ');
        text_add_printable(&writer->text, span_trim(name).size ? name : span_of(aliases->blank));
        if (ordinal)
            buffer_format(&writer->text, "'%u", ordinal);
    }
    fprintf(writer->stream, "%s=(%llu)%s\n", key, (unsigned long long)*number, buffer_text(&writer->text));
}

static void write_place(struct writer *writer, uint32_t id, bool as_callee)
{
    struct graph_function function = call_graph_function(&writer->graph, id);
    string_id path = profile_module(writer->profile, function.module)->path;
    write_name(writer, as_callee ? "cob" : "ob", &writer->objects, path, 0);
    write_name(writer, as_callee ? "cfi" : "fl", &writer->files, function.file, 0);
    write_name(writer, as_callee ? "cfn" : "fn", &writer->names, function.name, writer->functions[id].ordinal);
}

static void write_function(struct writer *writer, uint32_t id)
{
    const struct call_graph *graph = &writer->graph;
    if (graph->first[id] == graph->first[id + 1])
        return;
    fputc('\n', writer->stream);
    write_place(writer, id, false);
    for (size_t i = graph->first[id]; i < graph->first[id + 1]; i++) {
        const struct graph_flow *flow = &graph->flows.items[i];
        /* Samples do not tell how often a call was made, and a count of 0 would turn it into the caller's own cost. */
        if (flow->callee) {
            write_place(writer, flow->callee, true);
            fprintf(writer->stream, "calls=1 %u\n", writer->functions[flow->callee].first_line);
        }
        fprintf(writer->stream, "%u %llu\n", profile_frame(writer->profile, flow->site)->line,
                (unsigned long long)flow->cost);
    }
}

/* An event's short name is a letter, then letters and digits. */
static void add_event_name(struct buffer *out, const struct profile_facts *facts)
{
    for (const char *at = facts->event; *at; at++)
        if (isalpha((unsigned char)*at) || (out->size && isdigit((unsigned char)*at)))
            buffer_add_byte(out, *at);
    if (out->size == 0)
        buffer_add(out, facts->unit[0] && strcmp(facts->unit, UNIT_SAMPLES) != 0 ? SPAN("weight") : SPAN("samples"));
}

static void write_header(struct writer *writer)
{
    const struct profile_facts *facts = &writer->profile->facts;
    struct buffer *text = &writer->text;
    FILE *stream = writer->stream;
    /* With a second '#', no reader takes the note for the header of folded text. */
    note_add(text, facts);
    fprintf(stream, "# callgrind format\nversion: 1\ncreator: flamepipe " FLAMEPIPE_VERSION "\n#%s\n",
            buffer_text(text));
    if (facts->command[0])
        fprintf(stream, "cmd: %s\n", facts->command);
    fprintf(stream, "desc: Unit: %s\ndesc: Calls: not counted, and all shown as 1\npositions: line\n",
            writer->scale.unit);
    text->size = 0;
    add_event_name(text, facts);
    if (facts->event[0])
        fprintf(stream, "event: %s : %s (%s)\n", buffer_text(text), facts->event, writer->scale.unit);
    fprintf(stream, "events: %s\nsummary: %llu\n", buffer_text(text), (unsigned long long)writer->totals[ROOT_STACK]);
}

static void writer_deinit(struct writer *writer)
{
    call_graph_deinit(&writer->graph);
    free(writer->function_of);
    free(writer->functions);
    free(writer->namesakes);
    free(writer->own);
    free(writer->totals);
    map_deinit(&writer->objects.numbers);
    map_deinit(&writer->files.numbers);
    map_deinit(&writer->names.numbers);
    buffer_deinit(&writer->text);
}

bool callgrind_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                     struct error *error)
{
    (void)error;
    CLEANUP(writer_deinit) struct writer writer = {.profile = profile, .stream = stream};
    writer.objects.blank = writer.files.blank = CALLGRIND_UNKNOWN;
    writer.names.blank = UNKNOWN_NAME;
    note_missing_positions(profile, "KCachegrind's source view", diagnostics);
    whole_scale_init(&writer.scale, profile, profile->facts.unit[0] ? profile->facts.unit : UNIT_SAMPLES, diagnostics);
    find_functions(&writer);
    scale_weights(&writer);
    build_graph(&writer);
    write_header(&writer);
    bool root_is_called = false;
    for (uint32_t id = writer.all + 1; id < call_graph_function_count(&writer.graph); id++) {
        write_function(&writer, id);
        root_is_called |= writer.functions[id].is_root && writer.functions[id].is_called;
    }
    if (root_is_called)
        write_function(&writer, writer.all);
    fprintf(stream, "\ntotals: %llu\n", (unsigned long long)writer.totals[ROOT_STACK]);
    return true;
}

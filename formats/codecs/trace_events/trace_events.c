#include <stdlib.h>

#include "formats/codecs/trace_events/trace.h"
#include "formats/core/text/words.h"

#define WHOLE_PROCESS UINT32_MAX

enum member {
    PHASE,
    NAME,
    PID,
    TID,
    TIME,
    DURATION,
    ID,
    ARGS,
    MEMBERS,
};

struct reader {
    struct trace trace;
    struct buffer name, text;
    uint64_t asynchronous;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->trace.slices.items);
    free(reader->trace.profiles.items);
    map_deinit(&reader->trace.names);
    sample_queue_deinit(&reader->trace.queue);
    buffer_deinit(&reader->name);
    buffer_deinit(&reader->text);
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    struct span items = span_trim(prefix);
    bool is_list = span_take(&items, SPAN("[")) && json_starts_object(items);
    if (!is_list && !(json_starts_object(prefix) && json_has_key(prefix, SPAN("\"traceEvents\""))))
        return PROBE_NO;
    bool has_event = json_has_key(prefix, SPAN("\"ph\"")) &&
                     (json_has_key(prefix, SPAN("\"ts\"")) || json_has_key(prefix, SPAN("\"pid\"")));
    return has_event ? PROBE_LIKELY : PROBE_NO;
}

static uint64_t thread_key(uint32_t pid, uint32_t tid)
{
    return (uint64_t)pid << 32 | tid;
}

struct sample_thread trace_thread(const struct trace *trace, const struct trace_event *event)
{
    uint64_t name = map_get(&trace->names, thread_key(event->pid, event->tid));
    name = name ? name : map_get(&trace->names, thread_key(event->pid, WHOLE_PROCESS));
    return (struct sample_thread){event->pid, event->tid, profile_label(trace->importer->profile, (label_id)name)};
}

stack_id trace_root(struct trace *trace, const struct sample_thread *thread)
{
    struct sink *sink = trace->importer->sink;
    return trace->names.count || sink->options->root >= ROOT_PID ? sink_root(sink, thread) : ROOT_STACK;
}

int64_t trace_take_time(struct json_cursor *json)
{
    if (json_peek(json) == '"') /* some writers quote their numbers */
        json->offset++;
    __int128_t time = json_take_fixed(json, TRACE_DECIMALS);
    if (time <= -TRACE_MOST_TIME || time >= TRACE_MOST_TIME)
        json_fail(json, "a time overflows the limit of 64 bits");
    return json->fault ? 0 : (int64_t)time;
}

/* An id may be a text, such as PyTorch's "stream 7". That gets a number of its own. */
static uint32_t take_id(struct reader *reader, struct json_cursor *json)
{
    if (json_peek(json) != '"')
        return (uint32_t)json_take_fixed(json, 0);
    struct span text = json_take_string(json, &reader->text);
    uint64_t id;
    return parse_number(text, &id) ? (uint32_t)id
                                   : INT32_MAX - profile_add_label(reader->trace.importer->profile, text);
}

/* Empty unless the argument is a text. */
static struct span argument(struct reader *reader, struct json_cursor args, const char *name)
{
    struct json_cursor value;
    json_find_members(&args, &name, &value, 1);
    return json_take_string(&value, &reader->text);
}

/* clang ends its trace with a slice for the sum of each kind, which would count all time again. */
static bool is_sum(struct span name, struct json_cursor args)
{
    struct json_cursor mean;
    if (!span_starts_with(name, SPAN("Total ")))
        return false;
    json_find_members(&args, (const char *const[]){"avg ms"}, &mean, 1);
    return json_peek(&mean) != 'n';
}

static void add_slice(struct reader *reader, struct trace_event event, struct json_cursor members[MEMBERS])
{
    struct importer *importer = reader->trace.importer;
    if (is_sum(buffer_span(&reader->name), members[ARGS]))
        return;
    /* clang says there which file or template it is. */
    struct span detail = argument(reader, members[ARGS], "detail");
    if (detail.size && event.phase == 'X') {
        buffer_add_byte(&reader->name, ' ');
        buffer_add(&reader->name, detail);
    }
    int64_t duration = trace_take_time(&members[DURATION]);
    event.end = event.start + (duration > 0 ? duration : 0);
    event.name = reader->name.size || event.phase != 'E' ? importer_name(importer, buffer_span(&reader->name)) : 0;
    ARRAY_PUSH(&reader->trace.slices, event);
}

static bool add_event(struct reader *reader, struct json_cursor members[MEMBERS])
{
    struct trace *trace = &reader->trace;
    struct profile *profile = trace->importer->profile;
    struct span phase = json_take_string(&members[PHASE], &reader->text);
    struct trace_event event = {.phase = (char)(phase.size == 1 ? phase.data[0] : '\0')};
    struct span name = json_take_string(&members[NAME], &reader->name);
    event.pid = take_id(reader, &members[PID]);
    event.tid = take_id(reader, &members[TID]);
    event.start = trace_take_time(&members[TIME]);
    event.offset = trace->slices.count;
    bool names_process = span_equal(name, SPAN("process_name"));
    if (event.phase == 'B' || event.phase == 'E' || event.phase == 'X') {
        add_slice(reader, event, members);
    } else if (event.phase == 'M' && (names_process || span_equal(name, SPAN("thread_name")))) {
        label_id label = profile_add_label(profile, argument(reader, members[ARGS], "name"));
        if (label)
            *map_slot(&trace->names, thread_key(event.pid, names_process ? WHOLE_PROCESS : event.tid)) = label;
    } else if ((event.phase == 'P' || span_equal(name, SPAN("CpuProfile"))) && json_peek(&members[ARGS]) == '{') {
        event.id = event.phase == 'P' ? take_id(reader, &members[ID]) : UINT32_MAX - (uint32_t)trace->profiles.count;
        event.offset = members[ARGS].offset;
        ARRAY_PUSH(&trace->profiles, event);
    } else {
        reader->asynchronous += event.phase == 'b' || event.phase == 'S';
    }
    for (size_t i = PID; i <= DURATION; i++)
        if (!json_cursor_check(&members[i], trace->importer->error))
            return false;
    return importer_may_hold(trace->importer, trace->slices.count + trace->profiles.count + trace->names.count,
                             "events");
}

/* The format allows a bare list to lack its end, so that a program may be killed while it writes. */
static bool read_events(struct reader *reader, struct json_cursor *json, bool may_lack_end)
{
    static const char *const names[MEMBERS] = {"ph", "name", "pid", "tid", "ts", "dur", "id", "args"};
    struct importer *importer = reader->trace.importer;
    for (bool listed = json_enter_array(json); listed && json_next_item(json) && json_peek(json) != ']';) {
        struct json_cursor members[MEMBERS];
        size_t start = json->offset;
        json_find_members(json, names, members, MEMBERS);
        if (!json->fault && !add_event(reader, members))
            return false;
        if (json->fault && may_lack_end && json->offset == json->text.size && json->offset > start)
            diagnostics_warn(importer->diagnostics, "%s: the trace is cut short; the events before the cut are used",
                             input_name(importer->input));
    }
    if (may_lack_end && json->fault && json->offset == json->text.size)
        return true;
    if (may_lack_end && !json->depth)
        json_expect_end(json);
    return json_cursor_check(json, importer->error);
}

static bool read_outline(struct reader *reader)
{
    struct importer *importer = reader->trace.importer;
    struct json_cursor json = {.text = reader->trace.text}, members[2];
    if (json_peek(&json) == '[')
        return read_events(reader, &json, true);
    json_find_members(&json, (const char *const[]){"traceEvents", "samples"}, members, COUNT_OF(members));
    json_expect_end(&json);
    if (json_enter_array(&members[1]) && json_next_item(&members[1]))
        diagnostics_warn(importer->diagnostics,
                         "%s: the list of \"samples\" beside the events, as Hermes writes it, is not read",
                         input_name(importer->input));
    return json_cursor_check(&json, importer->error) && read_events(reader, &members[0], false);
}

static bool read_trace(struct importer *importer)
{
    CLEANUP(reader_deinit) struct reader reader = {.trace = {.importer = importer, .queue.importer = importer}};
    struct trace *trace = &reader.trace;
    importer->profile->facts.root = ROOT_NONE;
    importer->style = NAMES_FINAL;
    if (!input_whole(importer->input, &trace->text, importer->error) || !read_outline(&reader))
        return false;
    if (reader.asynchronous)
        diagnostics_warn(importer->diagnostics,
                         "%s: left out %ju asynchronous events, which belong to no thread's stack",
                         input_name(importer->input), (uintmax_t)reader.asynchronous);
    return trace_add_profiles(trace) && trace_add_slices(trace) && sample_queue_flush(&trace->queue);
}

const struct format format_trace_events = {
    .name = "trace-events",
    .summary = "Chrome's trace events, as of DevTools and clang",
    .traits = FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read = read_trace,
};

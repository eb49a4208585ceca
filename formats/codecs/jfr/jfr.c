/* Flight recordings, of the JDK and of async-profiler. The file is read twice: first for its settings and for which
 * events it has, since those decide what a sample means, and then for the samples. */

#include "formats/codecs/jfr/stacks.h"
#include "formats/reading/codec.h"
#include "formats/reading/sample_queue.h"

struct event_kind {
    const char *type, *event, *unit;
    const char *weight;       /* its field; with none, or none of samples, the event weighs 1 */
    const char *class, *verb; /* the field for a last frame, and what that frame says of it */
};

/* The first that a file has is its default. */
static const struct event_kind kinds[] = {
    {"jdk.ExecutionSample", "cpu", UNIT_SAMPLES, "", "", ""},
    {"jdk.CPUTimeSample", "cpu-time", UNIT_SAMPLES, "", "", ""},
    {"profiler.WallClockSample", "wall", UNIT_SAMPLES, "samples", "", ""},
    {"jdk.ObjectAllocationSample", "alloc", UNIT_BYTES, "weight", "objectClass", "new"},
    {"jdk.ObjectAllocationInNewTLAB", "alloc", UNIT_BYTES, "tlabSize", "objectClass", "new"},
    {"jdk.ObjectAllocationOutsideTLAB", "alloc", UNIT_BYTES, "allocationSize", "objectClass", "new"},
    {"jdk.ThreadPark", "park", UNIT_NANOSECONDS, "duration", "parkedClass", "lock"},
    {"jdk.JavaMonitorEnter", "lock", UNIT_NANOSECONDS, "duration", "monitorClass", "lock"},
    {"jdk.NativeMethodSample", "native", UNIT_SAMPLES, "", "", ""},
    {"jdk.JavaMonitorWait", "wait", UNIT_NANOSECONDS, "duration", "monitorClass", "lock"},
    {"jdk.ThreadSleep", "sleep", UNIT_NANOSECONDS, "duration", "", ""},
    {"jdk.SocketRead", "io", UNIT_NANOSECONDS, "duration", "", ""},
    {"jdk.SocketWrite", "io", UNIT_NANOSECONDS, "duration", "", ""},
    {"jdk.FileRead", "io", UNIT_NANOSECONDS, "duration", "", ""},
    {"jdk.FileWrite", "io", UNIT_NANOSECONDS, "duration", "", ""},
    {"jdk.MethodTrace", "trace", UNIT_NANOSECONDS, "duration", "", ""},
    {"profiler.LiveObject", "live", UNIT_BYTES, "allocationSize", "objectClass", "new"},
    {"profiler.Malloc", "malloc", UNIT_BYTES, "size", "", ""},
    {"profiler.NativeLock", "native-lock", UNIT_NANOSECONDS, "duration", "", ""},
};

/* The rows that the code tells apart. */
enum {
    EXECUTION = 0,
    ALLOCATION_SAMPLE = 3,
    IN_NEW_TLAB,
    OUTSIDE_TLAB,
    PARK,
    NO_KIND = COUNT_OF(kinds),
};

struct reader {
    struct importer *importer;
    struct sample_queue queue;
    bool has_kind[NO_KIND];
    /* async-profiler's settings. It uses the JDK's ExecutionSample for any event, and at times for the wall clock. */
    struct buffer sampled_event;
    bool samples_wall;
    uint32_t pid;
    uint64_t start, end; /* nanoseconds since 1970 */
    struct buffer text, thread_name, state;
};

static void reader_deinit(struct reader *reader)
{
    sample_queue_deinit(&reader->queue);
    buffer_deinit(&reader->sampled_event);
    buffer_deinit(&reader->text);
    buffer_deinit(&reader->thread_name);
    buffer_deinit(&reader->state);
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    return span_starts_with(prefix, SPAN(JFR_MAGIC "\0")) ? PROBE_CERTAIN : PROBE_NO;
}

static size_t kind_of(struct jfr_value event)
{
    size_t kind = 0;
    while (kind < NO_KIND && !span_equal(event.type->name, span_of(kinds[kind].type)))
        kind++;
    return kind;
}

static uint64_t number_of(struct jfr_chunk *chunk, struct jfr_value value, const char *field)
{
    return jfr_integer(chunk, jfr_get(chunk, value, field));
}

/* Replaces the contents of `out`. */
static struct span text_of(struct jfr_chunk *chunk, struct jfr_value value, const char *field, struct buffer *out)
{
    out->size = 0;
    jfr_add_text(chunk, jfr_get(chunk, value, field), out);
    return buffer_span(out);
}

static bool survey(struct reader *reader, struct jfr_chunk *chunk)
{
    uint64_t end = chunk->start_nanoseconds + chunk->duration;
    reader->start = chunk->start_nanoseconds < reader->start ? chunk->start_nanoseconds : reader->start;
    reader->end = end > reader->end ? end : reader->end;
    struct jfr_value event;
    for (size_t position = JFR_HEADER_BYTES; jfr_next_event(chunk, &position, &event);) {
        size_t kind = kind_of(event);
        if (kind != NO_KIND) {
            reader->has_kind[kind] = true;
        } else if (span_equal(event.type->name, SPAN("jdk.JVMInformation"))) {
            reader->pid = (uint32_t)number_of(chunk, event, "pid");
            facts_set_command(&reader->importer->profile->facts, text_of(chunk, event, "javaArguments", &reader->text));
        } else if (span_equal(event.type->name, SPAN("jdk.ActiveSetting"))) {
            struct span name = text_of(chunk, event, "name", &reader->text);
            reader->samples_wall |= span_equal(name, SPAN("wall"));
            if (span_equal(name, SPAN("event")))
                text_of(chunk, event, "value", &reader->sampled_event);
        }
    }
    return true;
}

static struct metric metric_of(const struct reader *reader, size_t kind, struct span state, bool of_async_profiler)
{
    struct metric metric = {.event = span_of(kinds[kind].event), .unit.name = span_of(kinds[kind].unit)};
    /* Beside the wall clock's samples, the others have no state. */
    bool has_state = span_equal(state, SPAN("RUNNABLE")) || span_equal(state, SPAN("SLEEPING"));
    if (kind == EXECUTION && reader->samples_wall && (has_state || !reader->sampled_event.size))
        metric.event = SPAN("wall");
    else if (kind == EXECUTION && reader->sampled_event.size)
        metric.event = buffer_span(&reader->sampled_event);
    else if ((kind == IN_NEW_TLAB || kind == OUTSIDE_TLAB) && reader->has_kind[ALLOCATION_SAMPLE])
        metric.event = SPAN("alloc-tlab"); /* the same bytes, measured another way */
    else if (kind == PARK && of_async_profiler)
        metric.event = SPAN("lock"); /* it records a park only where a lock is the cause */
    return metric;
}

static uint64_t nanoseconds_of(struct jfr_chunk *chunk, __int128_t ticks, uint64_t base)
{
    __int128_t time = base + ticks * 1000000000 / chunk->ticks_per_second;
    return time < 0 ? 0 : time > INT64_MAX ? INT64_MAX : (uint64_t)time;
}

static struct sample_thread thread_of(struct reader *reader, struct jfr_chunk *chunk, struct jfr_value event)
{
    struct jfr_value thread = jfr_get(chunk, event, "sampledThread");
    thread = thread.type ? thread : jfr_get(chunk, event, "eventThread");
    struct span name = text_of(chunk, thread, "javaName", &reader->thread_name);
    return (struct sample_thread){.pid = reader->pid,
                                  .tid = (uint32_t)number_of(chunk, thread, "osThreadId"),
                                  .name = name.size ? name : text_of(chunk, thread, "osName", &reader->thread_name)};
}

static bool add_sample(struct reader *reader, struct jfr_stacks *stacks, size_t kind, struct jfr_value event)
{
    struct jfr_chunk *chunk = stacks->chunk;
    struct sink *sink = reader->importer->sink;
    int64_t ticks = (int64_t)(number_of(chunk, event, "startTime") - chunk->start_ticks);
    struct sample sample = {.thread = thread_of(reader, chunk, event),
                            .state = text_of(chunk, event, "state", &reader->state),
                            .has_time = true,
                            .time = nanoseconds_of(chunk, ticks, chunk->start_nanoseconds),
                            .value = number_of(chunk, event, kinds[kind].weight),
                            .count = 1};
    span_take(&sample.state, SPAN("STATE_"));
    if (span_equal(sample.state, SPAN("DEFAULT")))
        sample.state = SPAN("");
    sample.metric = sink_metric(sink, metric_of(reader, kind, sample.state, stacks->has_native_frames));
    if (strcmp(kinds[kind].unit, UNIT_SAMPLES) == 0) {
        sample.count = sample.value = sample.value ? sample.value : 1;
        sample.length = nanoseconds_of(chunk, (int64_t)number_of(chunk, event, "timeSpan"), 0);
    } else if (strcmp(kinds[kind].unit, UNIT_NANOSECONDS) == 0) {
        sample.length = sample.value = nanoseconds_of(chunk, (int64_t)sample.value, 0);
    } else if (kind == IN_NEW_TLAB && !sample.value) {
        sample.value = number_of(chunk, event, "allocationSize");
    }
    if (sink->selector.chosen == NO_METRIC || sink->selector.chosen == sample.metric) {
        sample.stack = jfr_stack(stacks, sink_root(sink, &sample.thread), jfr_get(chunk, event, "stackTrace"));
        sample.stack =
            jfr_stack_add_class(stacks, sample.stack, kinds[kind].verb, jfr_get(chunk, event, kinds[kind].class));
    }
    return sample_queue_put(&reader->queue, sample);
}

static bool is_of_async_profiler(const struct jfr_chunk *chunk)
{
    return interner_find(&chunk->texts, SPAN("Async-profiler Recording")) ||
           interner_find(&chunk->texts, SPAN("Async-profiler Setting"));
}

static bool add_samples(struct reader *reader, struct jfr_chunk *chunk)
{
    struct sink *sink = reader->importer->sink;
    CLEANUP(jfr_stacks_deinit)
    struct jfr_stacks stacks = {
        .importer = reader->importer, .chunk = chunk, .has_native_frames = is_of_async_profiler(chunk)};
    for (size_t kind = 0; kind < NO_KIND && !sink->selector.metrics.count; kind++) {
        struct metric metric = metric_of(reader, kind, SPAN(""), stacks.has_native_frames);
        metric.is_default = true;
        if (reader->has_kind[kind])
            sink_add_metric(sink, metric);
    }
    struct jfr_value event;
    for (size_t position = JFR_HEADER_BYTES; jfr_next_event(chunk, &position, &event);) {
        size_t kind = kind_of(event);
        if (kind != NO_KIND && !add_sample(reader, &stacks, kind, event))
            return false;
    }
    return sample_queue_flush(&reader->queue);
}

/* Leaves in `*rest` what is no whole chunk. */
static bool visit_chunks(struct reader *reader, struct span *rest, bool (*visit)(struct reader *, struct jfr_chunk *))
{
    struct importer *importer = reader->importer;
    for (size_t size, number = 1; (size = jfr_chunk_size(*rest)); *rest = span_after(*rest, size), number++) {
        CLEANUP(jfr_chunk_deinit) struct jfr_chunk chunk;
        if (!jfr_chunk_init(&chunk, span_head(*rest, size), importer->error) || !visit(reader, &chunk))
            return false;
        if (chunk.damaged)
            return error_set(importer->error,
                             "chunk %zu of the recording is damaged; `jfr disassemble` saves the others", number);
        input_release(importer->input, chunk.bytes);
    }
    return true;
}

static bool read_recording(struct importer *importer)
{
    CLEANUP(reader_deinit)
    struct reader reader = {.importer = importer, .queue.importer = importer, .start = UINT64_MAX};
    struct span bytes;
    if (!input_map(importer->input, &bytes, importer->error))
        return false;
    if (!span_starts_with(bytes, SPAN(JFR_MAGIC "\0\2")))
        return error_set(importer->error, "is no flight recording of version 2, as OpenJDK 8u262 and later write");
    struct span rest = bytes, again = bytes;
    if (!visit_chunks(&reader, &rest, survey))
        return false;
    if (rest.size == bytes.size)
        return error_set(importer->error, "the recording is cut short or was never stopped, and its stacks come last; "
                                          "stop it, or take a copy with `jcmd PID JFR.dump`");
    if (rest.size)
        diagnostics_warn(importer->diagnostics, "%s: the last %zu bytes are no whole chunk, and are left out",
                         input_name(importer->input), rest.size);
    if (!visit_chunks(&reader, &again, add_samples))
        return false;
    if (!importer->sink->selector.selection->has_time_range && reader.end > reader.start)
        importer->profile->facts.counts[COUNT_DURATION] = reader.end - reader.start;
    return true;
}

const struct format format_jfr = {
    .name = "jfr",
    .summary = "a flight recording of the JDK or async-profiler",
    .traits = FORMAT_BINARY | FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_HAS_STATES | FORMAT_KEEPS_ORDER |
              FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read = read_recording,
};

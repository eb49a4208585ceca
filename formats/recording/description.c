#include "formats/recording/description.h"

#include <stdlib.h>

#include "formats/core/cursor.h"
#include "formats/recording/tracepoint.h"

enum {
    MAX_EVENTS = 65536,
    MAX_VDSO = 1 << 20,

    BUILD_ID_FIELD = 24,

    MISC_BUILD_ID_SIZE = 1 << 15,
};

void recording_init(struct recording *recording)
{
    *recording =
        (struct recording){.command = "", .arch = "", .kernel_release = "", .kernel_build_id = "", .ended = ""};
}

void recording_deinit(struct recording *recording)
{
    free(recording->events.items);
    map_deinit(&recording->events_by_id);
    map_deinit(&recording->counter_values);
    map_deinit(&recording->build_ids);
    map_deinit(&recording->labels);
    interner_deinit(&recording->paths);
    arena_deinit(&recording->arena);
    buffer_deinit(&recording->vdso);
    buffer_deinit(&recording->tracing_data);
}

uint64_t recording_lost(const struct recording *recording)
{
    if (recording->has_ended)
        return recording->lost_in_all;
    /* Since 6.1 perf repeats the LOST records' sum, made exact, as LOST_SAMPLES. */
    return recording->lost_records > recording->lost_samples ? recording->lost_records : recording->lost_samples;
}

const char *recording_build_id(const struct recording *recording, struct span path)
{
    const char *hex = (const char *)map_get(&recording->build_ids, interner_find(&recording->paths, path));
    return hex && path.size ? hex : "";
}

const char *recording_label(const struct recording *recording, uint64_t id)
{
    return (const char *)map_get(&recording->labels, id);
}

struct span recording_format(const struct recording *recording, const struct recorded_event *event)
{
    if (event->attr.type == PERF_TYPE_TRACEPOINT)
        return tracepoint_format_in(buffer_span(&recording->tracing_data), event->attr.config);
    return span_of(event->format ?: "");
}

struct recorded_event *description_event_of(const struct recording *recording, uint64_t id)
{
    uint64_t index = map_get(&recording->events_by_id, id);
    if (index)
        return recording->events.items[index - 1];
    return recording->events.count == 1 || (id == 0 && recording->events.count) ? recording->events.items[0] : NULL;
}

bool recorded_event_is_off_cpu(const struct recorded_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
           strcmp(event->name, "offcpu-time") == 0;
}

/* For recordings that do not name their events. */
static const char *usual_name(struct recording *recording, const struct perf_event_attr *attr)
{
    static const char *const hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                           "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                           "emulation-faults", "dummy"};
    if (attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config < COUNT_OF(hardware))
        return hardware[(uint32_t)attr->config];
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software))
        return software[attr->config];
    char name[48];
    snprintf(name, sizeof name, "event-%u-0x%jx", attr->type, (uintmax_t)attr->config);
    return arena_copy(&recording->arena, span_of(name));
}

bool description_add_event(struct recording *recording, struct span attr, struct span ids, struct error *error)
{
    if (attr.size < PERF_ATTR_SIZE_VER0)
        return error_set(error, "an event's description is damaged");
    if (recording->events.count == MAX_EVENTS)
        return error_set(error, "more events than the limit of %d", MAX_EVENTS);
    struct recorded_event *event = arena_alloc(&recording->arena, sizeof *event);
    memcpy(&event->attr, attr.data, span_head(attr, sizeof event->attr).size);
    event->index = recording->events.count;
    event->name = usual_name(recording, &event->attr);
    if (!event->attr.freq)
        event->period = event->attr.sample_period;
    else if (event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK &&
             event->attr.sample_freq)
        event->period = 1000000000 / event->attr.sample_freq;
    ARRAY_PUSH(&recording->events, event);
    for (struct cursor cursor = cursor_over(ids); cursor_left(&cursor) >= 8;)
        *map_slot(&recording->events_by_id, cursor_u64(&cursor)) = event->index + 1;
    return true;
}

static void name_event(struct recording *recording, struct recorded_event *event, struct span name)
{
    if (event && name.size)
        event->name = arena_copy(&recording->arena, name);
}

static struct span take_string(struct cursor *cursor)
{
    return cursor_text(cursor, cursor_u32(cursor));
}

static void add_event_names(struct recording *recording, struct cursor *cursor)
{
    uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);
    for (uint32_t i = 0; i < count && !cursor->failed; i++) {
        cursor_bytes(cursor, attr_size);
        uint32_t id_count = cursor_u32(cursor);
        struct span name = take_string(cursor);
        struct cursor ids = cursor_over(cursor_array(cursor, id_count, 8));
        struct recorded_event *by_place = i < recording->events.count ? recording->events.items[i] : NULL;
        name_event(recording, id_count ? description_event_of(recording, cursor_u64(&ids)) : by_place, name);
    }
}

static void add_build_id(struct recording *recording, struct span record)
{
    struct cursor cursor = cursor_over(record);
    cursor_u32(&cursor);
    uint16_t misc = cursor_u16(&cursor);
    cursor_bytes(&cursor, sizeof(uint16_t) + sizeof(uint32_t));
    struct span field = cursor_bytes(&cursor, BUILD_ID_FIELD), path = cursor_text(&cursor, cursor_left(&cursor));
    if (cursor.failed)
        return;
    struct span id = span_head(field, PERF_BUILD_ID_MAX_SIZE);
    if (misc & MISC_BUILD_ID_SIZE)
        id = span_head(id, (uint8_t)field.data[PERF_BUILD_ID_MAX_SIZE]);
    else /* older perf pads a short id with zeros */
        while (span_ends_with(id, SPAN("\0\0\0\0")))
            id.size -= 4;
    CLEANUP(buffer_deinit) struct buffer hex = {0};
    buffer_add_hex_bytes(&hex, id);
    const char *text = arena_copy(&recording->arena, buffer_span(&hex));
    *map_slot(&recording->build_ids, interner_add(&recording->paths, path)) = (uintptr_t)text;
    bool is_kernel =
        span_starts_with(path, SPAN(PERF_KERNEL_NAME)) || span_starts_with(span_basename(path), SPAN("vmlinux"));
    if (is_kernel && (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
        recording->kernel_build_id = text;
}

static void add_build_ids(struct recording *recording, struct span table)
{
    for (struct perf_event_header header; table.size >= sizeof header; table = span_after(table, header.size)) {
        memcpy(&header, table.data, sizeof header);
        if (header.size < sizeof header)
            return;
        add_build_id(recording, span_head(table, header.size));
    }
}

/* What follows "--" in perf's own command line; all of it where that is not there. */
static void add_command(struct recording *recording, struct cursor *cursor)
{
    CLEANUP(buffer_deinit) struct buffer command = {0};
    bool separated = false;
    for (uint32_t count = cursor_u32(cursor), i = 0; i < count && !cursor->failed; i++) {
        struct span word = take_string(cursor);
        if (!separated && span_equal(word, SPAN("--"))) {
            separated = true;
            command.size = 0;
        } else {
            buffer_format(&command, "%s%.*s", command.size ? " " : "", SPAN_ARGS(i ? word : span_basename(word)));
        }
    }
    recording->command = arena_copy(&recording->arena, buffer_span(&command));
}

void description_add_feature(struct recording *recording, uint64_t feature, struct span bytes)
{
    struct cursor cursor = cursor_over(bytes);
    if (feature == FEATURE_BUILD_ID)
        add_build_ids(recording, bytes);
    else if (feature == FEATURE_TRACING_DATA && !recording->tracing_data.size)
        buffer_add(&recording->tracing_data, bytes);
    else if (feature == FEATURE_OSRELEASE)
        recording->kernel_release = arena_copy(&recording->arena, take_string(&cursor));
    else if (feature == FEATURE_ARCH)
        recording->arch = arena_copy(&recording->arena, take_string(&cursor));
    else if (feature == FEATURE_CMDLINE && !recording->is_ours)
        add_command(recording, &cursor);
    else if (feature == FEATURE_EVENT_DESC)
        add_event_names(recording, &cursor);
    else if (feature == FEATURE_DIR_FORMAT)
        recording->has_parts = cursor_u64(&cursor) > 0;
}

bool fact_decode(struct span record, struct fact *fact)
{
    struct fact_header header;
    if (record.size < sizeof header)
        return false;
    memcpy(&header, record.data, sizeof header);
    *fact = (struct fact){header.kind, header.time, span_head(span_after(record, sizeof header), header.size)};
    return (header.header.type == RECORD_FACT || header.header.type == RECORD_HEADER_FEATURE) &&
           header.feature_id == FACT_FEATURE_ID;
}

struct span fact_text(const struct fact *fact, const char *key)
{
    for (struct span rest = fact->payload, pair; span_take_field(&rest, '\0', &pair);)
        if (span_take(&pair, span_of(key)) && span_take(&pair, SPAN("=")))
            return pair;
    return SPAN("");
}

uint64_t fact_number(const struct fact *fact, const char *key)
{
    struct span text = fact_text(fact, key);
    uint64_t number;
    return span_take_decimal(&text, &number) ? number : 0;
}

static const char *keep_text(struct recording *recording, const struct fact *fact, const char *key)
{
    return arena_copy(&recording->arena, fact_text(fact, key));
}

static void add_event_fact(struct recording *recording, const struct fact *fact)
{
    struct recorded_event *event = description_event_of(recording, fact_number(fact, "id"));
    if (!event)
        return;
    name_event(recording, event, fact_text(fact, "name"));
    event->unit = fact_text(fact, "unit").size ? keep_text(recording, fact, "unit") : NULL;
    event->period = fact_number(fact, "period");
    event->is_default = fact_number(fact, "default");
    event->labelled = fact_number(fact, "labelled");
    event->counted = fact_number(fact, "counted");
    event->snapshots = fact_number(fact, "snapshots");
    event->heap_changes = fact_number(fact, "heap_changes");
    event->wakers = fact_number(fact, "wakers");
    event->continues = fact_number(fact, "continues");
    event->format = keep_text(recording, fact, "format");
    event->may_be_empty = fact_number(fact, "may_be_empty");
    event->is_cpu_time = fact_number(fact, "cpu_time");
}

static void add_fact(struct recording *recording, const struct fact *fact)
{
    struct cursor cursor = cursor_over(fact->payload);
    switch (fact->kind) {
    case FACT_RUN:
        recording->is_ours = true;
        recording->command = keep_text(recording, fact, "command");
        recording->arch = keep_text(recording, fact, "arch");
        recording->kernel_build_id = keep_text(recording, fact, "kernel_build_id");
        recording->has_uid = fact_text(fact, "uid").size;
        recording->uid = (uint32_t)fact_number(fact, "uid");
        recording->stack_bytes = fact_number(fact, "stack_bytes");
        break;
    case FACT_EVENT:
        add_event_fact(recording, fact);
        break;
    case FACT_VDSO:
        if (cursor_u64(&cursor) == recording->vdso.size && recording->vdso.size < MAX_VDSO)
            buffer_add(&recording->vdso, cursor_bytes(&cursor, cursor_left(&cursor)));
        break;
    case FACT_LABEL:
        if (fact_number(fact, "id"))
            *map_slot(&recording->labels, fact_number(fact, "id")) = (uintptr_t)keep_text(recording, fact, "text");
        break;
    case FACT_END:
        recording->has_ended = true;
        recording->duration = fact_number(fact, "duration_ns");
        recording->lost_in_all = fact_number(fact, "lost");
        recording->unseen_kernel = fact_number(fact, "unseen_kernel_ns");
        recording->ended = keep_text(recording, fact, "ended");
        recording->program_cpu = fact_number(fact, "cpu_ns");
        recording->program_elapsed = fact_number(fact, "elapsed_ns");
        break;
    default:
        break;
    }
}

static bool check_fact_version(struct cursor *body, struct error *error)
{
    cursor_u64(body);
    uint16_t version = cursor_u16(body);
    return version <= FACT_VERSION ||
           error_set(error, "the recording has version %u, which needs a newer flamepipe", version);
}

/* How perf named events before it had EVENT_DESC. */
static void add_event_type(struct recording *recording, struct cursor *body)
{
    uint64_t config = cursor_u64(body);
    struct span name = cursor_text(body, cursor_left(body));
    for (size_t i = 0; i < recording->events.count; i++)
        if (recording->events.items[i]->attr.config == config &&
            strncmp(recording->events.items[i]->name, "event-", 6) == 0)
            name_event(recording, recording->events.items[i], name);
}

bool description_add_record(struct recording *recording, struct span record, struct error *error)
{
    struct cursor body = cursor_over(record);
    uint32_t type = cursor_u32(&body);
    cursor_u32(&body);
    struct span rest = span_after(record, body.offset);
    if (type == RECORD_HEADER_ATTR) {
        cursor_u32(&body);
        uint32_t size = cursor_u32(&body);
        size = size ? size : PERF_ATTR_SIZE_VER0;
        return description_add_event(recording, span_head(rest, size), span_after(rest, size), error);
    }
    struct fact fact;
    if (fact_decode(record, &fact)) {
        if (!check_fact_version(&body, error))
            return false;
        add_fact(recording, &fact);
        return true;
    }
    if (type == RECORD_HEADER_FEATURE)
        description_add_feature(recording, cursor_u64(&body), span_after(rest, sizeof(uint64_t)));
    if (type == RECORD_HEADER_BUILD_ID)
        add_build_id(recording, record);
    if (type == RECORD_HEADER_EVENT_TYPE)
        add_event_type(recording, &body);
    if (type == RECORD_EVENT_UPDATE && cursor_u64(&body) == EVENT_UPDATE_NAME) {
        struct recorded_event *event = description_event_of(recording, cursor_u64(&body));
        name_event(recording, event, cursor_text(&body, cursor_left(&body)));
    }
    return true;
}

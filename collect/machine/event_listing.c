#include "collect/machine/event_listing.h"

#include <inttypes.h>

#include "collect/engines/perf/access.h"
#include "collect/engines/perf/engine.h"
#include "collect/events/generic.h"
#include "collect/events/pmu.h"

struct listing {
    FILE *stream;
    char **words;
    struct perf_access access;
    size_t shown, unusable;
};

/* NULL where the event does not work. */
static const char *try_event(const struct perf_access *access, const struct event *event)
{
    if (event->needs_kernel && !access->sees_kernel)
        return NULL;
    struct perf_event_attr attr = event->attr;
    if (!access->sees_kernel)
        attr.exclude_kernel = attr.exclude_hv = attr.exclude_callchain_kernel = 1;
    if (access_try(&attr) == 0)
        return "works";
    attr.sample_type = attr.sample_period = attr.freq = 0;
    return access_try(&attr) == 0 ? "works with --stat only" : NULL;
}

static bool is_wanted(const struct listing *listing, struct span name)
{
    for (char **word = listing->words; *word; word++)
        if (span_find(name, span_of(*word)))
            return true;
    return !listing->words[0];
}

static void list_tried(struct listing *listing, struct span name)
{
    CLEANUP(event_list_deinit) struct event_list list = {0};
    char text[256];
    struct error ignored;
    snprintf(text, sizeof text, "%.*s", SPAN_ARGS(name));
    const char *verdict = NULL;
    if (event_list_add(&list, text, &ignored)) {
        event_set_rate(&list.events.items[0], 0, 0);
        verdict = try_event(&listing->access, &list.events.items[0]);
    }
    if (verdict)
        fprintf(listing->stream, "%-32s %s\n", text, verdict);
    *(verdict ? &listing->shown : &listing->unusable) += 1;
}

/* They are not tried, since the kernel takes tens of milliseconds to close each. */
static void list_tracepoints(struct listing *listing)
{
    CLEANUP(tracefs_deinit) struct tracefs tracefs = {0};
    CLEANUP(buffer_deinit) struct buffer names = {0};
    struct error error;
    bool is_readable = tracefs_list(&tracefs, &names, &error);
    size_t count = 0;
    for (struct span rest = buffer_span(&names), name; span_take_field(&rest, '\n', &name); count++)
        if (listing->words[0] && is_wanted(listing, name)) {
            fprintf(listing->stream, "%-32.*s tracepoint\n", SPAN_ARGS(name));
            listing->shown++;
        }
    if (is_readable && !listing->words[0])
        fprintf(listing->stream, "%-32s counts calls\n%-32s %zu tracepoints; `collect --list sched:` shows a group\n",
                "call:FUNCTION[@FILE]", "GROUP:NAME", count);
    if (!is_readable && (!listing->words[0] || !listing->shown))
        fprintf(listing->stream, "Not listed: %s.\n", error.message);
}

static bool list_all(struct listing *listing, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer names = {0};
    generic_list(&names);
    pmu_list(PMU_FOLDER, &names);
    for (struct span rest = buffer_span(&names), name; span_take_field(&rest, '\n', &name);)
        if (is_wanted(listing, name))
            list_tried(listing, name);
    list_tracepoints(listing);
    if (listing->unusable)
        fprintf(listing->stream, "Not listed: %zu events that do not work here; `collect --doctor` says why.\n",
                listing->unusable);
    return listing->shown || error_set(error, "no event that works here has such a name");
}

/* In the words of `perf record -vv`, leaving out what is 0. */
static void print_encoding(const struct perf_event_attr *attr, FILE *stream)
{
    const struct {
        const char *name;
        bool in_hex;
        uint64_t value;
    } fields[] = {{"config1", true, attr->config1},
                  {"config2", true, attr->config2},
                  {attr->freq ? "sample_freq" : "sample_period", false, attr->sample_period},
                  {"exclude_user", false, attr->exclude_user},
                  {"exclude_kernel", false, attr->exclude_kernel},
                  {"exclude_hv", false, attr->exclude_hv},
                  {"precise_ip", false, attr->precise_ip},
                  {"branch_sample_type", true, attr->branch_sample_type}};
    fprintf(stream, "type=%u config=0x%" PRIx64, attr->type, (uint64_t)attr->config);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].value)
            fprintf(stream, fields[i].in_hex ? " %s=0x%" PRIx64 : " %s=%" PRIu64, fields[i].name, fields[i].value);
}

static bool list_given(const struct listing *listing, const struct options *options, struct error *error)
{
    CLEANUP(event_list_deinit) struct event_list list = {0};
    const struct perf_settings *settings = options_values(options, &perf_options);
    const struct sampling *sampling = options_values(options, &sampling_options);
    if (!perf_settings_add_events(settings, &list, error))
        return false;
    for (struct event *event = list.events.items; event < list.events.items + list.events.count; event++) {
        event_set_rate(event, sampling->frequency, settings->period);
        if (sampling->call_graph.method == CALL_GRAPH_LBR)
            sampling_add_branch_stack(&event->attr);
        fprintf(listing->stream, "%-32s %s: ", event->name, try_event(&listing->access, event) ?: "does not work here");
        print_encoding(&event->attr, listing->stream);
        fputc('\n', listing->stream);
    }
    return true;
}

bool event_listing_print(const struct options *options, FILE *stream, struct error *error)
{
    struct listing listing = {.stream = stream, .words = options_operands(options, NULL)};
    bool is_allowed = access_probe(&listing.access, error);
    if (options_given(options, "event"))
        return list_given(&listing, options, error);
    return is_allowed ? list_all(&listing, error) : error_prefix(error, "no event works here");
}

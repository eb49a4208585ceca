/* --stat: counts events instead of sampling them. */
#include <errno.h>
#include <stdlib.h>

#include "collect/engines/perf/access.h"
#include "collect/engines/perf/engine.h"
#include "collect/engines/perf/scope.h"
#include "collect/engines/stat/report.h"
#include "formats/core/output.h"
#include "formats/model/metric.h"

#define DEFAULT_EVENTS                                                                                                 \
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses,"               \
    "cache-references,cache-misses"

struct stat_settings {
    bool stat, json;
};

struct stat_engine {
    struct run *run;
    struct perf_access access;
    struct event_list list;
    struct scope scope;
    struct output output;
    struct buffer command;
    struct counter *counters; /* one for each event */
    struct counters *open;    /* the same */
    uint64_t resumed_at, elapsed_ns;
};

static const struct option_spec specs[] = {
    {"stat", 0, OPTION_FLAG, offsetof(struct stat_settings, stat),
     .help = "print the totals of counters in place of a recording", .common = true},
    {"json", 0, OPTION_FLAG, offsetof(struct stat_settings, json), .help = "print them as JSON"},
    {0},
};

static const struct option_group stat_options = {"Counters", specs, sizeof(struct stat_settings), NULL};

static enum engine_claim claim(const struct options *options)
{
    return options_first_given(options, specs) ? CLAIM_OPTIONS : CLAIM_NONE;
}

static bool check_options(const struct run *run, struct error *error)
{
    static const char *const sampling_only[] = {"frequency", "period", "call-graph"};
    if (!options_given(run->options, "stat"))
        return error_usage(error, "--json needs --stat; for a profile as JSON, use `render --to json`");
    if (run->engine_asked && strcmp(run->engine_asked, "perf") != 0)
        return error_usage(error, "--stat needs --engine perf");
    for (size_t i = 0; i < COUNT_OF(sampling_only); i++)
        if (options_given(run->options, sampling_only[i]))
            return error_usage(error, "--stat takes no samples, so it has no use for --%s", sampling_only[i]);
    return true;
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    struct stat_engine *engine = state;
    const struct perf_settings *settings = options_values(run->options, &perf_options);
    engine->run = run;
    engine->list.target = run->target;
    if (!check_options(run, error) || !perf_settings_add_events(settings, &engine->list, error) ||
        (!settings->events.count && !event_list_add(&engine->list, DEFAULT_EVENTS, error)) ||
        !output_init(&engine->output, run->output_path, false, error))
        return START_FAILED;
    return access_probe(&engine->access, error) ? START_DONE : START_REFUSED;
}

/* Returns errno, or 0. */
static int open_everywhere(struct stat_engine *engine, size_t index)
{
    const struct scope *scope = &engine->scope;
    const struct event *event = &engine->list.events.items[index];
    struct perf_event_attr attr = event->attr;
    attr.sample_type = attr.sample_period = attr.precise_ip = 0;
    attr.read_format = COUNTERS_FORMAT;
    scope_adapt(scope, &attr, engine->run->paused);
    bool by_cpu = scope->target->scope == SCOPE_SYSTEM;
    for (size_t place = 0; place < scope->places.count; place++) {
        int cause = counters_open(&engine->open[index], scope, place, attr, &event->units, by_cpu);
        if (cause && cause != ESRCH)
            return cause;
    }
    return engine->open[index].open.count ? 0 : ESRCH;
}

/* Returns errno where the trouble is not the event's own, or 0. */
static int open_counter(struct stat_engine *engine, size_t index)
{
    struct event *event = &engine->list.events.items[index];
    struct counter *counter = &engine->counters[index];
    counter->event = event;
    if (!engine->access.sees_kernel && event->needs_kernel) {
        counter->status = COUNTER_NOT_PERMITTED;
        return 0;
    }
    if (!engine->access.sees_kernel && !event->attr.exclude_kernel) {
        event->attr.exclude_kernel = event->attr.exclude_hv = 1;
        counter->misses_kernel = strcmp(event->unit, UNIT_NANOSECONDS) != 0;
    }
    int cause = open_everywhere(engine, index);
    if (!access_is_unsupported(cause))
        return cause;
    counter->status = COUNTER_UNSUPPORTED;
    return 0;
}

static void set_paused(void *state, bool paused)
{
    struct stat_engine *engine = state;
    for (size_t i = 0; i < engine->list.events.count; i++)
        counters_switch(&engine->open[i], !paused);
    if (paused)
        engine->elapsed_ns += loop_now() - engine->resumed_at;
    engine->resumed_at = loop_now();
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    struct stat_engine *engine = state;
    if (!scope_init(&engine->scope, run->target, error))
        return START_FAILED;
    engine->counters = memory_alloc(engine->list.events.count, sizeof *engine->counters);
    engine->open = memory_alloc(engine->list.events.count, sizeof *engine->open);
    for (size_t i = 0; i < engine->list.events.count; i++) {
        int cause = open_counter(engine, i);
        if (cause)
            return access_explain(cause, engine->list.events.items[i].name, run->target, error);
    }
    target_describe(run->target, &engine->command);
    engine->resumed_at = loop_now();
    if (run->target->scope != SCOPE_PROGRAM && !run->paused)
        set_paused(engine, false);
    return START_DONE;
}

static bool stop(void *state, struct error *error)
{
    struct stat_engine *engine = state;
    if (!engine->run->paused)
        set_paused(engine, true);
    for (size_t i = 0; i < engine->list.events.count; i++)
        if (!counters_read(&engine->open[i], &engine->counters[i].reading))
            return error_system(error, errno, "cannot read a counter");
    const struct stat_settings *settings = options_values(engine->run->options, &stat_options);
    struct stat_report report = {buffer_span(&engine->command), engine->elapsed_ns, engine->counters,
                                 engine->list.events.count};
    (settings->json ? stat_report_write_json : stat_report_write_text)(&report, engine->output.stream);
    return output_commit(&engine->output, error);
}

static void destroy(void *state)
{
    struct stat_engine *engine = state;
    for (size_t i = 0; engine->open && i < engine->list.events.count; i++)
        counters_deinit(&engine->open[i]);
    free(engine->open);
    free(engine->counters);
    buffer_deinit(&engine->command);
    output_deinit(&engine->output);
    scope_deinit(&engine->scope);
    event_list_deinit(&engine->list);
}

const struct engine engine_stat = {
    .name = "stat",
    .rank = 11,
    .options = &stat_options,
    .state_size = sizeof(struct stat_engine),
    .makes_report = true,
    .claim = claim,
    .prepare = prepare,
    .attach = attach,
    .set_paused = set_paused,
    .stop = stop,
    .destroy = destroy,
};

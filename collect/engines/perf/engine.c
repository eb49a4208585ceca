#include "collect/engines/perf/engine.h"

#include <inttypes.h>

#include "collect/engines/perf/access.h"
#include "collect/engines/perf/sampler.h"

struct perf_engine {
    struct run *run;
    struct event_list list;
    struct perf_sampler *sampler;
};

static const struct option_spec specs[] = {
    {"event", 'e', OPTION_TEXTS, offsetof(struct perf_settings, events), "EVENT[,EVENT]",
     "sample these events in place of CPU time; see --list", .common = true},
    {"period", 'c', OPTION_INTEGER, offsetof(struct perf_settings, period), "N", "take a sample every N events",
     .min = 1, .max = 1e18},
    {0},
};

const struct option_group perf_options = {"Events", specs, sizeof(struct perf_settings), NULL};

bool perf_settings_add_events(const struct perf_settings *settings, struct event_list *list, struct error *error)
{
    for (size_t i = 0; i < settings->events.count; i++)
        if (!event_list_add(list, settings->events.items[i], error))
            return false;
    return true;
}

static enum engine_claim claim(const struct options *options)
{
    const struct perf_settings *settings = options_values(options, &perf_options);
    const struct sampling *sampling = options_values(options, &sampling_options);
    if (options_given(options, "stat"))
        return CLAIM_NONE;
    bool needs_perf = settings->events.count || settings->period || sampling->call_graph.method == CALL_GRAPH_LBR ||
                      sampling->call_graph.method == CALL_GRAPH_NONE;
    return needs_perf ? CLAIM_OPTIONS : CLAIM_GENERAL;
}

static bool check_options(const struct run *run, const struct perf_settings *settings, struct error *error)
{
    if (run->engine_asked && strcmp(run->engine_asked, "perf") != 0)
        return error_usage(error, "-e, -c and --call-graph lbr need --engine perf");
    if (settings->period && run->sampling->frequency)
        return error_usage(error, "-c and -F both say how often to sample; use one");
    return true;
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    struct perf_engine *engine = state;
    const struct perf_settings *settings = options_values(run->options, &perf_options);
    struct perf_access access;
    engine->run = run;
    engine->list.target = run->target;
    if (!check_options(run, settings, error) || !perf_settings_add_events(settings, &engine->list, error))
        return START_FAILED;
    return access_probe(&access, error) ? START_DONE : START_REFUSED;
}

static enum start_result start_sampler(struct perf_engine *engine, struct event *events, size_t count,
                                       struct error *error)
{
    struct run *run = engine->run;
    const struct perf_settings *settings = options_values(run->options, &perf_options);
    perf_sampler_destroy(engine->sampler);
    engine->sampler = perf_sampler_create(run);
    for (size_t i = 0; i < count; i++) {
        struct event *event = &events[i];
        struct event_description description = {
            .name = event->name,
            .unit = event->unit,
            .period = event_set_rate(event, run->sampling->frequency, settings->period),
            .format = buffer_span(&event->format),
            .is_default = i == 0,
            .is_cpu_time = i == 0 && event_is_cpu_time(event),
        };
        bool is_rate_ours = !run->sampling->frequency && event->attr.freq;
        perf_sampler_add_event(engine->sampler, event, &description, description.is_cpu_time && is_rate_ours);
    }
    return perf_sampler_start(engine->sampler, error);
}

static enum start_result start_with(struct perf_engine *engine, const char *name, struct error *error)
{
    if (!event_list_add(&engine->list, name, error))
        return START_FAILED;
    return start_sampler(engine, &engine->list.events.items[engine->list.events.count - 1], 1, error);
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    struct perf_engine *engine = state;
    if (engine->list.events.count)
        return start_sampler(engine, engine->list.events.items, engine->list.events.count, error);
    if (run->sampling->call_graph.method != CALL_GRAPH_LBR)
        return start_with(engine, "cpu-clock", error);
    enum start_result result = start_with(engine, "cycles", error);
    if (result == START_REFUSED)
        error_fill(error, EXIT_BAD_INPUT, 0,
                   "this processor offers no call stacks from its last branch records (leave out --call-graph lbr)");
    return result;
}

static void drain(void *state)
{
    perf_sampler_drain(((struct perf_engine *)state)->sampler);
}

static void set_paused(void *state, bool paused)
{
    perf_sampler_set_paused(((struct perf_engine *)state)->sampler, paused);
}

static void read_totals(void *state, struct run_totals *totals)
{
    perf_sampler_read_totals(((struct perf_engine *)state)->sampler, totals);
}

static bool stop(void *state, struct error *error)
{
    (void)error;
    struct perf_engine *engine = state;
    perf_sampler_set_paused(engine->sampler, true);
    perf_sampler_drain(engine->sampler);
    perf_sampler_report(engine->sampler);
    for (size_t i = 0; i < engine->list.events.count; i++)
        if (engine->list.events.items[i].is_call)
            diagnostics_note(engine->run->diagnostics, "%s: %" PRIu64 " calls", engine->list.events.items[i].name,
                             perf_sampler_count(engine->sampler, i));
    return true;
}

static void destroy(void *state)
{
    struct perf_engine *engine = state;
    perf_sampler_destroy(engine->sampler);
    event_list_deinit(&engine->list);
}

const struct engine engine_perf = {
    .name = "perf",
    .manner = "by perf_event",
    .rank = 10,
    .options = &perf_options,
    .state_size = sizeof(struct perf_engine),
    .allows_long_rounds = true,
    .claim = claim,
    .prepare = prepare,
    .attach = attach,
    .drain = drain,
    .set_paused = set_paused,
    .read_totals = read_totals,
    .stop = stop,
    .destroy = destroy,
};

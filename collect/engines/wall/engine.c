/* --wall and --off-cpu: their options, and the choice of the best means that this machine allows. */
#include "collect/engines/ptrace/registers.h"
#include "collect/engines/ptrace/stop_sampler.h"
#include "collect/engines/wall/poller.h"
#include "collect/engines/wall/switches.h"
#include "collect/target/launch.h"

#define WALL_DEFAULT_FREQUENCY 99

struct wall_options {
    bool wall, off_cpu, wakers;
    uint64_t count;
    double interval;
};

#define FIELD(name) offsetof(struct wall_options, name)
static const struct option_spec wall_specs[] = {
    {"wall", 0, OPTION_FLAG, FIELD(wall), .help = "sample every thread, running or waiting (99 Hz unless -F is given)",
     .common = true},
    {"off-cpu", 0, OPTION_FLAG, FIELD(off_cpu), .help = "record only the waiting", .common = true},
    {"wakers", 0, OPTION_FLAG, FIELD(wakers),
     .help = "add who ended each wait, or who held the mutex; --off-cpu unless --wall is given"},
    {"count", 'n', OPTION_INTEGER, FIELD(count), "COUNT",
     "with --wall or --off-cpu: end after COUNT samples of each thread", .min = 1},
    {"interval", 0, OPTION_NUMBER, FIELD(interval), "SECONDS",
     "with --wall or --off-cpu: the time between samples, in place of -F", .min = 0.0001, .max = 86400},
    {0},
};

static const struct option_group wall_group = {"Waiting", wall_specs, sizeof(struct wall_options), NULL};

/* One of the two is set. */
struct wall_profile {
    struct run *run;
    struct poller *poller;
    struct switches *switches;
};

static enum engine_claim claim(const struct options *options)
{
    return options_first_given(options, wall_specs) ? CLAIM_OPTIONS : CLAIM_NONE;
}

static bool allows(const struct run *run, const char *engine)
{
    return !run->engine_asked || strcmp(run->engine_asked, engine) == 0;
}

static bool check_options(const struct run *run, struct error *error)
{
    const struct wall_options *asked = options_values(run->options, &wall_group);
    if (!asked->wall && !asked->off_cpu && !asked->wakers)
        return error_usage(error, "-n and --interval go with --wall or --off-cpu; a CPU profile takes -d and -F");
    if (asked->interval > 0 && run->sampling->frequency)
        return error_usage(error, "--interval and -F both set the rate; give one of them");
    if (!allows(run, "perf") && !allows(run, "ptrace"))
        return error_usage(error, "--wall and --off-cpu work with --engine auto, perf or ptrace");
    return stop_sampler_check_options(run, error);
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    ((struct wall_profile *)state)->run = run;
    return check_options(run, error) ? START_DONE : START_FAILED;
}

static bool only_waits(const struct wall_options *asked)
{
    return asked->off_cpu || !asked->wall;
}

static const char *event_name(const struct wall_options *asked)
{
    return only_waits(asked) ? "off-cpu" : "wall-clock";
}

static struct poller_options plan_polling(const struct run *run)
{
    const struct wall_options *asked = options_values(run->options, &wall_group);
    uint64_t frequency = run->sampling->frequency ? run->sampling->frequency : WALL_DEFAULT_FREQUENCY;
    uint64_t period = asked->interval > 0 ? (uint64_t)(asked->interval * 1e9 + 0.5) : NS_PER_SECOND / frequency;
    enum running_source source = only_waits(asked) && !asked->wakers ? RUNNING_LEFT_OUT : RUNNING_BY_PERF;
    return (struct poller_options){event_name(asked), period, asked->count, source, asked->wakers, only_waits(asked)};
}

static enum start_result start_polling(struct wall_profile *profile, struct error *error)
{
    struct run *run = profile->run;
    struct poller_options plan = plan_polling(run);
    if (plan.source == RUNNING_LEFT_OUT)
        return poller_create(run, &plan, &profile->poller, error);
    struct error refusal = {0};
    if (allows(run, "perf")) {
        enum start_result result = poller_create(run, &plan, &profile->poller, error);
        if (result != START_REFUSED || run->engine_asked)
            return result;
        refusal = *error;
    }
    plan.source = RUNNING_BY_PTRACE;
    enum start_result result =
        registers_check_support(error) ? poller_create(run, &plan, &profile->poller, error) : START_REFUSED;
    if (run->engine_asked)
        return result;
    if (result == START_DONE) {
        diagnostics_note(run->diagnostics, "sampling running threads by ptrace: %s", refusal.message);
    } else if (strcmp(refusal.message, error->message) != 0) {
        struct error second = *error;
        (void)error_set(error, "%s; %s; --off-cpu%s needs neither", refusal.message, second.message,
                        plan.finds_holders ? " without --wakers" : "");
    }
    return result;
}

static enum start_result start_off_cpu(struct wall_profile *profile, struct error *error)
{
    struct run *run = profile->run;
    const struct wall_options *asked = options_values(run->options, &wall_group);
    /* A rate or a count asks for samples. */
    if (!allows(run, "perf") || asked->count || asked->interval > 0 || run->sampling->frequency)
        return start_polling(profile, error);
    struct error refusal = {0};
    enum start_result result = switches_create(run, event_name(asked), asked->wakers, &profile->switches, &refusal);
    if (result != START_REFUSED) {
        *error = refusal;
        return result;
    }
    result = start_polling(profile, error);
    if (result == START_DONE)
        diagnostics_note(run->diagnostics, "sampling waits at %d Hz, without exact times%s: %s", WALL_DEFAULT_FREQUENCY,
                         asked->wakers ? ", and with the holders of mutexes in place of wakers" : "", refusal.message);
    return result;
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    const struct wall_options *asked = options_values(run->options, &wall_group);
    return only_waits(asked) ? start_off_cpu(state, error) : start_polling(state, error);
}

static void drain(void *state)
{
    struct wall_profile *profile = state;
    if (profile->poller)
        poller_drain(profile->poller);
    else
        switches_drain(profile->switches);
}

static void set_paused(void *state, bool paused)
{
    struct wall_profile *profile = state;
    if (profile->poller)
        poller_set_paused(profile->poller, paused);
    else
        switches_set_paused(profile->switches, paused);
}

static void reap(void *state)
{
    struct wall_profile *profile = state;
    if (profile->poller)
        poller_reap(profile->poller);
    launch_reap(profile->run->target);
}

/* A tick is never lost: a perf_event sample that is only leaves an older stack in its place. */
static void read_totals(void *state, struct run_totals *totals)
{
    struct wall_profile *profile = state;
    if (profile->switches)
        switches_read_totals(profile->switches, totals);
}

static bool stop(void *state, struct error *error)
{
    (void)error;
    struct wall_profile *profile = state;
    if (profile->poller)
        poller_stop(profile->poller);
    else
        switches_stop(profile->switches);
    return true;
}

static void destroy(void *state)
{
    struct wall_profile *profile = state;
    poller_destroy(profile->poller);
    switches_destroy(profile->switches);
}

const struct engine engine_wall = {
    .name = "wall",
    .rank = 25,
    .options = &wall_group,
    .state_size = sizeof(struct wall_profile),
    .claim = claim,
    .prepare = prepare,
    .attach = attach,
    .drain = drain,
    .set_paused = set_paused,
    .reap = reap,
    .read_totals = read_totals,
    .stop = stop,
    .destroy = destroy,
};

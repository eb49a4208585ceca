#include "collect/run/pair/pair.h"

#include <inttypes.h>
#include <wordexp.h>

#include "collect/engines/table/engine_list.h"
#include "collect/run/driver.h"
#include "collect/run/pair/paired_stream.h"
#include "collect/run/pair/schedule.h"
#include "collect/target/launch.h"

#define DEFAULT_SECONDS 60
#define LONGEST_NAME 80

struct pair_settings {
    const char *against;
    uint64_t rounds;
    bool in_turn;
};

struct pair {
    const struct diagnostics *diagnostics;
    enum pairing pairing;
    bool compares_elapsed;
    unsigned shared_cpus;
    const char *engine;
    struct schedule schedule;
    struct round_runner runner;
    struct paired_stream stream;
    int status; /* of the run that failed */
};

#define FIELD(name) offsetof(struct pair_settings, name)
static const struct option_spec specs[] = {
    {"against", 0, OPTION_TEXT, FIELD(against), "COMMAND", "compare with COMMAND, running both at once in rounds",
     .common = true},
    {"rounds", 0, OPTION_INTEGER, FIELD(rounds), "N", "that many rounds, not as many as it takes within 60 s (or -d)",
     .min = 1, .max = 10000},
    {"in-turn", 0, OPTION_FLAG, FIELD(in_turn), .help = "run them one after the other, if they share a port or a file"},
    {0},
};

const struct option_group pair_options = {"Comparing two versions", specs, sizeof(struct pair_settings), NULL};

bool pair_is_asked(const struct options *options)
{
    return options_first_given(options, specs) != NULL;
}

static bool check_options(const struct options *options, struct error *error)
{
    /* Both sides must be whole runs of programs that collect starts. */
    static const char *const unfit[] = {"pid",  "all-cpus", "cgroup",      "delay", "toggle-signal",
                                        "last", "rotate",   "dump-signal", "stat"};
    if (!options_given(options, "against"))
        return error_usage(error, "--%s needs --against COMMAND", options_first_given(options, specs));
    for (size_t i = 0; i < COUNT_OF(unfit); i++)
        if (options_given(options, unfit[i]))
            return error_usage(error, "--%s cannot be used with --against, which records whole runs of two programs",
                               unfit[i]);
    if (options_given(options, "rounds") && options_given(options, "duration"))
        return error_usage(error, "--rounds and -d both say how long to compare; give one");
    return options_operands(options, NULL)[0] ||
           error_usage(error, "name the new program too: collect --against './old ARGS' -- ./new ARGS");
}

/* With no shell around it, whose time only this side would have. */
static bool split_command(const char *text, wordexp_t *words, struct error *error)
{
    int result = wordexp(text, words, WRDE_NOCMD | WRDE_UNDEF);
    if (result == WRDE_NOSPACE)
        memory_exhausted();
    if (result == WRDE_BADVAL)
        return error_usage(error, "--against: '%s' uses a variable that is not set, or not exported", text);
    if (result == WRDE_SYNTAX)
        return error_usage(error, "--against: '%s' has a quote or a bracket that is not closed", text);
    if (result != 0)
        return error_usage(error,
                           "--against takes a program and its arguments, and '%s' needs a shell; run both sides in "
                           "one: --against \"sh -c '...'\" -- sh -c '...'",
                           text);
    if (words->we_wordc)
        return true;
    wordfree(words);
    return error_usage(error, "--against was given no command");
}

static bool plan(struct pair *pair, const struct options *options, struct error *error)
{
    const struct pair_settings *settings = options_values(options, &pair_options);
    const struct driver_settings *driver = options_values(options, &driver_options);
    struct engine_list engines;
    if (!check_options(options, error) || !worker_check_input(error) ||
        !engine_list_candidates(options, NULL, &engines, error))
        return false;
    /* On a shared CPU each side waits for the other, so a change of elapsed time would show at half its size. */
    pair->compares_elapsed = strcmp(engines.items[0]->name, "wall") == 0;
    pair->pairing = settings->in_turn || pair->compares_elapsed ? PAIRING_IN_TURN : PAIRING_TOGETHER;
    pair->schedule.rounds_asked = settings->rounds;
    pair->schedule.time_ns = clock_of_seconds(driver->duration > 0 ? driver->duration : DEFAULT_SECONDS);
    return true;
}

/* Whether both programs still run well alone. If they do not, it was not their company that made one fail. */
static bool works_in_turn(struct round_runner *runner)
{
    struct error ignored;
    return round_run(runner, (struct round_plan){.first = runner->failed}, &ignored) && !runner->has_failed;
}

/* With its arguments, since both sides may be one interpreter. */
static void name_side(struct buffer *text, const struct round_runner *runner, enum side side)
{
    buffer_add(text, side == SIDE_BEFORE ? SPAN("the baseline,") : SPAN("the program,"));
    char **word = runner->commands[side];
    do
        buffer_format(text, " %s", *word++);
    while (*word && text->size + strlen(*word) < LONGEST_NAME && !strchr(*word, '\n'));
    buffer_add(text, *word ? SPAN(" ..., ") : SPAN(", "));
}

static bool explain_failure(struct pair *pair, struct round_plan plan, struct error *error)
{
    struct round_runner *runner = &pair->runner;
    const struct worker *worker = &runner->workers[runner->failed];
    CLEANUP(buffer_deinit) struct buffer text = {0};
    pair->status = worker->report.status;
    worker_show_errors(worker);
    name_side(&text, runner, runner->failed);
    if (!worker->report.engine || pair->status == EXIT_COLLECT_FAILED)
        buffer_add(&text, SPAN("could not be recorded"));
    else
        buffer_format(&text, "failed with status %d", pair->status);
    if (!plan.demands)
        buffer_format(&text, " in round %" PRIu64, pair->schedule.rounds + 1);
    if (!plan.shared_cpus || !works_in_turn(runner))
        return error_set(error, "%s, so nothing was compared", buffer_text(&text));
    return error_set(error,
                     "%s. It runs well alone, and fails only together with the other; if they share a port or a file, "
                     "use --in-turn",
                     buffer_text(&text));
}

/* Engines differ in what they cost the program, and in what they see. */
static bool check_engines(struct pair *pair, struct error *error)
{
    for (enum side side = 0; side < SIDES; side++) {
        const char *engine = pair->runner.workers[side].report.engine;
        pair->engine = pair->engine ?: engine;
        if (engine != pair->engine) {
            worker_show_errors(&pair->runner.workers[side]);
            return error_set(error,
                             "one run was sampled by %s and another by %s, which cannot be compared; use --engine %s",
                             pair->engine, engine, engine);
        }
    }
    return true;
}

/* A round that a signal has cut short is no failure, and is not kept. */
static bool run_round(struct pair *pair, struct round_plan plan, struct error *error)
{
    struct round_runner *runner = &pair->runner;
    if (!round_run(runner, plan, error))
        return false;
    round_runner_poll(runner);
    if (runner->signal_count)
        return true;
    return runner->has_failed ? explain_failure(pair, plan, error) : check_engines(pair, error);
}

static bool run_trial(struct pair *pair, struct error *error)
{
    struct cpu_demand demands[SIDES] = {0};
    uint64_t start = loop_now();
    if (!run_round(pair, (struct round_plan){.demands = demands}, error) || !worker_check_input(error))
        return false;
    struct schedule *schedule = &pair->schedule;
    uint64_t took = loop_now() - start, least = took * (SCHEDULE_FEWEST_ROUNDS + 1);
    if (!schedule->rounds_asked && least > schedule->time_ns && !pair->runner.signal_count)
        diagnostics_note(pair->diagnostics, "a comparison needs %d rounds, so this one will take about %.0f s",
                         SCHEDULE_FEWEST_ROUNDS, (double)least / NS_PER_SECOND);
    schedule->time_ns = counter_growth(took, schedule->time_ns);
    unsigned before = cpu_demand_count(&demands[SIDE_BEFORE]), after = cpu_demand_count(&demands[SIDE_AFTER]);
    if (pair->pairing == PAIRING_TOGETHER)
        pair->shared_cpus = before > after ? before : after;
    return true;
}

static bool run_rounds(struct pair *pair, struct error *error)
{
    struct round_runner *runner = &pair->runner;
    struct schedule *schedule = &pair->schedule;
    while (!runner->signal_count && schedule_wants_more(schedule)) {
        char progress[32];
        snprintf(progress, sizeof progress, "round %" PRIu64, schedule->rounds + 1);
        diagnostics_progress(pair->diagnostics, progress);
        uint64_t start = loop_now(), costs[SIDES];
        bool done = run_round(pair, (struct round_plan){schedule->rounds % SIDES, pair->shared_cpus, NULL}, error);
        diagnostics_progress(pair->diagnostics, "");
        if (!done || runner->signal_count)
            return done;
        if (!paired_stream_add_round(&pair->stream, pair->pairing, error))
            return false;
        for (enum side side = 0; side < SIDES; side++)
            costs[side] =
                pair->compares_elapsed ? runner->workers[side].elapsed_ns : runner->workers[side].report.cpu_ns;
        schedule_add_round(schedule, costs, loop_now() - start);
        round_runner_poll(runner);
    }
    return true;
}

static void say_what_ran(const struct pair *pair)
{
    CLEANUP(buffer_deinit) struct buffer manner = {0};
    uint64_t rounds = pair->schedule.rounds;
    if (pair->shared_cpus)
        buffer_format(&manner, "together on %u CPU%s", pair->shared_cpus, pair->shared_cpus == 1 ? "" : "s");
    else
        buffer_add(&manner, SPAN("in turn"));
    diagnostics_note(pair->diagnostics, "%s%" PRIu64 " round%s %s, in %.1f s",
                     pair->runner.signal_count ? "interrupted after " : "", rounds, rounds == 1 ? "" : "s",
                     buffer_text(&manner), (double)pair->schedule.spent_ns / NS_PER_SECOND);
}

static bool record(struct pair *pair, struct error *error)
{
    if (run_trial(pair, error) && run_rounds(pair, error) &&
        (pair->schedule.rounds || error_set(error, "interrupted before the first round had ended"))) {
        say_what_ran(pair);
        return paired_stream_finish(&pair->stream, NULL, error);
    }
    /* A pipeline's status is that of its last tool, and a file would keep an older comparison. So the failure is
     * written down, unless it lay in the command line. */
    struct error ignored;
    bool is_misuse = !pair->engine && pair->status == EXIT_USAGE && !pair->runner.workers[SIDE_BEFORE].report.engine;
    if (!is_misuse)
        paired_stream_finish(&pair->stream, error->message, &ignored);
    return false;
}

int pair_run(const struct options *options, const struct diagnostics *diagnostics)
{
    const struct pair_settings *settings = options_values(options, &pair_options);
    struct pair pair = {.diagnostics = diagnostics};
    struct error error;
    wordexp_t baseline;
    if (!plan(&pair, options, &error) || !split_command(settings->against, &baseline, &error))
        return diagnostics_fail(diagnostics, &error);
    round_runner_init(&pair.runner, baseline.we_wordv, options_operands(options, NULL), options, diagnostics);
    int status = EXIT_DONE;
    if (!paired_stream_init(&pair.stream, &pair.runner, options_values(options, &stream_options), &error) ||
        !record(&pair, &error))
        status = diagnostics_fail(diagnostics, &error) == EXIT_USAGE ? EXIT_USAGE : pair.status ?: EXIT_COLLECT_FAILED;
    if (pair.runner.signal_count)
        status = 128 + pair.runner.signal;
    paired_stream_deinit(&pair.stream);
    round_runner_deinit(&pair.runner);
    wordfree(&baseline);
    return status;
}

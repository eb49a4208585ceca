#include "collect/run/driver.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/engines/table/engine_list.h"
#include "collect/run/pause_socket.h"
#include "collect/system/signal_option.h"
#include "collect/target/launch.h"
#include "collect/target/synthesize.h"

/* Short, so that fold opens a binary while it still exists. */
#define ROUND_NS (20 * NS_PER_MS)
#define LONGEST_ROUND_NS (500 * NS_PER_MS)
/* Signals often come in pairs, one for us and one for our group. The second must not cost the end of the stream. */
#define SIGNAL_GRACE_NS NS_PER_SECOND

struct driver {
    struct run run;
    const struct driver_settings *settings;
    const struct stream_settings *output;
    struct target target;
    struct pause_socket *pause_socket;
    const struct engine *engine;
    void *state;
    bool is_sampling;
    bool lets_program_run; /* though the recording ends first */
    bool sent_termination, gives_up_writing, reported_output_failure;
    uint64_t finish_time;
    int failure; /* the exit status for the first error, or 0 */
};

static const char *const engine_names[] = {"auto", "perf", "ptrace", "timer", NULL};

#define FIELD(name) offsetof(struct driver_settings, name)
static const struct option_spec specs[] = {
    {"duration", 'd', OPTION_NUMBER, FIELD(duration), "SECONDS",
     "stop after SECONDS, and end a program that collect started", .common = true, .min = 0.001, .max = 1e9},
    {"delay", 0, OPTION_NUMBER, FIELD(delay), "SECONDS", "start sampling after SECONDS", .max = 1e9},
    {"paused", 0, OPTION_FLAG, FIELD(paused), .help = "wait for --toggle-signal or flamepipe_start()"},
    {"toggle-signal", 0, OPTION_CUSTOM, FIELD(toggle_signal), "SIG", "pause or resume when collect gets SIG",
     .parse = signal_option_parse},
    {"engine", 0, OPTION_CHOICE, FIELD(engine), "NAME", "auto (default), perf, ptrace or timer",
     .choices = engine_names},
    {"runtimes", 0, OPTION_CHOICE, FIELD(runtimes), .help = "off leaves Python and other runtimes alone: native stacks",
     .choices = (const char *const[]){"auto", "off", NULL}},
    {0},
};

const struct option_group driver_options = {"When and how", specs, sizeof(struct driver_settings), NULL};

static void report(struct driver *driver, const struct error *error)
{
    diagnostics_fail(driver->run.diagnostics, error);
    if (!driver->failure)
        driver->failure = error->status == EXIT_USAGE ? EXIT_USAGE : EXIT_COLLECT_FAILED;
}

static bool program_is_running(const struct driver *driver)
{
    return driver->target.child > 0 && !driver->target.child_ended;
}

static void set_paused(void *context, bool paused)
{
    struct driver *driver = context;
    if (driver->run.paused == paused)
        return;
    driver->run.paused = paused;
    driver->engine->set_paused(driver->state, paused);
    if (driver->run.stream)
        stream_set_paused(driver->run.stream, paused);
}

static void drain(struct driver *driver)
{
    if (driver->engine->drain)
        driver->engine->drain(driver->state);
    if (!driver->run.stream)
        return;
    runtimes_drain(driver->run.runtimes);
    struct run_totals totals = {0};
    if (driver->engine->read_totals)
        driver->engine->read_totals(driver->state, &totals);
    stream_note_totals(driver->run.stream, totals);
    stream_end_round(driver->run.stream);
}

static bool check_output(struct driver *driver)
{
    struct error error;
    if (!driver->run.stream || stream_check(driver->run.stream, &error))
        return true;
    if (!driver->reported_output_failure) {
        if (program_is_running(driver))
            error_prepend(&error, "%s runs on unrecorded", driver->target.command[0]);
        report(driver, &error);
    }
    driver->reported_output_failure = true;
    return false;
}

static void stop_and_let_run(struct driver *driver)
{
    driver->lets_program_run = true;
    loop_request_stop(driver->run.loop);
}

/* At a low rate, waking is most of collect's cost. So a running process gets rounds of as many samples as at the
 * default rate. A program that we start does not: it may be brief, and leave files that we must remove. Nor
 * does --last, which keeps whole rounds. */
static uint64_t round_length(const struct driver *driver)
{
    uint64_t frequency = driver->run.sampling->frequency;
    if (!frequency || frequency >= SAMPLING_DEFAULT_FREQUENCY || driver->target.command ||
        driver->output->last_seconds > 0 || !driver->engine->allows_long_rounds ||
        runtimes_need_short_rounds(driver->run.runtimes))
        return ROUND_NS;
    uint64_t length = ROUND_NS * SAMPLING_DEFAULT_FREQUENCY / frequency;
    return length < LONGEST_ROUND_NS ? length : LONGEST_ROUND_NS;
}

static void on_round(void *context)
{
    struct driver *driver = context;
    loop_add_timer(driver->run.loop, loop_now() + round_length(driver), 0, on_round, driver);
    loop_request_drain(driver->run.loop);
    if (!check_output(driver))
        stop_and_let_run(driver);
    else if (target_has_ended(&driver->target))
        loop_request_stop(driver->run.loop);
}

static void on_child(void *context)
{
    struct driver *driver = context;
    if (driver->is_sampling && driver->engine->reap)
        driver->engine->reap(driver->state);
    else
        launch_reap(&driver->target);
}

/* A program that we started decides for itself what the signal means, and the recording lasts as long as it does. */
static void on_termination(void *context)
{
    struct driver *driver = context;
    struct loop *loop = driver->run.loop;
    int number = loop_signal_number(loop);
    if (program_is_running(driver)) {
        bool has_it_too =
            loop_signal_is_from_kernel(loop) && number != SIGHUP && getpgid(driver->target.child) == getpgrp();
        if (!has_it_too)
            kill(driver->target.child, number);
    } else if (driver->is_sampling) {
        loop_request_stop(loop);
    } else if (loop_now() - driver->finish_time > SIGNAL_GRACE_NS) {
        driver->gives_up_writing = true;
    }
}

static void on_toggle(void *context)
{
    struct driver *driver = context;
    if (!driver->is_sampling)
        return;
    set_paused(driver, !driver->run.paused);
    diagnostics_note(driver->run.diagnostics, driver->run.paused ? "paused" : "sampling");
}

static void on_delay(void *context)
{
    set_paused(context, false);
}

static void on_duration(void *context)
{
    loop_request_stop(context);
}

static void on_cut(void *context)
{
    struct driver *driver = context;
    if (!driver->is_sampling)
        return;
    /* A stream holds one recording. */
    if (stream_uses_standard_output(driver->run.stream)) {
        stop_and_let_run(driver);
        return;
    }
    drain(driver);
    stream_cut(driver->run.stream);
}

static int dump_signal(const struct driver *driver)
{
    const struct stream_settings *output = driver->output;
    return output->last_seconds > 0 || output->rotate_seconds > 0 ? output->dump_signal : 0;
}

static void watch_signals(struct driver *driver)
{
    struct loop *loop = driver->run.loop;
    int toggle = driver->settings->toggle_signal, dump = dump_signal(driver);
    loop_on_signal(loop, SIGCHLD, on_child, driver);
    loop_on_termination(loop, on_termination, driver);
    if (toggle)
        loop_on_signal(loop, toggle, on_toggle, driver);
    if (dump)
        loop_on_signal(loop, dump, on_cut, driver);
}

static void add_timers(struct driver *driver)
{
    const struct driver_settings *settings = driver->settings;
    struct loop *loop = driver->run.loop;
    uint64_t now = loop_now(), start = now + clock_of_seconds(settings->delay);
    uint64_t rotation = clock_of_seconds(driver->output->rotate_seconds);
    loop_add_timer(loop, now, 0, on_round, driver);
    if (settings->delay > 0)
        loop_add_timer(loop, start, 0, on_delay, driver);
    if (settings->duration > 0)
        loop_add_timer(loop, start + clock_of_seconds(settings->duration), 0, on_duration, loop);
    /* Half a round late, so that a duration which it divides does not end with an empty file. */
    if (rotation)
        loop_add_timer(loop, start + rotation + ROUND_NS / 2, rotation, on_cut, driver);
}

static void release_engine(struct driver *driver)
{
    if (driver->engine && driver->engine->destroy)
        driver->engine->destroy(driver->state);
    free(driver->state);
    runtimes_destroy(driver->run.runtimes);
    driver->run.runtimes = NULL;
    pause_socket_destroy(driver->pause_socket);
    driver->engine = NULL;
    driver->state = NULL;
    driver->pause_socket = NULL;
    loop_clear(driver->run.loop);
}

static enum start_result try_engine(struct driver *driver, const struct engine *engine, struct error *error)
{
    struct target *target = &driver->target;
    driver->engine = engine;
    driver->state = memory_alloc(1, engine->state_size ?: 1);
    watch_signals(driver);
    enum start_result result = engine->prepare ? engine->prepare(driver->state, &driver->run, error) : START_DONE;
    if (result != START_DONE)
        return result;
    struct run *run = &driver->run;
    if (run->stream && driver->settings->runtimes != RUNTIMES_OFF)
        run->runtimes =
            runtimes_create(&(struct runtime_run){run->diagnostics, target, run->stream, engine->name, false});
    if (target->command) {
        driver->pause_socket = pause_socket_create(target, driver->run.loop, set_paused, driver);
        if (!launch_hold(target, error))
            return START_FAILED;
    }
    return engine->attach(driver->state, &driver->run, error);
}

static bool start_engine(struct driver *driver, const struct engine_list *candidates, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer refusals = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const struct engine *engine = candidates->items[i];
        enum start_result result = try_engine(driver, engine, error);
        if (result == START_DONE && refusals.size)
            diagnostics_note(driver->run.diagnostics, "sampling %s: %s", engine->manner, buffer_text(&refusals));
        if (result != START_REFUSED)
            return result == START_DONE;
        buffer_format(&refusals, "%s%s", refusals.size ? "; " : "", error->message);
        release_engine(driver);
        launch_discard(&driver->target);
        if (driver->run.stream)
            stream_reset(driver->run.stream);
    }
    return error_set(error, "cannot profile: %s", buffer_text(&refusals));
}

static void begin_stream(struct driver *driver)
{
    const struct target *target = &driver->target;
    struct stream *stream = driver->run.stream;
    if (!stream)
        return;
    CLEANUP(buffer_deinit) struct buffer command = {0};
    target_describe(target, &command);
    if (driver->run.paused)
        stream_set_paused(stream, true);
    stream_begin(stream, &(struct run_description){driver->engine->name, buffer_span(&command), target});
    for (size_t i = 0; target->scope == SCOPE_PROCESSES && i < target->pids.count; i++)
        synthesize_process(stream_buffer(stream), target->pids.items[i], 0);
}

static void on_exec(void *context)
{
    struct driver *driver = context;
    struct error error;
    loop_unwatch(driver->run.loop, driver->target.exec_report);
    if (!launch_check_exec(&driver->target, &error)) {
        report(driver, &error);
        driver->is_sampling = false;
        return;
    }
    begin_stream(driver);
}

static void sample(struct driver *driver)
{
    struct target *target = &driver->target;
    driver->is_sampling = true;
    add_timers(driver);
    if (target->children_left_out)
        diagnostics_note(driver->run.diagnostics, "-p leaves out %zu %s already running below; --children adds %s",
                         target->children_left_out, target->children_left_out == 1 ? "process" : "processes",
                         target->children_left_out == 1 ? "it" : "them");
    if (target->command) {
        loop_watch(driver->run.loop, target->exec_report, on_exec, driver);
        launch_release(target);
    } else {
        begin_stream(driver);
    }
    for (bool done = false; driver->is_sampling && (!done || target->exec_report >= 0);) {
        struct loop_requests requests = loop_turn(driver->run.loop);
        done |= requests.stop || target->child_ended;
        if (requests.drain)
            drain(driver);
    }
}

static void finish_stream(struct driver *driver)
{
    struct stream *stream = driver->run.stream;
    struct error error;
    if (stream)
        stream_keep_everything(stream);
    if (stream && !driver->target.child_ended)
        stream_set_paused(stream, true);
    if (driver->engine->stop && !driver->engine->stop(driver->state, &error))
        report(driver, &error);
    drain(driver);
    if (stream)
        stream_finish(stream);
}

/* The reader must see the end of the stream even if we stay, waiting for the program. */
static void let_go_of_standard_output(void)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, STDOUT_FILENO);
        close(null);
    }
}

static void do_nothing(void *context)
{
    (void)context;
}

static void wait_for_reader_and_program(struct driver *driver)
{
    struct loop *loop = driver->run.loop;
    struct stream *stream = driver->run.stream;
    driver->finish_time = loop_now();
    loop_clear(loop);
    watch_signals(driver);
    while (stream && !driver->gives_up_writing && !stream_wait(stream, ROUND_NS)) {
        loop_add_timer(loop, 0, 0, do_nothing, NULL);
        loop_turn(loop);
    }
    if (driver->gives_up_writing) {
        struct error error;
        error_fill(&error, EXIT_BAD_INPUT, 0, "interrupted before the reader had taken the whole recording");
        report(driver, &error);
    }
    check_output(driver);
    for (launch_reap(&driver->target); program_is_running(driver);)
        loop_turn(loop);
}

static void finish(struct driver *driver)
{
    if (driver->is_sampling)
        finish_stream(driver);
    else
        driver->lets_program_run = true;
    driver->is_sampling = false;
    pause_socket_destroy(driver->pause_socket);
    driver->pause_socket = NULL;
    if (driver->target.divert_output)
        let_go_of_standard_output();
    if (program_is_running(driver) && !driver->lets_program_run)
        driver->sent_termination = kill(driver->target.child, SIGTERM) == 0;
    wait_for_reader_and_program(driver);
}

static int program_status(const struct driver *driver)
{
    int status = driver->target.child_status;
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    if (number == SIGTERM && driver->sent_termination)
        return EXIT_DONE;
    if (number != SIGINT)
        diagnostics_note(driver->run.diagnostics, "%s was ended by signal %d (%s)", driver->target.command[0], number,
                         strsignal(number));
    return 128 + number;
}

static bool check_settings(const struct driver *driver, const struct engine *engine, struct error *error)
{
    const struct driver_settings *settings = driver->settings;
    const struct stream_settings *output = driver->output;
    if (settings->toggle_signal && settings->toggle_signal == dump_signal(driver))
        return error_usage(error, "--toggle-signal and --dump-signal (USR2 by default) must differ");
    if (options_given(driver->run.options, "dump-signal") && !dump_signal(driver))
        return error_usage(error, "--dump-signal needs --last or --rotate");
    if (settings->paused && !settings->toggle_signal && settings->delay == 0 && !driver->target.command)
        return error_usage(error, "nothing could end --paused here; add --toggle-signal SIG");
    if (engine->makes_report && (output->compress || output->embed || dump_signal(driver)))
        return error_usage(error, "-z, --embed, --last and --rotate are for recordings, and --%s makes none",
                           engine->name);
    return true;
}

static bool start(struct driver *driver, char **command, struct error *error)
{
    struct run *run = &driver->run;
    struct engine_list candidates;
    if (!target_init(&driver->target, command, run->options, error) ||
        !engine_list_candidates(run->options, run->engine_asked, &candidates, error) ||
        !check_settings(driver, candidates.items[0], error))
        return false;
    if (!candidates.items[0]->makes_report) {
        run->stream = stream_create(driver->output, run->diagnostics, error);
        if (!run->stream)
            return false;
    }
    driver->target.divert_output = run->stream ? stream_uses_standard_output(run->stream) : !run->output_path;
    return start_engine(driver, &candidates, error);
}

int driver_run(const struct driver_job *job, const struct options *options, const struct diagnostics *diagnostics)
{
    const struct driver_settings *settings = options_values(options, &driver_options);
    struct stream_settings *output = options_values(options, &stream_options);
    if (output->path && strcmp(output->path, "-") == 0)
        output->path = NULL;
    struct driver driver = {.settings = settings, .output = output};
    driver.run = (struct run){.options = options,
                              .diagnostics = diagnostics,
                              .sampling = options_values(options, &sampling_options),
                              .target = &driver.target,
                              .loop = loop_create(),
                              .output_path = output->path,
                              .engine_asked = settings->engine ? engine_names[settings->engine] : NULL,
                              .paused = settings->paused || settings->delay > 0};
    struct error error;
    int status = 0;
    if (start(&driver, job->command, &error)) {
        if (job->before_start)
            job->before_start(job->context, driver.target.child, driver.engine->name);
        sample(&driver);
        finish(&driver);
        status = program_status(&driver);
        if (driver.engine->exit_status && !driver.failure)
            status = driver.engine->exit_status(driver.state, status);
    } else {
        report(&driver, &error);
    }
    release_engine(&driver);
    target_deinit(&driver.target);
    stream_destroy(driver.run.stream);
    loop_destroy(driver.run.loop);
    return status ? status : driver.failure;
}

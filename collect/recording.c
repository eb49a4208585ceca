#include "collect/recording.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/control.h"
#include "collect/engine.h"
#include "collect/launch.h"
#include "collect/signal_option.h"
#include "collect/synthesize.h"

/* Short, so that fold opens a binary while it still exists. */
#define ROUND_NS (20 * NS_PER_MS)
/* Signals often come in pairs, one for us and one for our group. The second must not cost the end of the stream. */
#define SIGNAL_GRACE_NS NS_PER_SECOND
/* How often within the span of --last the totals are read, so that it can state its own. */
#define TOTALS_PER_WINDOW 20

struct recording_settings {
    int engine;
    double duration, delay;
    bool paused;
    int toggle_signal;
};

struct recording {
    struct run run;
    const struct recording_settings *settings;
    const struct recorder_settings *output;
    struct target target;
    struct control *control;
    const struct engine *engine;
    void *state;
    bool is_sampling;
    bool lets_program_run; /* though the recording ends first */
    bool sent_termination, gives_up_writing, reported_output_failure;
    uint64_t finish_time;
    int failure; /* the exit status for the first error, or 0 */
};

static const char *const engine_names[] = {"auto", "perf", "ptrace", "timer", NULL};

#define FIELD(name) offsetof(struct recording_settings, name)
static const struct option_spec specs[] = {
    {"duration", 'd', OPTION_NUMBER, FIELD(duration), "SECONDS",
     "stop after SECONDS, and end a program that collect started", .common = true, .min = 0.001, .max = 1e9},
    {"delay", 0, OPTION_NUMBER, FIELD(delay), "SECONDS", "start sampling after SECONDS", .max = 1e9},
    {"paused", 0, OPTION_FLAG, FIELD(paused), .help = "wait for --toggle-signal or flamepipe_start()"},
    {"toggle-signal", 0, OPTION_CUSTOM, FIELD(toggle_signal), "SIG", "pause or resume when collect gets SIG",
     .parse = signal_option_parse},
    {"engine", 0, OPTION_CHOICE, FIELD(engine), "NAME", "auto (default), perf, ptrace or timer",
     .choices = engine_names},
    {0},
};

const struct option_group recording_options = {"When and how", specs, sizeof(struct recording_settings), NULL};

static void report(struct recording *recording, const struct error *error)
{
    diagnostics_fail(recording->run.diagnostics, error);
    if (!recording->failure)
        recording->failure = error->status == EXIT_USAGE ? EXIT_USAGE : EXIT_COLLECT_FAILED;
}

static bool program_is_running(const struct recording *recording)
{
    return recording->target.child > 0 && !recording->target.child_ended;
}

static void set_paused(void *context, bool paused)
{
    struct recording *recording = context;
    if (recording->run.paused == paused)
        return;
    recording->run.paused = paused;
    recording->engine->set_paused(recording->state, paused);
}

static void drain(struct recording *recording)
{
    if (recording->engine->drain)
        recording->engine->drain(recording->state);
    if (recording->run.recorder)
        recorder_end_round(recording->run.recorder);
}

static void update_totals(void *context)
{
    struct recording *recording = context;
    struct run_totals totals = {0};
    if (recording->engine->read_totals)
        recording->engine->read_totals(recording->state, &totals);
    recorder_note_totals(recording->run.recorder, totals);
}

static bool check_output(struct recording *recording)
{
    struct error error;
    if (!recording->run.recorder || recorder_check(recording->run.recorder, &error))
        return true;
    if (!recording->reported_output_failure) {
        if (program_is_running(recording))
            error_prepend(&error, "%s runs on unrecorded", recording->target.command[0]);
        report(recording, &error);
    }
    recording->reported_output_failure = true;
    return false;
}

static void stop_and_let_run(struct recording *recording)
{
    recording->lets_program_run = true;
    loop_request_stop(recording->run.loop);
}

static void on_round(void *context)
{
    struct recording *recording = context;
    loop_request_drain(recording->run.loop);
    if (!check_output(recording))
        stop_and_let_run(recording);
    else if (target_has_ended(&recording->target))
        loop_request_stop(recording->run.loop);
}

static void on_child(void *context)
{
    struct recording *recording = context;
    if (recording->is_sampling && recording->engine->reap)
        recording->engine->reap(recording->state);
    else
        launch_reap(&recording->target);
}

/* A program that we started decides for itself what the signal means, and the recording lasts as long as it does. */
static void on_termination(void *context)
{
    struct recording *recording = context;
    struct loop *loop = recording->run.loop;
    int number = loop_signal_number(loop);
    if (program_is_running(recording)) {
        bool has_it_too =
            loop_signal_is_from_kernel(loop) && number != SIGHUP && getpgid(recording->target.child) == getpgrp();
        if (!has_it_too)
            kill(recording->target.child, number);
    } else if (recording->is_sampling) {
        loop_request_stop(loop);
    } else if (loop_now() - recording->finish_time > SIGNAL_GRACE_NS) {
        recording->gives_up_writing = true;
    }
}

static void on_toggle(void *context)
{
    struct recording *recording = context;
    if (!recording->is_sampling)
        return;
    set_paused(recording, !recording->run.paused);
    diagnostics_note(recording->run.diagnostics, recording->run.paused ? "paused" : "sampling");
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
    struct recording *recording = context;
    if (!recording->is_sampling)
        return;
    /* A stream holds one recording. */
    if (recorder_uses_standard_output(recording->run.recorder)) {
        stop_and_let_run(recording);
        return;
    }
    drain(recording);
    update_totals(recording);
    recorder_cut(recording->run.recorder);
}

static int dump_signal(const struct recording *recording)
{
    const struct recorder_settings *output = recording->output;
    return output->last_seconds > 0 || output->rotate_seconds > 0 ? output->dump_signal : 0;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void watch_signals(struct recording *recording)
{
    static const int terminations[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct loop *loop = recording->run.loop;
    int toggle = recording->settings->toggle_signal, dump = dump_signal(recording);
    loop_on_signal(loop, SIGCHLD, on_child, recording);
    for (size_t i = 0; i < COUNT_OF(terminations); i++) {
        int number = terminations[i];
        if (number != toggle && number != dump && !(number == SIGHUP && is_ignored(SIGHUP)))
            loop_on_signal(loop, number, on_termination, recording);
    }
    if (toggle)
        loop_on_signal(loop, toggle, on_toggle, recording);
    if (dump)
        loop_on_signal(loop, dump, on_cut, recording);
}

static void add_timers(struct recording *recording)
{
    const struct recording_settings *settings = recording->settings;
    struct loop *loop = recording->run.loop;
    uint64_t now = loop_now(), start = now + clock_of_seconds(settings->delay);
    uint64_t rotation = clock_of_seconds(recording->output->rotate_seconds);
    uint64_t totals_interval = clock_of_seconds(recording->output->last_seconds) / TOTALS_PER_WINDOW + ROUND_NS;
    loop_add_timer(loop, now, ROUND_NS, on_round, recording);
    if (settings->delay > 0)
        loop_add_timer(loop, start, 0, on_delay, recording);
    if (settings->duration > 0)
        loop_add_timer(loop, start + clock_of_seconds(settings->duration), 0, on_duration, loop);
    /* Half a round late, so that a duration which it divides does not end with an empty file. */
    if (rotation)
        loop_add_timer(loop, start + rotation + ROUND_NS / 2, rotation, on_cut, recording);
    if (recording->output->last_seconds > 0)
        loop_add_timer(loop, now, totals_interval, update_totals, recording);
}

static void release_engine(struct recording *recording)
{
    if (recording->engine && recording->engine->destroy)
        recording->engine->destroy(recording->state);
    free(recording->state);
    control_destroy(recording->control);
    recording->engine = NULL;
    recording->state = NULL;
    recording->control = NULL;
    loop_clear(recording->run.loop);
}

static enum start_result try_engine(struct recording *recording, const struct engine *engine, struct error *error)
{
    struct target *target = &recording->target;
    recording->engine = engine;
    recording->state = memory_alloc(1, engine->state_size ?: 1);
    watch_signals(recording);
    enum start_result result = engine->prepare ? engine->prepare(recording->state, &recording->run, error) : START_DONE;
    if (result != START_DONE)
        return result;
    if (target->command) {
        recording->control = control_create(target, recording->run.loop, set_paused, recording);
        if (!launch_hold(target, error))
            return START_FAILED;
    }
    return engine->attach(recording->state, &recording->run, error);
}

static bool start_engine(struct recording *recording, const struct engine_list *candidates, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer refusals = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const struct engine *engine = candidates->items[i];
        enum start_result result = try_engine(recording, engine, error);
        if (result == START_DONE && refusals.size)
            diagnostics_note(recording->run.diagnostics, "sampling %s: %s", engine->manner, buffer_text(&refusals));
        if (result != START_REFUSED)
            return result == START_DONE;
        buffer_format(&refusals, "%s%s", refusals.size ? "; " : "", error->message);
        release_engine(recording);
        launch_discard(&recording->target);
        if (recording->run.recorder)
            recorder_reset(recording->run.recorder);
    }
    return error_set(error, "cannot profile: %s", buffer_text(&refusals));
}

static void begin_stream(struct recording *recording)
{
    const struct target *target = &recording->target;
    struct recorder *recorder = recording->run.recorder;
    if (!recorder)
        return;
    CLEANUP(buffer_deinit) struct buffer command = {0};
    target_describe(target, &command);
    recorder_begin(recorder,
                   &(struct run_description){recording->engine->name, buffer_span(&command), target_uid(target)});
    for (size_t i = 0; target->scope == SCOPE_PROCESSES && i < target->pids.count; i++)
        synthesize_process(recorder_buffer(recorder), target->pids.items[i], 0);
}

static void on_exec(void *context)
{
    struct recording *recording = context;
    struct error error;
    loop_unwatch(recording->run.loop, recording->target.exec_report);
    if (!launch_check_exec(&recording->target, &error)) {
        report(recording, &error);
        recording->is_sampling = false;
        return;
    }
    begin_stream(recording);
}

static void sample(struct recording *recording)
{
    struct target *target = &recording->target;
    recording->is_sampling = true;
    add_timers(recording);
    if (target->command) {
        loop_watch(recording->run.loop, target->exec_report, on_exec, recording);
        launch_release(target);
    } else {
        begin_stream(recording);
    }
    for (bool done = false; recording->is_sampling && (!done || target->exec_report >= 0);) {
        struct loop_requests requests = loop_turn(recording->run.loop);
        done |= requests.stop || target->child_ended;
        if (requests.drain)
            drain(recording);
    }
}

static void finish_stream(struct recording *recording)
{
    struct recorder *recorder = recording->run.recorder;
    struct error error;
    if (recorder)
        recorder_keep_everything(recorder);
    if (recording->engine->stop && !recording->engine->stop(recording->state, &error))
        report(recording, &error);
    drain(recording);
    if (recorder) {
        update_totals(recording);
        recorder_finish(recorder);
    }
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

static void wait_for_reader_and_program(struct recording *recording)
{
    struct loop *loop = recording->run.loop;
    struct recorder *recorder = recording->run.recorder;
    recording->finish_time = loop_now();
    loop_clear(loop);
    watch_signals(recording);
    while (recorder && !recording->gives_up_writing && !recorder_wait(recorder, ROUND_NS)) {
        loop_add_timer(loop, 0, 0, do_nothing, NULL);
        loop_turn(loop);
    }
    if (recording->gives_up_writing) {
        struct error error;
        error_fill(&error, EXIT_BAD_INPUT, 0, "interrupted before the reader had taken the whole recording");
        report(recording, &error);
    }
    check_output(recording);
    for (launch_reap(&recording->target); program_is_running(recording);)
        loop_turn(loop);
}

static void wind_up(struct recording *recording)
{
    if (recording->is_sampling)
        finish_stream(recording);
    else
        recording->lets_program_run = true;
    recording->is_sampling = false;
    control_destroy(recording->control);
    recording->control = NULL;
    if (recording->target.divert_output)
        let_go_of_standard_output();
    if (program_is_running(recording) && !recording->lets_program_run)
        recording->sent_termination = kill(recording->target.child, SIGTERM) == 0;
    wait_for_reader_and_program(recording);
}

static int program_status(const struct recording *recording)
{
    int status = recording->target.child_status;
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    if (number == SIGTERM && recording->sent_termination)
        return EXIT_DONE;
    if (number != SIGINT)
        diagnostics_note(recording->run.diagnostics, "%s was ended by signal %d (%s)", recording->target.command[0],
                         number, strsignal(number));
    return 128 + number;
}

static bool check_settings(const struct recording *recording, const struct engine *engine, struct error *error)
{
    const struct recording_settings *settings = recording->settings;
    const struct recorder_settings *output = recording->output;
    if (settings->toggle_signal && settings->toggle_signal == dump_signal(recording))
        return error_usage(error, "--toggle-signal and --dump-signal (USR2 by default) must differ");
    if (options_given(recording->run.options, "dump-signal") && !dump_signal(recording))
        return error_usage(error, "--dump-signal needs --last or --rotate");
    if (settings->paused && !settings->toggle_signal && settings->delay == 0 && !recording->target.command)
        return error_usage(error, "nothing could end --paused here; add --toggle-signal SIG");
    if (engine->makes_report && (output->compress || dump_signal(recording)))
        return error_usage(error, "-z, --last and --rotate are for recordings, and --%s makes none", engine->name);
    return true;
}

static bool start(struct recording *recording, struct error *error)
{
    struct run *run = &recording->run;
    struct engine_list candidates;
    if (!target_init(&recording->target, run->options, error) ||
        !engine_list_candidates(run->options, run->engine_asked, &candidates, error) ||
        !check_settings(recording, candidates.items[0], error))
        return false;
    if (!candidates.items[0]->makes_report) {
        run->recorder = recorder_create(recording->output, run->diagnostics, error);
        if (!run->recorder)
            return false;
    }
    recording->target.divert_output = run->recorder ? recorder_uses_standard_output(run->recorder) : !run->output_path;
    return start_engine(recording, &candidates, error);
}

int recording_run(const struct options *options, const struct diagnostics *diagnostics)
{
    const struct recording_settings *settings = options_values(options, &recording_options);
    struct recorder_settings *output = options_values(options, &recorder_options);
    if (output->path && strcmp(output->path, "-") == 0)
        output->path = NULL;
    struct recording recording = {.settings = settings, .output = output};
    recording.run = (struct run){.options = options,
                                 .diagnostics = diagnostics,
                                 .sampling = options_values(options, &sampling_options),
                                 .target = &recording.target,
                                 .loop = loop_create(),
                                 .output_path = output->path,
                                 .engine_asked = settings->engine ? engine_names[settings->engine] : NULL,
                                 .paused = settings->paused || settings->delay > 0};
    struct error error;
    int status = 0;
    if (start(&recording, &error)) {
        sample(&recording);
        wind_up(&recording);
        status = program_status(&recording);
        if (recording.engine->exit_status && !recording.failure)
            status = recording.engine->exit_status(recording.state, status);
    } else {
        report(&recording, &error);
    }
    release_engine(&recording);
    target_deinit(&recording.target);
    recorder_destroy(recording.run.recorder);
    loop_destroy(recording.run.loop);
    return status ? status : recording.failure;
}

#include "fold/replay/replay.h"

#include <stdlib.h>

#include "fold/replay/endings.h"
#include "fold/replay/field_choice.h"
#include "fold/replay/process_history.h"
#include "fold/replay/sample_fields.h"
#include "fold/replay/sample_stack.h"
#include "fold/replay/scheduler.h"
#include "fold/replay/tally.h"
#include "fold/replay/wakers.h"
#include "fold/runtimes/table/runtimes.h"

/* With no samples, less CPU time than this is no profile. */
#define TELLING_GAP_NS 20000000

static const struct {
    const char *name;
    enum fact_count count;
} gaps[GAP_KINDS] = {
    [GAP_UNSAMPLED] = {UNSAMPLED_NAME, COUNT_UNSAMPLED_TIME},
    [GAP_KERNEL] = {KERNEL_NAME, COUNT_KERNEL_TIME},
    [GAP_LOST] = {LOST_NAME, COUNT_LOST_TIME},
};

struct replay {
    const struct replay_options *options;
    struct importer *importer;
    struct sink *sink;
    struct profile *profile; /* what is being filled: the sink's, or the current window */
    struct recording recording;
    struct symbolizer *symbolizer;
    struct processes processes;
    struct process_history history;
    struct scheduler scheduler;
    struct wakers wakers;
    struct field_choice fields;
    struct mapper mapper;
    struct sites sites;
    struct stack_builder builder;
    struct runtimes *runtimes;
    struct tally tally;
    struct site_list frames, top;
    struct endings endings;
    bool has_samples, has_shown_window;
    uint64_t start_time, first_time, last_time; /* of the first record, and of the first and last samples */
    uint64_t window, lost_before_window;
};

static struct site *root_site(struct replay *replay, struct thread *thread)
{
    if (thread->root)
        return thread->root;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    char unnamed[16];
    snprintf(unnamed, sizeof unnamed, ":%d", (int32_t)thread->tid);
    sink_name_root(
        replay->sink,
        &(struct sample_thread){thread->process->pid, thread->tid, span_of(thread->comm[0] ? thread->comm : unnamed)},
        &name);
    return thread->root = sites_of_text(&replay->sites, buffer_span(&name));
}

static void describe(const struct replay *replay, struct profile_facts *facts)
{
    const struct recorded_event *event = sample_fields_chosen_event(replay->sink, &replay->recording);
    const struct profile_facts *whole = &replay->sink->profile->facts;
    enum root_kind root = replay->sink->options->root;
    facts_set_event(facts, span_of(whole->event), span_of(replay->fields.weight_name ?: whole->unit));
    facts->period = event && !replay->fields.weight_name ? event->period : 0;
    facts_set_command(facts, span_of(replay->recording.command));
    facts->root = root == ROOT_UNSTATED ? ROOT_COMM : root;
    facts->has_header = true;
}

static struct profile *create_window(const struct replay *replay)
{
    struct profile *window = profile_create();
    window->facts.time_order = replay->sink->options->time_order;
    window->facts.has_timeline = replay->sink->profile->facts.has_timeline;
    return window;
}

static bool end_window(struct replay *replay, uint64_t duration, struct error *error)
{
    struct profile *window = replay->profile;
    tally_flush(&replay->tally, window, replay->options->advice);
    replay->profile = create_window(replay);
    describe(replay, &window->facts);
    uint64_t lost = recording_lost(&replay->recording);
    window->facts.window = replay->window + 1;
    window->facts.counts[COUNT_DURATION] = duration;
    window->facts.counts[COUNT_LOST] = lost > replay->lost_before_window ? lost - replay->lost_before_window : 0;
    replay->lost_before_window += window->facts.counts[COUNT_LOST];
    if (window->facts.counts[COUNT_SAMPLES] == 0 && profile_total_weight(window) == 0) {
        profile_destroy(window);
        return true;
    }
    replay->has_shown_window = true;
    return replay->options->on_window(replay->options->window_context, window, error);
}

static bool pass_time(struct replay *replay, uint64_t time, struct error *error)
{
    uint64_t length = replay->options->window_length, first = replay->first_time;
    if (!length || !replay->has_samples || time < first || (time - first) / length <= replay->window)
        return true;
    bool done = end_window(replay, length, error);
    replay->window = (time - first) / length;
    return done;
}

static void note_sample_time(struct replay *replay, const struct record *record)
{
    if (!replay->has_samples) {
        replay->has_samples = true;
        replay->first_time = record->time;
        /* A wait is written when it ends, so the first one to be written need not be the first to begin. */
        if (sample_fields_measure_waiting(record->sample.event) && replay->start_time)
            sink_set_origin(replay->sink, replay->start_time);
    }
    replay->last_time = record->time > replay->last_time ? record->time : replay->last_time;
}

/* Fills `frames`, the leaf first. */
static enum stack_ending unwind(struct replay *replay, const struct record *record, struct thread *thread)
{
    const struct sample_record *sample = &record->sample;
    struct site_list *frames = &replay->frames;
    frames->count = 0;
    const char *label = sample->event->labelled ? recording_label(&replay->recording, sample->address) : NULL;
    if (label)
        site_list_add(frames, sites_of_text(&replay->sites, span_of(label)));
    if (runtimes_add_code(replay->runtimes, record, &thread->process->space))
        thread->process->space.version = ++replay->processes.version;
    enum stack_ending ending = sample_stack_build(&replay->builder, sample, thread, frames);
    if (ending == ENDING_NO_WAY || ending == ENDING_NO_FILE)
        replay->endings.last_binaries[ending] = frames->items[frames->count - 1].site->binary;
    struct runtime_stack stack = {record, &thread->process->space, frames, ending};
    runtimes_splice(replay->runtimes, &stack);
    ending = stack.ending;
    if (ending > ENDING_UNKNOWN)
        site_list_add(frames, sites_of_text(&replay->sites, SPAN(TRUNCATED_NAME)));
    return ending;
}

static void take_waker(struct replay *replay, const struct record *record)
{
    struct thread *thread = processes_thread(&replay->processes, record->pid, record->tid);
    unwind(replay, record, thread);
    if (record->tid && replay->sink->options->root != ROOT_NONE)
        site_list_add(&replay->frames, root_site(replay, thread));
    site_list_add(&replay->frames, sites_of_text(&replay->sites, span_of(record->sample.event->name)));
    wakers_keep(&replay->wakers, (uint32_t)record->sample.weight, record->time, &replay->frames);
}

/* Returns the sample's frames, with a waker's or a field's on top if there are any. */
static const struct site_list *add_top(struct replay *replay, const struct record *record)
{
    struct site_list *top = &replay->top;
    top->count = 0;
    if (sample_fields_measure_waiting(record->sample.event))
        wakers_take(&replay->wakers, record->tid, record->time - record->sample.period, top);
    if (replay->fields.frame_name) {
        CLEANUP(buffer_deinit) struct buffer name = {0};
        field_choice_name_frame(&replay->fields, &record->sample, &name);
        site_list_add(top, sites_of_text(&replay->sites, buffer_span(&name)));
    }
    for (size_t i = 0; top->count && i < replay->frames.count; i++)
        ARRAY_PUSH(top, replay->frames.items[i]);
    return top->count ? top : &replay->frames;
}

static bool take_sample(struct replay *replay, const struct record *record, struct error *error)
{
    const struct recorded_event *event = sample_fields_event_of(replay->sink, &replay->recording, &record->sample);
    if (!event)
        return true;
    struct thread *thread = processes_thread(&replay->processes, record->pid, record->tid);
    thread->process->is_in_exec &= record->sample.in_kernel;
    note_sample_time(replay, record);
    if (replay->sink->selector.chosen == NO_METRIC)
        sample_fields_declare_events(replay->sink, &replay->recording);
    struct sample sample = sample_fields_of(replay->sink, record, event, thread);
    sample.state = sample_fields_state(&replay->recording, &record->sample);
    if (!sink_takes(replay->sink, &sample))
        return true;
    if (!field_choice_find(&replay->fields, &replay->recording, event, error))
        return false;
    if (replay->fields.weight_name)
        sample.value = field_choice_weight(&replay->fields, &record->sample);
    enum stack_ending ending = unwind(replay, record, thread);
    if (replay->sink->options->root != ROOT_NONE)
        site_list_add(&replay->frames, root_site(replay, thread));
    sample.stack = tally_stack(&replay->tally, add_top(replay, record));
    sink_add_to(replay->sink, replay->tally.stacks, &sample);

    uint64_t *counts = replay->profile->facts.counts;
    replay->endings.samples[ending] += sample.count;
    counts[COUNT_SAMPLES] += sample.count;
    counts[COUNT_SAMPLED_TIME] += record->sample.event->is_cpu_time ? sample.value : 0;
    counts[COUNT_WHOLE] += ending == ENDING_ROOT ? sample.count : 0;
    counts[COUNT_TRUNCATED] += ending > ENDING_UNKNOWN ? sample.count : 0;
    if (tally_is_large(&replay->tally))
        tally_flush(&replay->tally, replay->profile, replay->options->advice);
    return true;
}

static void take_gap(struct replay *replay, const struct record *record)
{
    if (replay->sink->selector.chosen == NO_METRIC)
        sample_fields_declare_events(replay->sink, &replay->recording);
    struct sample sample = sample_fields_of_gap(replay->sink, record);
    if (!sink_takes(replay->sink, &sample))
        return;
    CLEANUP(buffer_deinit) struct buffer root = {0};
    sink_name_root(replay->sink, &sample.thread, &root);
    replay->frames.count = 0;
    site_list_add(&replay->frames, sites_of_text(&replay->sites, span_of(gaps[record->gap.kind].name)));
    if (replay->sink->options->root != ROOT_NONE)
        site_list_add(&replay->frames, sites_of_text(&replay->sites, buffer_span(&root)));
    sample.stack = tally_stack(&replay->tally, &replay->frames);
    sink_add_to(replay->sink, replay->tally.stacks, &sample);
    uint64_t *counts = replay->profile->facts.counts;
    counts[gaps[record->gap.kind].count] += sample.value;
    counts[COUNT_UNSEEN_KERNEL] = counts[COUNT_KERNEL_TIME];
}

static void forget_samples(struct replay *replay)
{
    tally_clear(&replay->tally);
    profile_clear_weights(replay->profile); /* which may be a window */
    memset(replay->profile->facts.counts, 0, sizeof replay->profile->facts.counts);
    replay->endings = (struct endings){0};
}

static bool take_record(void *context, const struct record *record, struct error *error)
{
    struct replay *replay = context;
    if (replay->sink->profile->facts.has_timeline && !replay->options->window_length) {
        process_history_apply(&replay->history, record);
        scheduler_apply(&replay->scheduler, record, replay->start_time);
    }
    if (record->kind == KIND_SAMPLE && record->sample.event->wakers) {
        take_waker(replay, record);
        return true;
    }
    if (record->kind != KIND_SAMPLE)
        runtimes_take_record(replay->runtimes, record);
    if (record->kind == KIND_PROCESS || record->kind == KIND_RUNTIME_FACT || record->kind == KIND_SCHEDULE)
        return true;
    if (record->time != UINT64_MAX && !pass_time(replay, record->time, error))
        return false;
    if (!replay->start_time && record->kind != KIND_SAMPLE && !replay->has_samples && record->time != UINT64_MAX)
        replay->start_time = record->time;
    if (record->kind == KIND_SAMPLE)
        return take_sample(replay, record, error) && profile_check(replay->tally.stacks, error);
    if (record->kind == KIND_GAP)
        take_gap(replay, record);
    else if (record->kind == KIND_MAPPING)
        mapper_apply(&replay->mapper, record);
    else if (record->kind != KIND_SNAPSHOT)
        processes_apply(&replay->processes, record);
    else if (sink_begin_snapshot(replay->sink, record->snapshot))
        forget_samples(replay);
    return profile_check(replay->tally.stacks, error);
}

static void foresee_record(void *context, const struct record *record)
{
    mapper_foresee(&((struct replay *)context)->mapper, record);
}

static void take_file(void *context, const struct fact *fact)
{
    embedded_add(symbolizer_embedded(((struct replay *)context)->symbolizer), fact);
}

static uint64_t duration_of(const struct replay *replay)
{
    const struct selector *selector = &replay->sink->selector;
    const struct selection *asked = selector->selection;
    if (!asked->has_time_range)
        return replay->recording.duration ? replay->recording.duration : replay->last_time - replay->first_time;
    uint64_t span = replay->last_time > selector->origin ? replay->last_time - selector->origin : 0;
    return (asked->time_to < span ? asked->time_to : span) - (asked->time_from < span ? asked->time_from : span);
}

static bool finish(struct replay *replay, struct error *error)
{
    const struct recording *recording = &replay->recording;
    const struct diagnostics *diagnostics = replay->importer->diagnostics;
    const char *name = input_name(replay->importer->input);
    uint64_t length = replay->options->window_length;
    metric_id chosen;
    sample_fields_declare_events(replay->sink, recording);
    if (!sink_choose_metric(replay->sink, &chosen, error) ||
        (length && !end_window(replay, (replay->last_time - replay->first_time) % length, error)))
        return false;
    const struct recorded_event *event = sample_fields_chosen_event(replay->sink, recording);
    bool is_filtered = replay->sink->selector.left_any_out;
    process_history_finish(&replay->history, recording, replay->sink);
    scheduler_finish(&replay->scheduler);
    tally_flush(&replay->tally, replay->sink->profile, replay->options->advice);
    struct profile_facts *facts = &replay->sink->profile->facts;
    describe(replay, facts);
    facts->counts[COUNT_DURATION] = duration_of(replay);
    facts->counts[COUNT_LOST] = recording_lost(recording);
    if (!event || !event->is_cpu_time)
        facts->counts[COUNT_UNSEEN_KERNEL] = recording->unseen_kernel;
    facts->counts[COUNT_CPU] = recording->program_cpu;
    facts->counts[COUNT_ELAPSED] = recording->program_elapsed;
    facts_set_ended(facts, span_of(recording->ended));
    facts->complete =
        replay->has_shown_window || (recording->has_ended && event && event->may_be_empty && !is_filtered);
    facts->complete |= recording->is_run_of_pair;
    bool is_empty = facts->counts[COUNT_SAMPLES] == 0 && !facts->complete && !is_filtered &&
                    profile_total_weight(replay->sink->profile) < TELLING_GAP_NS;
    if (is_empty && recording->is_ours && recording->has_ended &&
        (strcmp(facts->event, "cpu-clock") == 0 || metric_event_matches(span_of(facts->event), SPAN("cycles"))))
        return error_set(error, "no samples: the program may have been too short, or idle; raise -F, or see its "
                                "waiting with `collect --wall`. If its children do the work, add --children to -p");
    endings_advise(&replay->endings, recording, event, replay->options->advice->truncated,
                   sizeof replay->options->advice->truncated);
    runtimes_finish(replay->runtimes);
    if (replay->fields.negative)
        diagnostics_note(diagnostics,
                         "%s: %s is negative in %ju samples, as after a call that failed; they weigh nothing", name,
                         replay->fields.weight_name, (uintmax_t)replay->fields.negative);
    if (recording->throttled)
        diagnostics_warn(diagnostics,
                         "%s: the kernel paused sampling %ju times to limit its cost, so some time is missing; record "
                         "at a lower frequency",
                         name, (uintmax_t)recording->throttled);
    return true;
}

bool replay_recording(struct importer *importer, const struct replay_options *options)
{
    struct replay replay = {
        .options = options, .importer = importer, .sink = importer->sink, .profile = importer->profile};
    if (replay.options->window_length)
        replay.profile = create_window(&replay);
    recording_init(&replay.recording);
    replay.recording.is_run_of_pair = options->is_run_of_pair;
    replay.symbolizer = options->symbolizer;
    replay.mapper = (struct mapper){&replay.recording, replay.options->symbols, replay.symbolizer, &replay.processes,
                                    .profile_time = input_modified(importer->input)};
    replay.scheduler =
        (struct scheduler){.sink = replay.sink, .processes = &replay.processes, .recording = &replay.recording};
    replay.fields = (struct field_choice){.weight_name = options->weight_field, .frame_name = options->frame_field};
    sites_init(&replay.sites, replay.symbolizer);
    replay.builder = (struct stack_builder){.sites = &replay.sites, .mapper = &replay.mapper};
    if (!options->is_native)
        replay.runtimes = runtimes_create(&(struct runtime_replay){&replay.recording, &replay.sites, options->symbols,
                                                                   importer->diagnostics, input_name(importer->input),
                                                                   options->advice});
    tally_init(&replay.tally, replay.symbolizer, profile_keeps_steps(replay.profile));

    struct record_handler handler = {take_record, foresee_record, &replay, take_file};
    bool done = recording_read(&replay.recording, importer->input, &handler, importer->diagnostics, importer->error) &&
                finish(&replay, importer->error);

    if (replay.profile != importer->profile)
        profile_destroy(replay.profile);
    free(replay.frames.items);
    free(replay.top.items);
    tally_deinit(&replay.tally);
    runtimes_destroy(replay.runtimes);
    stack_builder_deinit(&replay.builder);
    sites_deinit(&replay.sites);
    mapper_deinit(&replay.mapper);
    wakers_deinit(&replay.wakers);
    scheduler_deinit(&replay.scheduler);
    process_history_deinit(&replay.history);
    processes_deinit(&replay.processes);
    recording_deinit(&replay.recording);
    return done;
}

#include "fold/replay/replay.h"

#include <stdlib.h>

#include "fold/replay/endings.h"
#include "fold/replay/sample_stack.h"
#include "fold/replay/selection.h"
#include "fold/replay/tally.h"
#include "formats/core/names/name.h"

struct replay {
    const struct replay_options *options;
    struct profile *profile; /* what is being filled: the caller's, or the current window */
    struct recording recording;
    struct symbolizer *symbolizer;
    struct processes processes;
    struct mapper mapper;
    struct sites sites;
    struct stack_builder builder;
    struct selection selection;
    struct tally tally;
    struct site_list frames;
    struct endings endings;
    uint64_t window, lost_before_window, samples_in_windows;
};

static struct site *root_site(struct replay *replay, struct thread *thread)
{
    if (thread->root)
        return thread->root;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    enum root_kind root = replay->options->read->root;
    if (thread->comm[0])
        name_clean_command(&name, span_of(thread->comm));
    else
        buffer_format(&name, ":%d", (int32_t)thread->tid);
    if (root >= ROOT_PID)
        buffer_format(&name, "-%d", (int32_t)thread->process->pid);
    if (root == ROOT_TID)
        buffer_format(&name, "/%d", (int32_t)thread->tid);
    return thread->root = sites_of_text(&replay->sites, buffer_span(&name));
}

static void describe(const struct replay *replay, struct profile_facts *facts)
{
    const struct recorded_event *event = replay->selection.event;
    const struct read_options *read = replay->options->read;
    if (event) {
        facts_set_event(facts, span_of(event->name),
                        span_of(event->unit ? event->unit : facts_unit_of_event(span_of(event->name))));
        facts->period = event->period;
    }
    facts_set_command(facts, span_of(replay->recording.command));
    facts->root = read->root == ROOT_UNSTATED ? ROOT_COMM : read->root;
    facts->has_header = true;
}

static struct profile *create_window(const struct replay *replay)
{
    struct profile *window = profile_create();
    window->facts.time_order = replay->options->read->time_order;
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
    if (window->facts.counts[COUNT_SAMPLES] == 0) {
        profile_destroy(window);
        return true;
    }
    replay->samples_in_windows += window->facts.counts[COUNT_SAMPLES];
    return replay->options->on_window(replay->options->window_context, window, error);
}

static bool pass_time(struct replay *replay, uint64_t time, struct error *error)
{
    uint64_t length = replay->options->window_length, first = replay->selection.first_time;
    if (!length || !replay->selection.has_started || time < first || (time - first) / length <= replay->window)
        return true;
    bool done = end_window(replay, length, error);
    replay->window = (time - first) / length;
    return done;
}

static void take_sample(struct replay *replay, const struct record *record)
{
    const struct sample_record *sample = &record->sample;
    struct thread *thread = processes_thread(&replay->processes, record->pid, record->tid);
    thread->process->is_in_exec &= sample->in_kernel;
    if (!replay->selection.has_started)
        replay->sites.arch = replay->recording.arch[0] ? arch_named(span_of(replay->recording.arch)) : arch_of_host();
    if (!selection_takes(&replay->selection, record, thread))
        return;
    struct site_list *frames = &replay->frames;
    frames->count = 0;
    const char *label = sample->event->labelled ? recording_label(&replay->recording, sample->address) : NULL;
    if (label)
        site_list_add(frames, sites_of_text(&replay->sites, span_of(label)));
    enum stack_ending ending = sample_stack_build(&replay->builder, sample, thread->process, frames);
    if (ending == ENDING_NO_WAY || ending == ENDING_NO_FILE)
        replay->endings.last_binaries[ending] = frames->items[frames->count - 1].site->binary;
    if (ending > ENDING_UNKNOWN)
        site_list_add(frames, sites_of_text(&replay->sites, SPAN(TRUNCATED_NAME)));
    if (replay->options->read->root != ROOT_NONE)
        site_list_add(frames, root_site(replay, thread));
    uint64_t samples = sample->event->counted ? sample->weight : 1, *counts = replay->profile->facts.counts;
    tally_add(&replay->tally, frames, sample->period, samples);
    replay->endings.samples[ending] += samples;
    counts[COUNT_SAMPLES] += samples;
    counts[COUNT_WHOLE] += ending == ENDING_ROOT ? samples : 0;
    counts[COUNT_TRUNCATED] += ending > ENDING_UNKNOWN ? samples : 0;
    if (tally_is_large(&replay->tally))
        tally_flush(&replay->tally, replay->profile, replay->options->advice);
}

static void forget_samples(struct replay *replay)
{
    tally_clear(&replay->tally);
    profile_clear_weights(replay->profile);
    memset(replay->profile->facts.counts, 0, sizeof replay->profile->facts.counts);
    replay->endings = (struct endings){0};
}

static bool take_record(void *context, const struct record *record, struct error *error)
{
    struct replay *replay = context;
    if (record->time != UINT64_MAX && !pass_time(replay, record->time, error))
        return false;
    if (record->kind == KIND_SAMPLE)
        take_sample(replay, record);
    else if (record->kind == KIND_MAPPING)
        mapper_apply(&replay->mapper, record);
    else if (record->kind != KIND_SNAPSHOT)
        processes_apply(&replay->processes, record);
    else if (selection_begin_snapshot(&replay->selection, record->snapshot))
        forget_samples(replay);
    return profile_check(replay->tally.stacks, error);
}

static void foresee_record(void *context, const struct record *record)
{
    mapper_foresee(&((struct replay *)context)->mapper, record);
}

static bool finish(struct replay *replay, const char *input_name, struct profile *profile, struct error *error)
{
    const struct recording *recording = &replay->recording;
    const struct selection *selection = &replay->selection;
    const struct read_options *read = replay->options->read;
    uint64_t span = selection->last_time - selection->first_time, length = replay->options->window_length;
    if (!selection_finish(&replay->selection, input_name, error) ||
        (length && !end_window(replay, span % length, error)))
        return false;
    tally_flush(&replay->tally, profile, replay->options->advice);
    struct profile_facts *facts = &profile->facts;
    describe(replay, facts);
    uint64_t duration = recording->duration ? recording->duration : span;
    if (read->has_time_range)
        duration = (read->time_to < span ? read->time_to : span) - (read->time_from < span ? read->time_from : span);
    facts->counts[COUNT_DURATION] = duration;
    facts->counts[COUNT_LOST] = recording_lost(recording);
    facts->counts[COUNT_UNSEEN_KERNEL] = recording->unseen_kernel;
    facts->complete = replay->samples_in_windows || (recording->has_ended && selection->event &&
                                                     selection->event->may_be_empty && !selection->filtered);
    bool is_empty = facts->counts[COUNT_SAMPLES] == 0 && !facts->complete && !selection->filtered;
    if (is_empty && recording->is_ours && recording->has_ended &&
        (strcmp(facts->event, "cpu-clock") == 0 || facts_event_matches(span_of(facts->event), SPAN("cycles"))))
        return error_set(error, "no samples: the program may have been too short, or idle; raise -F, or see its "
                                "waiting with `collect --wall`");
    endings_advise(&replay->endings, recording, selection->event, replay->options->advice->truncated,
                   sizeof replay->options->advice->truncated);
    symbolizer_warn(replay->symbolizer, input_name, read->diagnostics);
    if (recording->throttled)
        diagnostics_warn(read->diagnostics,
                         "%s: the kernel paused sampling %ju times to limit its cost, so some time is missing; record "
                         "at a lower frequency",
                         input_name, (uintmax_t)recording->throttled);
    return true;
}

bool replay_recording(void *options, struct input *input, struct profile *profile, struct error *error)
{
    struct replay replay = {.options = options, .profile = profile};
    const struct read_options *read = replay.options->read;
    if (replay.options->window_length)
        replay.profile = create_window(&replay);
    recording_init(&replay.recording);
    replay.symbolizer = symbolizer_create(replay.options->symbols);
    replay.mapper = (struct mapper){&replay.recording, replay.options->symbols, replay.symbolizer, &replay.processes,
                                    .profile_time = input_modified(input)};
    sites_init(&replay.sites, replay.symbolizer);
    replay.builder = (struct stack_builder){.sites = &replay.sites, .mapper = &replay.mapper};
    replay.selection = (struct selection){.recording = &replay.recording, .options = read};
    tally_init(&replay.tally, replay.symbolizer, read->time_order);

    struct record_handler handler = {take_record, foresee_record, &replay};
    bool done = recording_read(&replay.recording, input, &handler, read->diagnostics, error) &&
                finish(&replay, input_name(input), profile, error);

    if (replay.profile != profile)
        profile_destroy(replay.profile);
    free(replay.frames.items);
    tally_deinit(&replay.tally);
    selection_deinit(&replay.selection);
    buffer_deinit(&replay.builder.chain);
    sites_deinit(&replay.sites);
    mapper_deinit(&replay.mapper);
    processes_deinit(&replay.processes);
    symbolizer_destroy(replay.symbolizer);
    recording_deinit(&replay.recording);
    return done;
}

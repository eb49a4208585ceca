#include "fold/gather.h"

#include <stdlib.h>

#include "fold/idle_options.h"
#include "fold/paired.h"
#include "fold/replay/replay.h"
#include "fold/summary.h"
#include "fold/symbols/late_names.h"
#include "fold/symbols/resolve.h"
#include "formats/codecs/folded/modules.h"
#include "formats/codecs/folded/writer.h"
#include "formats/codecs/two_counts/two_counts.h"
#include "formats/model/transform.h"
#include "formats/recording/reader.h"

struct gathering {
    const struct fold_flags *flags;
    struct output *output;
    struct profile *sum;
    struct profile_facts written; /* of the batches or the runs that were written instead of a sum */
    struct advice advice;
    unsigned offers; /* enum input_offer */
    bool looked_up_names, with_header, without_header;
};

static void shape(struct profile **profile, unsigned traits, const struct fold_flags *flags)
{
    const struct output_flags *output = flags->output;
    bool folded = traits & FORMAT_FOLDED;
    profile_reduce(profile, (struct frame_detail){
                                .lines = folded || output->lines,
                                .addresses = folded || output->instructions,
                                .modules = folded || output->lines || output->instructions,
                                .unnamed_modules = true,
                                .marks = !output->plain,
                                .inlined = !output->no_inline,
                            });
    if (output->samples)
        profile_weigh_by_samples(profile);
    if (output->plain)
        (*profile)->facts.has_timeline = false;
    if (output->header)
        (*profile)->facts.has_header = true;
    if (!(*profile)->facts.has_header && !folded)
        folded_modules_forget(profile);
}

static bool write_profile(struct gathering *gathering, struct profile *profile, struct error *error)
{
    profile->facts.has_header &= !gathering->flags->output->plain;
    return profile_check(profile, error) && folded_write(profile, gathering->output->stream, NULL, error) &&
           output_commit(gathering->output, error);
}

/* The closing line speaks of all batches, so their facts are kept. */
static bool write_window(void *context, struct profile *window, struct error *error)
{
    struct gathering *gathering = context;
    shape(&window, 0, gathering->flags);
    bool done = facts_merge(&gathering->written, &window->facts, error) && write_profile(gathering, window, error);
    profile_destroy(window);
    return done;
}

static struct profile *replay_one(struct input *input, const struct read_options *read,
                                  const struct replay_options *replay, struct error *error)
{
    struct import import;
    bool fed =
        format_begin(&import, input, format_named("perf"), read, error) && replay_recording(&import.importer, replay);
    return format_end(&import, fed);
}

static struct profile *read_recording(struct gathering *gathering, struct input *input,
                                      const struct symbolizer_options *symbols, struct error *error)
{
    const struct fold_flags *flags = gathering->flags;
    struct replay_options replay = {.symbols = symbols,
                                    .symbolizer = symbolizer_create(symbols),
                                    .advice = &gathering->advice,
                                    .is_native = flags->output->native,
                                    .weight_field = flags->output->weight_field,
                                    .frame_field = flags->output->frame_field,
                                    .window_length = (uint64_t)(flags->output->every * 1e9),
                                    .on_window = write_window,
                                    .window_context = gathering};
    struct profile *profile = replay_one(input, &flags->read, &replay, error);
    if (profile)
        symbolizer_warn(replay.symbolizer, input_name(input), flags->read.diagnostics);
    symbolizer_destroy(replay.symbolizer);
    return profile;
}

struct run_reading {
    const struct fold_flags *flags;
    struct replay_options replay;
};

/* A run keeps its lines, with which a verdict says where a function is. */
static struct profile *read_run(void *context, struct input *input, const struct diagnostics *diagnostics,
                                struct error *error)
{
    const struct run_reading *reading = context;
    const struct fold_flags *flags = reading->flags;
    struct read_options read = flags->read;
    read.diagnostics = diagnostics;
    read.frames.without_lines = false;
    struct profile *run = replay_one(input, &read, &reading->replay, error);
    if (run && flags->output->samples)
        profile_weigh_by_samples(&run);
    return run;
}

static bool check_runs(struct gathering *gathering, const struct runs *runs, struct error *error)
{
    bool has_weight = false;
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < runs->sides[side].count; i++) {
            const struct profile *run = runs->sides[side].items[i];
            if (!profile_check(run, error) || !facts_merge(&gathering->written, &run->facts, error))
                return false;
            has_weight |= profile_total_weight(run) > 0;
        }
    return has_weight || strncmp(gathering->written.event, "leak", 4) == 0 ||
           error_set(error, "no run has any samples: the programs may have been too short, or idle, or --comm, --time "
                            "or --state left none");
}

static bool fold_paired(struct gathering *gathering, struct input *input, struct error *error)
{
    const struct fold_flags *flags = gathering->flags;
    if (flags->unfit_for_pairs)
        return error_usage(error, "%s is a paired recording, to which --%s does not apply", input_name(input),
                           flags->unfit_for_pairs);
    struct symbolizer_options symbols = fold_flags_symbolizer_options(flags);
    symbols.locator.lines = true;
    symbols.modules = symbols.lists_unnamed = false;
    struct run_reading reading = {flags,
                                  {.symbols = &symbols,
                                   .symbolizer = symbolizer_create(&symbols),
                                   .advice = &gathering->advice,
                                   .is_native = flags->output->native,
                                   .is_run_of_pair = true}};
    CLEANUP(runs_deinit) struct runs runs = {0};
    bool done = paired_read(input, read_run, &reading, &runs, flags->read.diagnostics, error) &&
                check_runs(gathering, &runs, error);
    if (done)
        symbolizer_warn(reading.replay.symbolizer, input_name(input), flags->read.diagnostics);
    symbolizer_destroy(reading.replay.symbolizer);
    if (!done)
        return false;
    if (!flags->output->no_comm)
        paired_match_commands(&runs);
    gathering->looked_up_names = true;
    gathering->offers = OFFER_RECORDING | OFFER_SEARCH | OFFER_SYMBOLS | OFFER_NO_COMMAND;
    two_counts_write_runs(&runs, gathering->output->stream);
    return output_commit(gathering->output, error);
}

static struct profile *read_one(struct gathering *gathering, struct input *input, struct error *error)
{
    const struct fold_flags *flags = gathering->flags;
    struct symbolizer_options symbols = fold_flags_symbolizer_options(flags);
    const struct read_options *read = &flags->read;
    const struct format *format = flags->format;
    bool is_recording =
        format ? format == format_named("perf") : recording_has_magic(input_peek(input, sizeof(uint64_t)));
    if (is_recording)
        format = format_named("perf");
    if ((flags->output->every > 0 || flags->output->native) && !is_recording) {
        error_usage(error, "%s: --%s takes a recording, and this is none", input_name(input),
                    flags->output->native ? "native" : "every");
        return NULL;
    }
    if ((flags->output->weight_field || flags->output->frame_field) && !is_recording) {
        error_usage(error, "%s: only a recording has a tracepoint's fields, and this is none", input_name(input));
        return NULL;
    }
    struct profile *profile =
        is_recording ? read_recording(gathering, input, &symbols, error) : format_read(input, &format, read, error);
    if (!profile)
        return NULL;
    gathering->looked_up_names |= is_recording;
    const struct symbol_flags *where = flags->symbols;
    bool has_addresses = resolve_is_needed(profile);
    bool is_named_late = (format->traits & FORMAT_FOLDED) &&
                         (where->debug_dirs.count || where->debuginfod || where->symfs || where->binary);
    if (is_named_late)
        gathering->looked_up_names |=
            late_names_add(&profile, input_name(input), &symbols, &gathering->advice, read->diagnostics) &&
            profile->facts.counts[COUNT_FRAMES];
    if (has_addresses)
        gathering->looked_up_names |= resolve_frames(
            &profile, input, &symbols, (struct inline_style){flags->script->context, flags->output->header},
            &gathering->advice, read->diagnostics);
    const struct profile_facts *facts = &profile->facts;
    if (flags->output->samples && facts->unit[0] && strcmp(facts->unit, UNIT_SAMPLES) != 0 &&
        !facts->counts[COUNT_SAMPLES] && profile_total_weight(profile))
        diagnostics_warn(read->diagnostics, "%s does not count its samples, so --samples leaves its weights in %s",
                         input_name(input), facts->unit);
    shape(&profile, format->traits, flags);
    gathering->offers |= idle_options_offers(flags, format, profile, is_recording || has_addresses || is_named_late);
    return profile;
}

static bool add_profile(struct gathering *gathering, struct input *input, bool may_be_empty, struct error *error)
{
    /* valgrind and others leave empty files beside their profiles. */
    bool is_skipped =
        may_be_empty && input_peek(input, 1).size == 0 && !input_was_cut(input) && input_check(input, error);
    if (is_skipped)
        diagnostics_warn(gathering->flags->read.diagnostics, "%s is empty", input_name(input));
    struct profile *profile = is_skipped ? NULL : read_one(gathering, input, error);
    bool done = profile || is_skipped;
    if (profile) {
        *(profile->facts.has_header ? &gathering->with_header : &gathering->without_header) = true;
        if (gathering->sum) {
            if (gathering->sum->facts.has_timeline != profile->facts.has_timeline)
                diagnostics_warn(gathering->flags->read.diagnostics,
                                 "only some inputs have a timeline, so it is dropped");
            done = profile_merge(gathering->sum, profile, error) || error_prefix(error, "%s", input_name(input));
            profile_destroy(profile);
        } else {
            gathering->sum = profile;
        }
    }
    return done;
}

static bool add_input(struct gathering *gathering, const char *path, bool is_alone, bool may_be_empty,
                      struct error *error)
{
    const struct format *format = gathering->flags->format;
    char *file = recording_file_of(path);
    struct input *input = input_open(file, gathering->flags->read.diagnostics, error);
    free(file);
    if (!input)
        return false;
    bool done;
    if ((format && format != format_named("perf")) || !paired_follows(input))
        done = add_profile(gathering, input, may_be_empty, error);
    else if (is_alone)
        done = fold_paired(gathering, input, error);
    else
        done = error_usage(error, "%s is a paired recording, which cannot be added to others; fold it by itself",
                           input_name(input));
    input_close(input);
    return done;
}

bool gather_and_write(const struct fold_flags *flags, char **paths, struct output *output, struct error *error)
{
    struct gathering gathering = {.flags = flags, .output = output};
    const struct diagnostics *diagnostics = flags->read.diagnostics;
    bool is_alone = !paths[0] || !paths[1];
    bool done = *paths || add_input(&gathering, "-", is_alone, false, error);
    for (; done && *paths; paths++)
        done = add_input(&gathering, *paths, is_alone, paths[1] || gathering.sum, error);
    if (done && gathering.with_header && gathering.without_header)
        diagnostics_warn(diagnostics, "some inputs have no header, so their unit cannot be checked and the header's "
                                      "counts leave them out; --header gives text input one");
    bool is_written = flags->output->every > 0 || !gathering.sum;
    done = done && (is_written || write_profile(&gathering, gathering.sum, error));
    if (done)
        idle_options_warn(flags, gathering.offers);
    if (done && gathering.looked_up_names)
        summary_say(is_written ? &gathering.written : &gathering.sum->facts, &gathering.advice, diagnostics);
    profile_destroy(gathering.sum);
    return done;
}

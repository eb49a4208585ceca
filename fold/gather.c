#include "fold/gather.h"

#include "fold/replay/replay.h"
#include "fold/summary.h"
#include "fold/symbols/resolve.h"

#include "formats/codecs/folded/modules.h"
#include "formats/codecs/folded/writer.h"
#include "formats/model/transform.h"

struct gathering {
    const struct fold_flags *flags;
    struct output *output;
    struct profile *sum;
    struct profile_facts windows;
    struct advice advice;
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
                                .marks = !output->plain,
                                .inlined = !output->no_inline,
                            });
    if (output->samples)
        profile_weigh_by_samples(profile);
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
    bool done = facts_merge(&gathering->windows, &window->facts, error) && write_profile(gathering, window, error);
    profile_destroy(window);
    return done;
}

static struct symbolizer_options symbolizer_options_of(const struct fold_flags *flags)
{
    const struct symbol_flags *symbols = flags->symbols;
    const struct output_flags *output = flags->output;
    return (struct symbolizer_options){
        .search = {symbols->symfs, symbols->debug_dirs.items, symbols->debug_dirs.count, symbols->debuginfod},
        .locator = {.inlined = !output->no_inline,
                    .lines = output->lines || flags->script->context,
                    .keep_mangled = symbols->no_demangle},
        .kallsyms = symbols->kallsyms,
        .program = symbols->binary,
        .modules = output->lines || output->instructions,
        .addresses = output->instructions,
        .show_addresses = flags->script->addrs,
        .threads = flags->read.threads,
    };
}

static struct profile *read_recording(struct input *input, const struct format *format, const struct read_options *read,
                                      const struct replay_options *replay, struct error *error)
{
    struct import import;
    bool fed = format_begin(&import, input, format, read, error) && replay_recording(&import.importer, replay);
    return format_end(&import, fed);
}

static struct profile *read_one(struct gathering *gathering, struct input *input, struct error *error)
{
    const struct fold_flags *flags = gathering->flags;
    struct symbolizer_options symbols = symbolizer_options_of(flags);
    const struct read_options *read = &flags->read;
    struct replay_options replay = {&symbols, &gathering->advice, (uint64_t)(flags->output->every * 1e9), write_window,
                                    gathering};
    const struct format *format = flags->format ? flags->format : format_detect(input, error);
    bool is_recording = format == format_named("perf");
    if (format && replay.window_length && !is_recording) {
        error_usage(error, "--every takes a recording, and this is %s input", format->name);
        format = NULL;
    }

    if (!format) {
        error_prefix(error, "%s", input_name(input));
        return NULL;
    }
    struct profile *profile =
        is_recording ? read_recording(input, format, read, &replay, error) : format_read(input, &format, read, error);
    if (!profile)
        return NULL;
    gathering->looked_up_names |= is_recording;
    if (resolve_is_needed(profile))
        gathering->looked_up_names |= resolve_frames(
            &profile, input, &symbols, (struct inline_style){flags->script->context, flags->output->header},
            &gathering->advice, read->diagnostics);
    const struct profile_facts *facts = &profile->facts;
    if (flags->output->samples && facts->unit[0] && strcmp(facts->unit, UNIT_SAMPLES) != 0 &&
        !facts->counts[COUNT_SAMPLES] && profile_total_weight(profile))
        diagnostics_warn(read->diagnostics, "%s does not count its samples, so --samples leaves its weights in %s",
                         input_name(input), facts->unit);
    shape(&profile, format->traits, flags);
    return profile;
}

static bool add_input(struct gathering *gathering, const char *path, bool may_be_empty, struct error *error)
{
    struct input *input = input_open(path, gathering->flags->read.diagnostics, error);
    /* valgrind and others leave empty files beside their profiles. */
    bool is_skipped =
        input && may_be_empty && input_peek(input, 1).size == 0 && !input_was_cut(input) && input_check(input, error);
    if (is_skipped)
        diagnostics_warn(gathering->flags->read.diagnostics, "%s is empty", input_name(input));
    struct profile *profile = input && !is_skipped ? read_one(gathering, input, error) : NULL;
    bool done = profile || is_skipped;
    if (profile) {
        *(profile->facts.has_header ? &gathering->with_header : &gathering->without_header) = true;
        if (gathering->sum) {
            done = profile_merge(gathering->sum, profile, error) || error_prefix(error, "%s", input_name(input));
            profile_destroy(profile);
        } else {
            gathering->sum = profile;
        }
    }
    input_close(input);
    return done;
}

bool gather_and_write(const struct fold_flags *flags, char **paths, struct output *output, struct error *error)
{
    struct gathering gathering = {.flags = flags, .output = output};
    const struct diagnostics *diagnostics = flags->read.diagnostics;
    bool done = *paths || add_input(&gathering, "-", false, error);
    for (; done && *paths; paths++)
        done = add_input(&gathering, *paths, paths[1] || gathering.sum, error);
    if (done && gathering.with_header && gathering.without_header)
        diagnostics_warn(diagnostics, "some inputs have no header, so their unit cannot be checked and the header's "
                                      "counts leave them out; --header gives text input one");
    bool is_live = flags->output->every > 0;
    done = done && (is_live || write_profile(&gathering, gathering.sum, error));
    if (done && gathering.looked_up_names)
        summary_say(is_live ? &gathering.windows : &gathering.sum->facts, &gathering.advice, diagnostics);
    profile_destroy(gathering.sum);
    return done;
}

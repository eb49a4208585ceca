#include "formats/format.h"

#include <sched.h>

#include "formats/codecs/folded/modules.h"
#include "formats/detection.h"

#define ROW(name) extern const struct format name;
#include "formats/format_rows.def"
#undef ROW

const struct format *const *format_table(void)
{
#define ROW(name) &(name),
    static const struct format *const rows[] = {
#include "formats/format_rows.def"
        NULL,
    };
#undef ROW
    return rows;
}

const struct format *format_named(const char *name)
{
    for (const struct format *const *row = format_table(); *row; row++)
        if (strcmp((*row)->name, name) == 0)
            return *row;
    return NULL;
}

void format_add_names(struct buffer *out)
{
    size_t start = out->size;
    for (const struct format *const *row = format_table(); *row; row++)
        if (format_is_read(*row))
            buffer_format(out, "%s%s", out->size > start ? ", " : "", (*row)->name);
}

bool format_of_file_is(const char *path, const char *name)
{
    struct error ignored;
    struct input *input = input_open(path, NULL, &ignored);
    const struct format *format = input ? detection_run(input, &ignored).format : NULL;
    bool is = input && (format ? strcmp(format->name, name) == 0 : input_peek(input, 1).size == 0);
    input_close(input);
    return is;
}

#define TIMELINE_TRAITS (FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_HAS_STATES)

static bool check_selection(const struct import *import, unsigned traits)
{
    const struct selection *selection = import->sink.selector.selection;
    const struct sink_options *sink = import->sink.options;
    const struct {
        bool asked;
        unsigned trait;
        const char *flag, *lack;
    } needs[] = {
        {selection->comm, FORMAT_HAS_COMMANDS, "--comm", "command names"},
        {selection->has_time_range, FORMAT_HAS_TIMES, "--time", "times"},
        {selection->matches_thread, FORMAT_HAS_COMMANDS | FORMAT_HAS_THREAD_IDS, "--thread", "threads"},
        {selection->states, FORMAT_HAS_STATES, "--state", "thread states"},
        {sink->time_order, FORMAT_KEEPS_ORDER, "--order time", "order of samples"},
        {sink->root >= ROOT_PID, FORMAT_HAS_THREAD_IDS, "--pid or --tid", "process ids"},
        {selection->snapshot, FORMAT_HAS_SNAPSHOTS, "--snapshot", "snapshots"},
        {selection->keeps_other_metrics, FORMAT_HAS_SEVERAL_VALUES, "--event all", "samples of several values"},
    };
    const char *hint = traits & FORMAT_FOLDED ? "; fold the original profile with --timeline" : "";
    if (sink->timeline == TIMELINE_REQUIRED && !(traits & FORMAT_HAS_TIMES))
        return error_usage(import->importer.error, "this needs a timeline, and %s input has no times%s",
                           import->format->name, hint);
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].asked && !(traits & needs[i].trait))
            return error_usage(import->importer.error, "%s input has no %s, so %s does not apply to it%s",
                               import->format->name, needs[i].lack, needs[i].flag,
                               needs[i].trait & TIMELINE_TRAITS ? hint : "");
    return true;
}

/* A header that asks for time order may come after lines that were read without it, and a format that can have times
 * need not. */
static void settle_steps(struct profile *profile)
{
    size_t count;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += steps[i].weight;
        profile->facts.has_timeline &= steps[i].has_time;
    }
    if (sum != profile_total_weight(profile) || !profile_keeps_steps(profile))
        profile_drop_steps(profile);
    if (profile->facts.has_timeline)
        timeline_sort(&profile->timeline);
}

unsigned format_count_threads(uint64_t asked)
{
    cpu_set_t allowed;
    if (asked)
        return (unsigned)asked;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

bool format_begin(struct import *import, struct input *input, const struct format *format,
                  const struct read_options *options, struct error *error)
{
    import->format = format;
    sink_init(&import->sink, &options->selection, &options->sink);
    import->importer = (struct importer){.input = input,
                                         .sink = &import->sink,
                                         .profile = import->sink.profile,
                                         .frames = &options->frames,
                                         .threads = format_count_threads(options->threads),
                                         .diagnostics = options->diagnostics,
                                         .error = error};
    import->sink.profile->facts.has_timeline = options->sink.timeline && (format->traits & FORMAT_HAS_TIMES);
    if (options->script.skip_after_count && !(format->traits & FORMAT_SCRIPT_TEXT))
        return error_usage(error, "--skip-after takes the text of perf script or of a stack dump, and this is %s input",
                           format->name);
    /* Whether folded text has a timeline shows only at its end. */
    return check_selection(import, format->traits | (format->traits & FORMAT_FOLDED ? TIMELINE_TRAITS : 0));
}

/* Folded text says what it measures in a header, which may come last or not at all. */
static void declare_folded_metric(const struct importer *importer)
{
    const struct profile_facts *facts = &importer->profile->facts;
    if (facts->event[0])
        sink_add_metric(importer->sink,
                        (struct metric){.event = span_of(facts->event), .unit.name = span_of(facts->unit)});
    else if (importer->sink->selector.selection->event)
        diagnostics_warn(importer->diagnostics, "%s names no event, so --event cannot be checked against it",
                         input_name(importer->input));
}

static bool conclude(struct import *import, bool fed)
{
    const struct importer *importer = &import->importer;
    struct profile *profile = importer->profile;
    struct profile_facts *facts = &profile->facts;
    struct error *error = importer->error;
    unsigned traits = import->format->traits;
    /* A failed read or a limit explains whatever the reader made of it. */
    if (!input_check(importer->input, error) || !profile_check(profile, error) || !fed)
        return false;
    if (input_was_cut(importer->input))
        diagnostics_warn(importer->diagnostics, "%s: the file is cut short; what came before the cut is used",
                         input_name(importer->input));
    if ((traits & FORMAT_FOLDED) && !facts->has_timeline && !check_selection(import, traits))
        return false;
    if (traits & FORMAT_FOLDED)
        declare_folded_metric(importer);
    else
        facts->has_header = !(traits & FORMAT_SCRIPT_TEXT);
    if (!(traits & FORMAT_FOLDED) && import->sink.selector.selection->event && !import->sink.selector.metrics.count &&
        profile_total_weight(profile))
        return error_usage(error, "this input names no event, so --event does not apply to it");
    if (!sink_finish(&import->sink, input_name(importer->input), importer->diagnostics, error))
        return false;
    if (facts->counts[COUNT_SAMPLES] == 0)
        facts->counts[COUNT_SAMPLES] = profile->counted_samples;
    bool live = import->sink.options->on_window && facts->window;
    facts->window = 0;
    settle_steps(profile);
    if (import->sink.options->timeline == TIMELINE_REQUIRED && !facts->has_timeline)
        return error_set(error, "a timeline needs the time of each sample, and some have none");
    if (profile_total_weight(profile) || (import->sink.options->counts_samples && profile->counted_samples) || live)
        return true;
    if (facts->complete && facts->counts[COUNT_SAMPLES] == 0)
        return true;
    if (import->sink.selector.left_any_out)
        return error_set(error, "no samples are left after --comm, --thread, --time or --state");
    return error_set(error, "no samples in this %s input; the program may have been too short, or idle",
                     import->format->name);
}

struct profile *format_end(struct import *import, bool fed)
{
    struct profile *profile = import->sink.profile;
    if (!conclude(import, fed)) {
        error_prefix(import->importer.error, "%s", input_name(import->importer.input));
        profile_destroy(profile);
        profile = NULL;
    } else if (import->format->traits & FORMAT_FOLDED) {
        folded_modules_link(&profile);
    }
    buffer_deinit(&import->importer.scratch);
    sink_deinit(&import->sink);
    return profile;
}

struct profile *format_read(struct input *input, const struct format **format, const struct read_options *options,
                            struct error *error)
{
    struct detection found = {0};
    if (!*format) {
        found = detection_run(input, error);
        *format = found.format;
    }
    if (!*format) {
        error_prefix(error, "%s", input_name(input));
        return NULL;
    }
    struct import import;
    bool fed = format_begin(&import, input, *format, options, error) &&
               ((*format)->read ? (*format)->read(&import.importer)
                                : (*format)->read_script(&import.importer, &options->script));
    if (fed && found.format)
        fed = detection_confirm(found, input, &import.importer.skipped, options->diagnostics, error);
    return format_end(&import, fed);
}

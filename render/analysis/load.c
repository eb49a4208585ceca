#include "render/analysis/load.h"

#include <stdlib.h>

#include "formats/codecs/two_counts/two_counts.h"
#include "formats/detection.h"
#include "formats/model/transform.h"
#include "render/analysis/folder.h"
#include "render/analysis/pattern.h"

static const struct option_spec specs[] = {
    {.name = "from",
     .type = OPTION_TEXT,
     .offset = offsetof(struct load_options, from),
     .argument = "FORMAT",
     .help = "the format of the input (default: told from its bytes)"},
    {.name = "event",
     .type = OPTION_TEXT,
     .offset = offsetof(struct load_options, event),
     .argument = "NAME",
     .help = "the event to show, where the input has several; --to pprof also takes all"},
    {.name = "time",
     .type = OPTION_CUSTOM,
     .offset = offsetof(struct load_options, time),
     .argument = "FROM,TO",
     .help = "show only these seconds, counted from the first sample",
     .parse = time_range_parse},
    {.name = "thread",
     .type = OPTION_TEXT,
     .offset = offsetof(struct load_options, thread),
     .argument = "REGEX",
     .help = "show only the threads whose name or id matches"},
    {.name = "columns",
     .type = OPTION_INTEGER,
     .offset = offsetof(struct load_options, columns),
     .argument = "1|2",
     .help = "counts on a folded line; 2 is a diff (default: told from the file)",
     .min = 1,
     .max = 2},
    {.name = "nthreads",
     .letter = 'n',
     .type = OPTION_INTEGER,
     .offset = offsetof(struct load_options, threads),
     .argument = "N",
     .help = "threads to use (default: one for each processor)",
     .min = 1,
     .max = 1024},
    {0},
};

const struct option_group load_group = {.title = "Input", .specs = specs, .size = sizeof(struct load_options)};

bool loader_init(struct loader *loader, const struct load_options *options, const struct diagnostics *diagnostics,
                 struct error *error)
{
    *loader = (struct loader){
        .format = options->from ? format_named(options->from) : NULL,
        .columns = (unsigned)options->columns,
        .read = {.selection = {.event = options->event,
                               .matches_thread = options->thread ? pattern_test : NULL,
                               .has_time_range = options->time.to != 0,
                               .time_from = options->time.from,
                               .time_to = options->time.to},
                 .threads = format_count_threads(options->threads),
                 .diagnostics = diagnostics},
    };
    if (options->from && (!loader->format || !format_is_read(loader->format)))
        return error_usage(error, "--from %s: no such input format; `render --help-all` lists them", options->from);
    if (loader->format && !(loader->format->traits & FORMAT_FOLDED)) {
        if (loader->columns == 2)
            return error_usage(error, "--columns 2 is for folded text, not for --from %s", options->from);
        loader->columns = 1;
    }
    return !options->thread || (loader->read.selection.thread_pattern = pattern_create(options->thread, error));
}

void loader_deinit(struct loader *loader)
{
    pattern_destroy(loader->read.selection.thread_pattern);
}

const char *load_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool lacks_names(const struct profile *profile)
{
    for (frame_id id = 1; id < profile_frame_count(profile); id++)
        if (frame_lacks_name(profile_frame(profile, id)))
            return true;
    return false;
}

static bool read_one(const struct loader *loader, struct input *input, struct runs *runs, struct error *error)
{
    const struct format *format = loader->format;
    struct profile *profile = format_read(input, &format, &loader->read, error);
    const struct pattern *threads = loader->read.selection.thread_pattern;
    if ((threads && !pattern_check(threads, "thread", error)) || !profile) {
        profile_destroy(profile);
        return false;
    }
    if (lacks_names(profile)) {
        profile_destroy(profile);
        return error_set(
            error,
            "%s: this %s profile has addresses that are not named yet. Pass it through flamepipe's fold first: "
            "`flamepipe fold FILE | flamepipe render`",
            input_name(input), format->name);
    }
    if (loader->by_function && !(format->traits & FORMAT_FOLDED))
        profile_reduce(&profile, (struct frame_detail){.marks = true, .inlined = true});
    else if (format->traits & FORMAT_SCRIPT_TEXT)
        profile_reduce(&profile, (struct frame_detail){.lines = true, .modules = true, .marks = true, .inlined = true});
    ARRAY_PUSH(&runs->sides[SIDE_AFTER], profile);
    return true;
}

/* Any table may have two numbers at the end of its rows, so unless an option says what it is, it needs the same
 * evidence as other folded text. */
static bool read_two_counts(const struct loader *loader, struct input *input, struct runs *runs, struct error *error)
{
    const struct diagnostics *diagnostics = loader->read.diagnostics;
    if (loader->format || loader->columns)
        return two_counts_read(input, runs, diagnostics, error);
    struct detection found = detection_run(input, error);
    if (!found.format)
        return error_prefix(error, "%s", input_name(input));
    if (found.format != format_named("folded"))
        return read_one(loader, input, runs, error);
    return two_counts_read(input, runs, diagnostics, error) &&
           detection_confirm(found, input, &(struct skipped_lines){0}, diagnostics, error);
}

/* Only the whole file can show that every line has two counts, so the look at its start is just a way out. */
static bool read_sides(const struct loader *loader, struct input *input, struct runs *runs, struct error *error)
{
    if (loader->columns == 1 || (loader->columns == 0 && !two_counts_may_follow(input)))
        return read_one(loader, input, runs, error);
    struct span text;
    if (!input_map(input, &text, error) || !input_check(input, error))
        return error_prefix(error, "%s", input_name(input));
    if (input_was_cut(input)) {
        diagnostics_warn(loader->read.diagnostics, "%s: the file is cut short; what came before the cut is used",
                         input_name(input));
        /* The last line may have lost digits. */
        while (text.size && span_end(text)[-1] != '\n')
            text.size--;
    }
    bool has_two_counts = loader->columns == 2 || two_counts_fit_all(text);
    if (has_two_counts && (loader->read.selection.has_time_range || loader->read.selection.matches_thread))
        return error_usage(error, "%s is a diff, which has no timeline, so --time and --thread do not apply to it",
                           input_name(input));
    struct input *again = input_open_memory(input_name(input), text);
    bool done = (has_two_counts ? read_two_counts : read_one)(loader, again, runs, error);
    input_close(again);
    return done;
}

bool load_file(const struct loader *loader, const char *path, struct runs *runs, struct error *error)
{
    struct input *input = input_open(path, loader->read.diagnostics, error);
    if (!input)
        return false;
    bool done = read_sides(loader, input, runs, error);
    input_close(input);
    return done;
}

bool run_files_expand(struct run_files *files, struct paths *paths, struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        size_t known = files->paths.count;
        if (strcmp(path, "-") == 0 || !folder_list(path, &files->paths, &files->texts))
            ARRAY_PUSH(&files->paths, path);
        if (files->paths.count == known)
            return error_set(error, "%s: this folder has no profiles", path);
    }
    *paths = (struct paths){files->paths.items, files->paths.count};
    return true;
}

void run_files_deinit(struct run_files *files)
{
    arena_deinit(&files->texts);
    free(files->paths.items);
}

#include "fold/flags.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "fold/symbols/search.h"

enum {
    MAX_THREADS = 256
};

#define FIELD(name) offsetof(struct input_flags, name)
static const struct option_group input_group = {
    .title = "Choosing samples",
    .size = sizeof(struct input_flags),
    .specs =
        (const struct option_spec[]){
            {"from", 0, OPTION_TEXT, FIELD(format), "FORMAT", "read the input as this format", .common = true},
            {"event", 0, OPTION_TEXT, FIELD(event), "NAME", "take this event or sample type", .common = true,
             .alias = "event-filter"},
            {"comm", 0, OPTION_TEXT, FIELD(comm), "NAME", "take only the samples of this command name", .common = true},
            {"time", 0, OPTION_CUSTOM, FIELD(time), "FROM,TO", "take only these seconds, counted from the first sample",
             .common = true, .parse = time_range_parse},
            {"state", 0, OPTION_TEXT, FIELD(state), "STATE",
             .help = "take only threads in this state, such as RUNNABLE"},
            {"snapshot", 0, OPTION_INTEGER, FIELD(snapshot), "N", "take this heap snapshot, not the last", .min = 1},
            {"nthreads", 'n', OPTION_INTEGER, FIELD(threads), "N", "threads to use (default: one for each processor)",
             .min = 1, .max = MAX_THREADS},
            {0},
        },
};
#undef FIELD

#define FIELD(name) offsetof(struct output_flags, name)
static const struct option_group output_group = {
    .title = "Output",
    .size = sizeof(struct output_flags),
    .specs =
        (const struct option_spec[]){
            {"output", 'o', OPTION_TEXT, FIELD(path), "FILE", "write to FILE", .common = true},
            {"samples", 0, OPTION_FLAG, FIELD(samples), .help = "weigh each sample 1", .common = true},
            {"weight-field", 0, OPTION_TEXT, FIELD(weight_field), "NAME",
             .help = "weigh each sample by this field of its tracepoint"},
            {"frame-field", 0, OPTION_TEXT, FIELD(frame_field), "NAME",
             .help = "end each stack in this field of its tracepoint"},
            {"pid", 0, OPTION_FLAG, FIELD(pid), .help = "keep processes apart"},
            {"tid", 0, OPTION_FLAG, FIELD(tid), .help = "keep threads apart", .common = true},
            {"no-comm", 0, OPTION_FLAG, FIELD(no_comm), .help = "leave out the command's name as the first frame"},
            {"lines", 0, OPTION_FLAG, FIELD(lines), .help = "add each frame's file and line", .common = true},
            {"instructions", 0, OPTION_FLAG, FIELD(instructions), .help = "add each frame's module and offset"},
            {"no-inline", 0, OPTION_FLAG, FIELD(no_inline), .help = "leave out inlined frames", .common = true},
            {"native", 0, OPTION_FLAG, FIELD(native), .help = "show an interpreter's own frames, not its program's"},
            {"plain", 0, OPTION_FLAG, FIELD(plain), .help = "no header and no marks", .common = true},
            {"header", 0, OPTION_FLAG, FIELD(header), .help = "keep the unit and sample count of text input",
             .common = true},
            {"order", 0, OPTION_CHOICE, FIELD(order),
             .help = "sort the lines, or keep the samples' order for a flame chart",
             .choices = (const char *const[]){"name", "time", NULL}},
            {"timeline", 0, OPTION_FLAG, FIELD(timeline), .help = "add each sample's time, thread and state",
             .common = true},
            {"every", 0, OPTION_NUMBER, FIELD(every), "SECONDS",
             "write a batch for each such span of a recording, for a live view", .min = 0.01, .max = 1e6},
            {"pack", 0, OPTION_FLAG, FIELD(pack), .help = "copy a recording and add its binaries, to fold it anywhere"},
            {0},
        },
};
#undef FIELD

#define FIELD(name) offsetof(struct symbol_flags, name)
static const struct option_group symbol_group = {
    .title = "Names",
    .size = sizeof(struct symbol_flags),
    .specs =
        (const struct option_spec[]){
            {"symfs", 0, OPTION_TEXT, FIELD(symfs), "DIR", "look for the recording's files under DIR", .common = true},
            {"debug-dir", 0, OPTION_TEXTS, FIELD(debug_dirs), "DIR", "look for debug files in DIR too; may repeat",
             .common = true},
            {"binary", 0, OPTION_TEXT, FIELD(binary), "PATH",
             .help = "the profiled program, where the profile's path is not right"},
            {"kallsyms", 0, OPTION_TEXT, FIELD(kallsyms), "FILE", .help = "the recorded kernel's /proc/kallsyms"},
            {"debuginfod", 0, OPTION_FLAG, FIELD(debuginfod),
             .help = "ask the servers in DEBUGINFOD_URLS for missing files"},
            {"no-demangle", 0, OPTION_FLAG, FIELD(no_demangle), .help = "keep C++ and Rust names mangled"},
            {0},
        },
};
#undef FIELD

#define FIELD(name) offsetof(struct script_flags, name)
static const struct option_group script_group = {
    .title = "As in stackcollapse-perf.pl",
    .size = sizeof(struct script_flags),
    .specs =
        (const struct option_spec[]){
            {"kernel", 0, OPTION_FLAG, FIELD(kernel), .help = "mark kernel frames with _[k]"},
            {"jit", 0, OPTION_FLAG, FIELD(jit), .help = "mark JIT frames with _[j]"},
            {"all", 0, OPTION_FLAG, FIELD(all), .help = "--kernel and --jit"},
            {"addrs", 0, OPTION_FLAG, FIELD(addrs), .help = "show the address of a frame that has no name"},
            {"inline", 0, OPTION_FLAG, FIELD(look_up_inlined),
             .help = "look up inlined frames in the binaries that the text names"},
            {"context", 0, OPTION_FLAG, FIELD(context), .help = "with --inline, add :FILE:LINE to the names"},
            {"srcline", 0, OPTION_FLAG, FIELD(srcline),
             .help = "add the source lines of `perf script -F +srcline` to the names"},
            {"skip-after", 0, OPTION_TEXTS, FIELD(skip_after), "NAME",
             .help = "leave out the callers of this function; may repeat"},
            {0},
        },
};
#undef FIELD

static void print_formats(FILE *stream, bool all)
{
    if (!all) {
        CLEANUP(buffer_deinit) struct buffer names = {0};
        format_add_names(&names);
        fprintf(stream, "\nformats: %s\n", buffer_text(&names));
        return;
    }
    fputs("\nFormats, told from the bytes:\n", stream);
    for (const struct format *const *row = format_table(); *row; row++)
        if (format_is_read(*row))
            fprintf(stream, "  %-24s  %s\n", (*row)->name, (*row)->summary);
}

/* `fold -o total.folded total.folded new.folded` merges in place. */
static bool may_replace(const struct options *options, const char *path)
{
    (void)options;
    return format_of_file_is(path, "folded");
}

const struct command fold_command = {
    .name = "fold",
    .summary = "unwind, name and count the stacks of a profile",
    .usage = "[OPTIONS] [FILE...]",
    .examples = "  collect ./prog | fold | render > out.svg\n"
                "  fold perf.data > prog.folded\n"
                "  perf script | fold --header > prog.folded\n"
                "  fold --event inuse_space heap.pb.gz other.pb.gz\n",
    .groups = (const struct option_group *const[]){&input_group, &output_group, &symbol_group, &script_group, NULL},
    .print_more_help = print_formats,
    .may_replace = may_replace,
};

/* A packed recording keeps all its samples, and is not text. */
static bool check_pack(const struct options *options, size_t inputs, struct error *error)
{
    static const char *const fitting[] = {"pack", "output", "symfs", "debug-dir", "binary", "kallsyms", "debuginfod"};
    for (const struct option_group *const *group = fold_command.groups; *group; group++)
        for (const struct option_spec *spec = (*group)->specs; spec->name; spec++) {
            bool fits = !options_given(options, spec->name);
            for (size_t i = 0; i < COUNT_OF(fitting); i++)
                fits |= strcmp(spec->name, fitting[i]) == 0;
            if (!fits)
                return error_usage(error, "--pack and --%s do not go together", spec->name);
        }
    return inputs <= 1 || error_usage(error, "--pack takes one recording");
}

static bool check_conflicts(const struct options *options, struct error *error)
{
    static const char *const pairs[][2] = {{"plain", "header"},     {"no-comm", "pid"},    {"no-comm", "tid"},
                                           {"inline", "no-inline"}, {"every", "plain"},    {"every", "snapshot"},
                                           {"every", "output"},     {"timeline", "plain"}, {"weight-field", "samples"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (options_given(options, pairs[i][0]) && options_given(options, pairs[i][1]))
            return error_usage(error, "--%s and --%s do not go together", pairs[i][0], pairs[i][1]);
    size_t count;
    options_operands(options, &count);
    if (options_given(options, "pack") && !check_pack(options, count, error))
        return false;
    if (options_given(options, "every") && count > 1)
        return error_usage(error, "--every takes one recording");
    if (count == 0 && isatty(STDIN_FILENO))
        return error_usage(error,
                           "give a profile as a file or through a pipe, as in `collect ./prog | fold`; see --help");
    return true;
}

/* A mistyped path would otherwise show only as frames without names. */
static bool check_paths(const struct symbol_flags *symbols, struct error *error)
{
    const char *single[] = {symbols->symfs, symbols->kallsyms, symbols->binary};
    for (size_t i = 0; i < COUNT_OF(single) + symbols->debug_dirs.count; i++) {
        const char *path = i < COUNT_OF(single) ? single[i] : symbols->debug_dirs.items[i - COUNT_OF(single)];
        if (path && access(path, F_OK) != 0)
            return error_system(error, errno, "%s", path);
    }
    if (symbols->debuginfod && !getenv("DEBUGINFOD_URLS"))
        return error_usage(error, "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
    if (symbols->debuginfod && !search_can_use_debuginfod())
        return error_set(error,
                         "--debuginfod needs libdebuginfod.so.1, which Debian has in the package libdebuginfod1");
    return true;
}

static bool choose_format(struct fold_flags *flags, const char *name, struct error *error)
{
    flags->format = name ? format_named(name) : NULL;
    if (!name || (flags->format && format_is_read(flags->format)))
        return true;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    format_add_names(&names);
    return error_usage(error, "--from takes one of %s; not '%s'", buffer_text(&names), name);
}

static enum root_kind root_of(const struct output_flags *output)
{
    return output->tid ? ROOT_TID : output->pid ? ROOT_PID : output->no_comm ? ROOT_NONE : ROOT_UNSTATED;
}

/* Stacks must be the same from run to run, and the rounds travel in header lines. */
static const char *first_unfit_for_pairs(const struct options *options)
{
    static const char *const names[] = {"pid",   "tid",   "instructions", "order",      "timeline",
                                        "every", "plain", "weight-field", "frame-field"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (options_given(options, names[i]))
            return names[i];
    return NULL;
}

bool fold_flags_init(struct fold_flags *flags, const struct options *options, const struct diagnostics *diagnostics,
                     struct error *error)
{
    const struct input_flags *input = options_values(options, &input_group);
    const struct output_flags *output = options_values(options, &output_group);
    const struct script_flags *script = options_values(options, &script_group);
    const struct symbol_flags *symbols = options_values(options, &symbol_group);
    *flags = (struct fold_flags){.options = options, .output = output, .script = script, .symbols = symbols};
    flags->unfit_for_pairs = first_unfit_for_pairs(options);
    flags->read = (struct read_options){
        .selection = {.event = input->event,
                      .comm = input->comm,
                      .states = input->state,
                      .has_time_range = options_given(options, "time"),
                      .time_from = input->time.from,
                      .time_to = input->time.to,
                      .snapshot = input->snapshot},
        .sink = {.root = root_of(output),
                 .time_order = output->order == ORDER_TIME,
                 .timeline = output->timeline ? TIMELINE_REQUIRED : TIMELINE_AS_GIVEN,
                 .counts_samples = output->samples},
        .frames = {.keep_mangled = symbols->no_demangle,
                   .without_lines = !output->lines,
                   .without_addresses = !output->instructions},
        .script = {.mark_kernel = script->kernel || script->all,
                   .mark_jit = script->jit || script->all,
                   .addrs = script->addrs,
                   .look_up_inlined = script->look_up_inlined,
                   .drop_inlined = output->no_inline,
                   .srcline = script->srcline,
                   .skip_after = script->skip_after.items,
                   .skip_after_count = script->skip_after.count},
        .threads = format_count_threads(input->threads),
        .diagnostics = diagnostics,
    };
    return check_conflicts(options, error) && choose_format(flags, input->format, error) && check_paths(symbols, error);
}

struct symbolizer_options fold_flags_symbolizer_options(const struct fold_flags *flags)
{
    const struct symbol_flags *symbols = flags->symbols;
    const struct output_flags *output = flags->output;
    return (struct symbolizer_options){
        .search = {symbols->symfs, symbols->debug_dirs.items, symbols->debug_dirs.count,
                   .debuginfod = symbols->debuginfod},
        .locator = {.inlined = !output->no_inline,
                    .lines = output->lines || flags->script->context,
                    .keep_mangled = symbols->no_demangle},
        .kallsyms = symbols->kallsyms,
        .program = symbols->binary,
        .modules = output->lines || output->instructions,
        .addresses = output->instructions,
        .lists_unnamed = true,
        .show_addresses = flags->script->addrs,
        .threads = flags->read.threads,
    };
}

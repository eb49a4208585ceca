/* render: from folded stacks to a flame graph, a report, an export or a verdict. */
#include <stdlib.h>
#include <unistd.h>

#include "formats/core/interrupt.h"
#include "formats/core/mapped_fault.h"
#include "formats/core/output.h"
#include "render/analysis/analysis.h"
#include "render/analysis/history/history.h"
#include "render/batch/batch.h"
#include "render/views/output_type.h"
#include "render/views/reports/live.h"

struct job_options {
    const char *to, *output, *report;
    struct option_texts baselines, before, after;
    bool live;
};

static const struct option_spec job_specs[] = {
    {.name = "output",
     .letter = 'o',
     .type = OPTION_TEXT,
     .offset = offsetof(struct job_options, output),
     .argument = "FILE",
     .help = "write here, in the format that the extension names",
     .common = true},
    {.name = "to",
     .type = OPTION_TEXT,
     .offset = offsetof(struct job_options, to),
     .argument = "FORMAT",
     .help = "what to write (default: svg)",
     .common = true},
    {.name = "diff",
     .type = OPTION_TEXTS,
     .offset = offsetof(struct job_options, baselines),
     .argument = "BEFORE",
     .help = "compare with this profile, or folder of runs",
     .common = true},
    {.name = "before",
     .type = OPTION_TEXTS,
     .offset = offsetof(struct job_options, before),
     .argument = "FILE...",
     .help = "the runs of the baseline, to compare with those of --after",
     .takes_list = true},
    {.name = "after",
     .type = OPTION_TEXTS,
     .offset = offsetof(struct job_options, after),
     .argument = "FILE...",
     .help = "the runs of the new version",
     .takes_list = true},
    {.name = "report",
     .type = OPTION_TEXT,
     .offset = offsetof(struct job_options, report),
     .argument = "DIR",
     .help = "write pages and CI summaries for many profiles into DIR",
     .common = true},
    {.name = "live",
     .type = OPTION_FLAG,
     .offset = offsetof(struct job_options, live),
     .help = "with --to top: redraw for each batch of `fold --every`"},
    {0},
};

static const struct option_group job_group = {
    .title = "Output", .specs = job_specs, .size = sizeof(struct job_options)};

static void print_more_help(FILE *stream, bool all)
{
    output_type_print_list(stream, all);
    if (!all)
        return;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    format_add_names(&names);
    fprintf(stream, "\nInputs (--from), unless they still need fold to name their addresses:\n  %s\n",
            buffer_text(&names));
}

/* Ends with NULL. The caller frees it. */
static const struct option_group **list_groups(void)
{
    static const struct option_group *const own[] = {&job_group,        &load_group, &filter_group,
                                                     &comparison_group, &gate_group, &history_group};
    ARRAY(const struct option_group *) groups = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        ARRAY_PUSH(&groups, own[i]);
    for (const struct view *const *view = view_table(); *view; view++)
        for (const struct option_group *const *group = (*view)->groups; group && *group; group++)
            ARRAY_PUSH(&groups, *group);
    ARRAY_PUSH(&groups, NULL);
    return groups.items;
}

static bool check_job(const struct job_options *job, const struct analysis_settings *settings,
                      const struct paths sides[SIDES], struct error *error)
{
    if (job->report && (job->to || job->output || job->live))
        return error_usage(error, "--report chooses its own outputs, so it goes without --to, -o and --live");
    for (const struct option_spec *spec = history_group.specs; spec->name; spec++)
        if (options_given(settings->options, spec->name) &&
            !(job->report && options_given(settings->options, "history")))
            return error_usage(error, "--%s goes with --report DIR --history DIR", spec->name);
    const struct gate_options *gate = options_values(settings->options, &gate_group);
    if (job->live && (!job->to || strcmp(job->to, "top") != 0))
        return error_usage(error, "--live goes with --to top");
    if (job->live && (job->output || sides[SIDE_BEFORE].count || sides[SIDE_AFTER].count > 1 || gate->budgets.count ||
                      gate_needs_baseline(settings->gate)))
        return error_usage(error, "--live shows one stream on standard output, so it goes without -o, --diff, "
                                  "--fail-over and --budget");
    size_t from_stdin = 0;
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            from_stdin += strcmp(sides[side].items[i], "-") == 0;
    if (from_stdin && job->report)
        return error_usage(error,
                           "--report needs files or folders: render --report DIR [--diff BASELINE_DIR] INPUT...");
    if (from_stdin > 1)
        return error_usage(error, "standard input can be read only once");
    if (from_stdin && isatty(STDIN_FILENO))
        return error_usage(error, "no input: name a file, or pipe one in, as in `collect ./prog | fold | render > "
                                  "out.svg`; see --help");
    return true;
}

static bool render_one(const struct job_options *job, struct analysis_settings *settings,
                       const struct paths sides[SIDES], struct error *error)
{
    struct output_type type;
    CLEANUP(output_deinit) struct output output = {0};
    if (!output_type_choose(&type, job->to, job->output, error) ||
        !output_type_prepare(type, settings, sides[SIDE_BEFORE].count, error) ||
        !output_init(&output, job->output, output_type_is_binary(type), error))
        return false;
    if (job->live)
        return live_show(settings, sides[SIDE_AFTER].items[0], output.stream, error) && output_commit(&output, error);

    CLEANUP(analysis_deinit) struct analysis analysis = {0};
    bool loaded = analysis_init(&analysis, settings, sides, NULL, error);
    if (analysis.was_filtered)
        filter_warn_of_unused(settings->filter, settings->diagnostics);
    if (!loaded)
        return false;
    if (gate_needs_baseline(settings->gate) && !analysis.comparison)
        return error_usage(error,
                           "--fail-over needs a baseline: use `collect --against`, add --diff BEFORE, or use --budget");
    gate_warn_of_unused(settings->gate, settings->diagnostics);
    for (const struct option_spec *spec = comparison_group.specs; spec->name && !analysis.comparison; spec++)
        if (options_given(settings->options, spec->name))
            diagnostics_warn(settings->diagnostics, "--%s has no effect without --diff", spec->name);
    struct view_input input = view_input_of(&analysis, settings);
    input.colour = diagnostics_may_colour(output.stream);
    if (!output_type_write(type, &input, output.stream, error) || !output_commit(&output, error))
        return false;
    CLEANUP(buffer_deinit) struct buffer rounds = {0};
    if (analysis.verdict.pairing) {
        verdict_add_rounds(&rounds, &analysis.verdict);
        diagnostics_note(settings->diagnostics, "%s", buffer_text(&rounds));
    }
    if (analysis.verdict.fails) {
        error_fill(error, EXIT_GATE, 0, "%s", input.verdict);
        return false;
    }
    if (input.verdict)
        diagnostics_note(settings->diagnostics, "%s", input.verdict);
    return true;
}

static bool run_job(struct analysis_settings *settings, struct error *error)
{
    const struct job_options *job = options_values(settings->options, &job_group);
    struct paths sides[SIDES] = {{job->baselines.items, job->baselines.count}};
    sides[SIDE_AFTER].items = (const char *const *)options_operands(settings->options, &sides[SIDE_AFTER].count);
    if (job->before.count || job->after.count) {
        if (!job->before.count || !job->after.count || sides[SIDE_BEFORE].count || sides[SIDE_AFTER].count)
            return error_usage(error,
                               "--before FILE... and --after FILE... go together, without --diff or other files");
        sides[SIDE_BEFORE] = (struct paths){job->before.items, job->before.count};
        sides[SIDE_AFTER] = (struct paths){job->after.items, job->after.count};
    }
    static const char *const standard_input[] = {"-"};
    if (!sides[SIDE_AFTER].count)
        sides[SIDE_AFTER] = (struct paths){standard_input, 1};
    if (!check_job(job, settings, sides, error))
        return false;
    interrupt_survive_once();
    mapped_fault_explain();
    return job->report ? batch_run(settings, job->report, sides, error) : render_one(job, settings, sides, error);
}

static bool run(const struct options *options, const struct diagnostics *diagnostics, struct error *error)
{
    struct filter *filter = filter_create(options_values(options, &filter_group), error);
    struct gate *gate = filter ? gate_create(options_values(options, &gate_group), error) : NULL;
    struct analysis_settings settings = {
        .filter = filter, .gate = gate, .options = options, .diagnostics = diagnostics, .comparisons = 1};
    bool done = gate && loader_init(&settings.loader, options_values(options, &load_group), diagnostics, error) &&
                run_job(&settings, error);
    loader_deinit(&settings.loader);
    gate_destroy(gate);
    filter_destroy(filter);
    return done;
}

/* A profile may be drawn or exported again in its own place, but not filtered or compared. */
static bool may_replace(const struct options *options, const char *path)
{
    const struct job_options *job = options_values(options, &job_group);
    struct output_type type;
    struct error ignored;
    if (job->baselines.count || job->before.count || options_given(options, "time") ||
        options_given(options, "thread") || options_first_given(options, filter_group.specs) ||
        !output_type_choose(&type, job->to, path, &ignored))
        return false;
    const char *name = type.format ? type.format->name : type.view->name;
    return format_of_file_is(path, strcmp(name, "html") == 0 ? "svg" : name);
}

int main(int argc, char **argv)
{
    memory_favour_speed();
    const struct option_group **groups = list_groups();
    const struct command command = {
        .name = "render",
        .summary = "draw, report, export or compare folded profiles",
        .usage = "[OPTION...] [FILE...]",
        .examples = "  collect ./prog | fold | render > out.svg\n"
                    "  render --to top prog.folded\n"
                    "  collect --against ./old -- ./new | fold | render --fail-over 1 > diff.svg\n"
                    "  render --before old-*.folded --after new-*.folded -o diff.html\n"
                    "  render --report site --diff baseline/ profiles/\n",
        .groups = groups,
        .print_more_help = print_more_help,
        .may_replace = may_replace,
    };
    struct diagnostics diagnostics = {.tool = command.name, .stream = stderr};
    struct error error = {0};
    struct options *options = options_create(&command, argc, argv, &error);
    diagnostics.quiet = options && options_quiet(options);
    bool done = options &&
                (options_answer(options, stdout) ? output_commit_standard(&error) : run(options, &diagnostics, &error));
    options_destroy(options);
    free(groups);
    return done ? EXIT_DONE : diagnostics_fail(&diagnostics, &error);
}

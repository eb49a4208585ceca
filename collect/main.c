#include "collect/engines/table/engine_list.h"
#include "collect/machine/doctor.h"
#include "collect/machine/event_listing.h"
#include "collect/run/driver.h"
#include "collect/run/pair/pair.h"
#include "formats/core/output.h"

static const char examples[] = "  collect ./prog | fold | render > out.svg\n"
                               "  collect -z -o prog.rec ./prog --its-flag\n"
                               "  collect -p 1234 -d 10 | fold | render > out.svg\n"
                               "  collect --against ./old ./new | fold | render --fail-over 1 > diff.svg\n"
                               "  collect --stat ./prog\n";

struct questions {
    bool list, doctor;
};

static const struct option_spec question_specs[] = {
    {"list", 0, OPTION_FLAG, offsetof(struct questions, list),
     .help = "list the events that work here, or those with a given word in their name", .common = true},
    {"doctor", 0, OPTION_FLAG, offsetof(struct questions, doctor),
     .help = "say what this machine allows, and how to allow more", .common = true},
    {0},
};

static const struct option_group question_options = {"This machine", question_specs, sizeof(struct questions), NULL};

static bool answer(const struct questions *questions, const struct options *options, struct error *error)
{
    const struct stream_settings *settings = options_values(options, &stream_options);
    CLEANUP(output_deinit) struct output output = {0};
    if (!output_init(&output, settings->path, false, error))
        return false;
    if (questions->doctor)
        doctor_print(output.stream);
    return (!questions->list || event_listing_print(options, output.stream, error)) && output_commit(&output, error);
}

static int run(const struct options *options, const struct diagnostics *diagnostics)
{
    const struct questions *questions = options_values(options, &question_options);
    struct error error;
    if (pair_is_asked(options) && (questions->list || questions->doctor))
        error_fill(&error, EXIT_USAGE, 0, "--list and --doctor run no program, so there is none to compare");
    else if (pair_is_asked(options))
        return pair_run(options, diagnostics);
    else if (!questions->list && !questions->doctor)
        return driver_run(&(struct driver_job){.command = options_operands(options, NULL)}, options, diagnostics);
    else if (answer(questions, options, &error))
        return EXIT_DONE;
    return diagnostics_fail(diagnostics, &error);
}

int main(int argc, char **argv)
{
    enum {
        OWN_GROUPS = 5
    };
    const struct option_group *groups[OWN_GROUPS + ENGINE_MAX_COUNT + 2] = {
        &target_options, &stream_options, &sampling_options, &driver_options, &pair_options};
    struct engine_list engines = engine_list_all();
    size_t count = OWN_GROUPS;
    for (size_t i = 0; i < engines.count; i++)
        if (engines.items[i]->options)
            groups[count++] = engines.items[i]->options;
    groups[count] = &question_options;
    const struct command command = {.name = "collect",
                                    .summary = "sample the stacks of a program, for fold to read",
                                    .usage = "[OPTION...] [--] PROGRAM [ARGUMENT...]",
                                    .examples = examples,
                                    .groups = groups,
                                    .stops_at_operand = true};
    struct diagnostics diagnostics = {.tool = command.name, .stream = stderr};
    struct error error;
    struct options *options = options_create(&command, argc, argv, &error);
    if (!options)
        return diagnostics_fail(&diagnostics, &error);
    diagnostics.quiet = options_quiet(options);
    int status = EXIT_DONE;
    if (!options_answer(options, stdout))
        status = run(options, &diagnostics);
    else if (!output_commit_standard(&error))
        status = diagnostics_fail(&diagnostics, &error);
    options_destroy(options);
    return status;
}

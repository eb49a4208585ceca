#include "collect/engine.h"
#include "collect/recording.h"

static const char examples[] = "  collect ./prog | fold | render > out.svg\n"
                               "  collect -z -o prog.rec ./prog --its-flag\n"
                               "  collect -p 1234 -d 10 | fold | render > out.svg\n"
                               "  collect --stat ./prog\n";

int main(int argc, char **argv)
{
    enum {
        OWN_GROUPS = 4
    };
    const struct option_group *groups[OWN_GROUPS + ENGINE_MAX_COUNT + 1] = {&target_options, &recorder_options,
                                                                            &sampling_options, &recording_options};
    struct engine_list engines = engine_list_all();
    for (size_t i = 0, count = OWN_GROUPS; i < engines.count; i++)
        if (engines.items[i]->options)
            groups[count++] = engines.items[i]->options;
    const struct command command = {.name = "collect",
                                    .summary = "Samples the stacks of a program, for fold to read.",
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
    int status = options_answer(options, stdout) ? EXIT_DONE : recording_run(options, &diagnostics);
    options_destroy(options);
    return status;
}

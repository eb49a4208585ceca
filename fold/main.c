#include "fold/flags.h"
#include "fold/gather.h"
#include "fold/pack.h"
#include "fold/system_fold.h"
#include "formats/core/interrupt.h"
#include "formats/core/mapped_fault.h"
#include "formats/core/output.h"

static bool run(const struct options *options, const struct diagnostics *diagnostics, struct error *error)
{
    struct fold_flags flags;
    CLEANUP(output_deinit) struct output output = {0};
    if (options_answer(options, stdout))
        return output_commit_standard(error);
    if (!fold_flags_init(&flags, options, diagnostics, error) ||
        !output_init(&output, flags.output->path, flags.output->pack, error))
        return false;
    interrupt_survive_once();
    mapped_fault_explain();
    char **paths = options_operands(options, NULL);
    if (!flags.output->pack)
        return gather_and_write(&flags, paths, &output, error);
    struct symbolizer_options symbols = fold_flags_symbolizer_options(&flags);
    return pack_recording(*paths ? *paths : "-", &symbols, &output, diagnostics, error);
}

int main(int argc, char **argv)
{
    struct diagnostics diagnostics = {.tool = "fold", .stream = stderr};
    struct error error;
    if (system_fold_is_meant(argv) && !system_fold_run(argv, &error))
        return diagnostics_fail(&diagnostics, &error);
    struct options *options = options_create(&fold_command, argc, argv, &error);
    diagnostics.quiet = options && options_quiet(options);
    bool done = options && run(options, &diagnostics, &error);
    options_destroy(options);
    return done ? EXIT_DONE : diagnostics_fail(&diagnostics, &error);
}

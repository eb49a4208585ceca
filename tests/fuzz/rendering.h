/* Runs render as its main does, but for the output, which goes nowhere. */
#pragma once

#include <stdlib.h>

#include "render/analysis/analysis.h"
#include "render/analysis/filter.h"
#include "render/analysis/gate/gate.h"
#include "render/views/output_type.h"

/* `argv` is a name, options and one file, and ends with NULL. */
static inline void fuzz_render(const char *to, char **argv)
{
    const struct option_group *groups[32] = {&load_group, &filter_group, &comparison_group, &gate_group};
    size_t count = 4;
    struct output_type type;
    struct error error = {0};
    if (!output_type_choose(&type, to, NULL, &error))
        abort();
    for (const struct option_group *const *group = type.view ? type.view->groups : NULL; group && *group; group++)
        groups[count++] = *group;
    int argc = 0;
    while (argv[argc])
        argc++;
    struct options *options = options_create(&(struct command){.name = "render", .groups = groups}, argc, argv, &error);
    FILE *sink = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!options || !sink)
        abort();
    struct diagnostics diagnostics = {.tool = "fuzz", .stream = sink};
    struct filter *filter = filter_create(options_values(options, &filter_group), &error);
    struct gate *gate = gate_create(options_values(options, &gate_group), &error);
    struct analysis_settings settings = {
        .filter = filter, .gate = gate, .options = options, .diagnostics = &diagnostics, .comparisons = 1};
    struct paths sides[SIDES] = {[SIDE_AFTER] = {(const char *const *)options_operands(options, NULL), 1}};
    struct analysis analysis = {0};
    if (loader_init(&settings.loader, &(struct load_options){.threads = 1}, &diagnostics, &error) &&
        output_type_prepare(type, &settings, false, &error) &&
        analysis_init(&analysis, &settings, sides, NULL, &error)) {
        struct view_input input = view_input_of(&analysis, &settings);
        output_type_write(type, &input, sink, &error);
    }
    analysis_deinit(&analysis);
    gate_destroy(gate);
    filter_destroy(filter);
    options_destroy(options);
    fclose(sink);
}

#include "render/batch/pages.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/core/output.h"
#include "render/batch/summaries.h"
#include "render/views/picture/thumbnail.h"
#include "render/views/view_table.h"

static const struct {
    const char *folder, *extension;
} files[] = {{"", "svg"}, {"", "html"}, {THUMBNAIL_FOLDER "/", "svg"}};

/* A small total gets two more decimals, so that rounding loses next to nothing. A mean has no timeline or order. */
static void take_mean(struct profile *profile, size_t runs)
{
    size_t count = profile_stack_count(profile);
    unsigned decimals = profile_decimals(profile),
             more = !decimals && profile_total_weight(profile) < 100000000 ? 2 : 0;
    uint64_t *weights = memory_alloc(count, sizeof *weights);
    for (stack_id id = 0; id < count; id++)
        weights[id] = (uint64_t)roundl((long double)profile_weight(profile, id) * (more ? 100 : 1) / runs);
    profile_drop_steps(profile);
    profile_clear_weights(profile);
    for (stack_id id = 0; id < count; id++)
        if (weights[id])
            profile_add_fraction(profile, id, weights[id], decimals + more, 0);
    free(weights);
    for (enum fact_count fact = 0; fact < FACT_COUNTS; fact++)
        profile->facts.counts[fact] = (profile->facts.counts[fact] + runs - 1) / runs;
    profile->facts.period = 0;
}

bool pages_write(const char *folder, const struct benchmark *benchmark, struct analysis *analysis,
                 const struct analysis_settings *settings, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer title = {0};
    buffer_add(&title, span_of(benchmark->name));
    size_t runs = benchmark->runs[SIDE_AFTER].count;
    if (analysis->profile && runs > 1) {
        bool is_chart = view_named("svg")->needs_order(settings->options);
        buffer_format(&title, is_chart ? " (%zu runs, one after another)" : " (mean of %zu runs)", runs);
        if (!is_chart)
            take_mean(analysis->profile, runs);
    }
    struct view_input input = view_input_of(analysis, settings);
    input.title = buffer_text(&title);
    input.index = "index.html";
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CLEANUP(buffer_deinit) struct buffer path = {0};
        CLEANUP(output_deinit) struct output output = {0};
        buffer_format(&path, "%s/%s%s.%s", folder, files[i].folder, benchmark->slug, files[i].extension);
        if (!output_init(&output, buffer_text(&path), false, error) ||
            !(files[i].folder[0] ? thumbnail_write : view_named(files[i].extension)->write)(&input, output.stream,
                                                                                            error) ||
            !output_commit(&output, error))
            return false;
    }
    return true;
}

static bool is_current(const struct benchmarks *benchmarks, struct span slug)
{
    for (size_t i = 0; i < benchmarks->count; i++)
        if (span_equal(span_of(benchmarks->items[i].slug), slug))
            return outcome_has_files(outcome_of(benchmarks, &benchmarks->items[i]));
    return false;
}

bool pages_remove_stale(const char *folder, const struct benchmarks *benchmarks, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer path = {0};
    buffer_format(&path, "%s/summary.json", folder);
    json_auto_t *summary = json_load_file(buffer_text(&path), 0, NULL);
    json_t *profiles = json_object_get(summary, "profiles");
    for (size_t at = 0; at < json_array_size(profiles); at++) {
        const char *page = json_string_value(json_object_get(json_array_get(profiles, at), "page"));
        if (!page || strchr(page, '/') || !span_ends_with(span_of(page), SPAN(".html")))
            continue;
        struct span slug = {page, strlen(page) - strlen(".html")};
        for (size_t i = 0; i < COUNT_OF(files) && !is_current(benchmarks, slug); i++) {
            path.size = 0;
            buffer_format(&path, "%s/%s%.*s.%s", folder, files[i].folder, SPAN_ARGS(slug), files[i].extension);
            if (unlink(buffer_text(&path)) != 0 && errno != ENOENT)
                return error_system(error, errno, "cannot remove the earlier report's %s", path.data);
        }
    }
    return true;
}

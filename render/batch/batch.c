#include "render/batch/batch.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "formats/core/output.h"
#include "render/batch/pages.h"
#include "render/batch/summaries.h"
#include "render/views/output_type.h"

struct batch {
    struct analysis_settings settings;
    const char *folder;
    struct benchmarks benchmarks;
    struct history history; /* without --history, its folder is NULL */
    atomic_size_t next;
};

static bool make_folders(const char *folder, const char *inner, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer path = {0};
    buffer_format(&path, "%s/%s/", folder, inner);
    for (char *slash = buffer_text(&path); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path.data, 0777) != 0 && errno != EEXIST)
            return error_system(error, errno, "cannot make the folder %s", path.data);
    }
    return true;
}

static void judge_history(const struct batch *batch, struct benchmark *benchmark, struct analysis *analysis)
{
    const struct analysis_settings *settings = &batch->settings;
    benchmark->summary = analysis->comparison
                             ? profile_summary_of_comparison(analysis->comparison)
                             : profile_summary_of_runs(analysis->profile, benchmark->runs[SIDE_AFTER].count);
    trend_init(&benchmark->trend, &batch->history, benchmark->name, benchmark->summary,
               options_values(settings->options, &comparison_group), settings->comparisons);
    trend_sum(&benchmark->trend, &analysis->verdict.history);
    gate_judge_history(settings->gate, &analysis->verdict);
    analysis_put_in_words(analysis);
}

static void make_benchmark(const struct batch *batch, struct benchmark *benchmark)
{
    struct paths sides[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        sides[side] = (struct paths){benchmark->runs[side].items, benchmark->runs[side].count};
    CLEANUP(analysis_deinit) struct analysis analysis = {0};
    struct error error = {0};
    if (analysis_init(&analysis, &batch->settings, sides, benchmark->name, &error)) {
        benchmark->total = analysis.comparison
                               ? analysis.verdict.total.after
                               : profile_amount(analysis.profile, profile_total_weight(analysis.profile)) /
                                     (double)sides[SIDE_AFTER].count;
        if (batch->history.folder)
            judge_history(batch, benchmark, &analysis);
        if (pages_write(batch->folder, benchmark, &analysis, &batch->settings, &error)) {
            benchmark->verdict = analysis.verdict;
            analysis.verdict = (struct verdict){0};
            return;
        }
    }
    benchmark->problem = memory_format("%s", error.message);
}

static void *work(void *context)
{
    struct batch *batch = context;
    for (size_t at; (at = atomic_fetch_add(&batch->next, 1)) < batch->benchmarks.count;) {
        struct benchmark *benchmark = &batch->benchmarks.items[at];
        if (!benchmark->problem && benchmark->runs[SIDE_AFTER].count)
            make_benchmark(batch, benchmark);
    }
    return NULL;
}

/* --cp keeps its colours in one file, which only one picture at a time may update. */
static void make_benchmarks(struct batch *batch)
{
    unsigned *allowed = &batch->settings.loader.read.threads;
    size_t count = options_given(batch->settings.options, "cp") ? 1 : *allowed, started = 0;
    if (count > batch->benchmarks.count)
        count = batch->benchmarks.count;
    *allowed /= count ? (unsigned)count : 1;
    pthread_t *threads = memory_alloc(count + 1, sizeof *threads);
    while (started + 1 < count && pthread_create(&threads[started], NULL, work, batch) == 0)
        started++;
    work(batch);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}

static bool write_summaries(const struct batch *batch, struct error *error)
{
    static const struct {
        const char *name;
        void (*write)(const struct benchmarks *benchmarks, FILE *stream);
    } files[] = {
        {"index.html", summary_write_page},
        {"summary.md", summary_write_markdown},
        {"summary.json", summary_write_json},
        {"junit.xml", summary_write_junit},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CLEANUP(buffer_deinit) struct buffer path = {0};
        CLEANUP(output_deinit) struct output output = {0};
        buffer_format(&path, "%s/%s", batch->folder, files[i].name);
        if (!output_init(&output, buffer_text(&path), false, error))
            return false;
        files[i].write(&batch->benchmarks, output.stream);
        if (!output_commit(&output, error))
            return false;
    }
    return true;
}

/* Says what needs attention, and then the tally, as the error if there is to be one. */
static bool conclude(const struct batch *batch, struct error *error)
{
    const struct benchmarks *benchmarks = &batch->benchmarks;
    const struct diagnostics *diagnostics = batch->settings.diagnostics;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    bool gate_failed = false;
    for (size_t i = 0; i < benchmarks->count; i++) {
        const struct benchmark *benchmark = &benchmarks->items[i];
        enum outcome outcome = outcome_of(benchmarks, benchmark);
        text.size = 0;
        buffer_format(&text, "%s: %s: ", benchmark->name, outcome_name(outcome));
        outcome_add_reason(&text, benchmarks, benchmark);
        gate_failed |= benchmark->verdict.fails;
        if (benchmark->problem || benchmark->verdict.fails) {
            error_fill(error, EXIT_BAD_INPUT, 0, "%s", buffer_text(&text));
            diagnostics_fail(diagnostics, error);
        } else if (outcome < OUTCOME_UNCHANGED) {
            diagnostics_note(diagnostics, "%s", buffer_text(&text));
        }
    }
    text.size = 0;
    outcome_add_tally(&text, benchmarks);
    bool bad_input = outcome_count(benchmarks, OUTCOME_ERROR);
    error_fill(error, bad_input ? EXIT_BAD_INPUT : EXIT_GATE, 0, "%s; see %s/index.html", buffer_text(&text),
               batch->folder);
    if (bad_input || gate_failed)
        return false;
    diagnostics_note(diagnostics, "%s", error->message);
    return true;
}

static bool save_history(struct batch *batch, struct error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->benchmarks.count; i++) {
        const struct benchmark *benchmark = &batch->benchmarks.items[i];
        if (benchmark->summary) {
            history_add(&batch->history, benchmark->name, benchmark->summary);
            count++;
        }
    }
    return !count || (make_folders(batch->history.folder, "", error) && history_save(&batch->history, error));
}

static bool check_compared(const struct batch *batch, struct error *error)
{
    const struct gate_options *gate = options_values(batch->settings.options, &gate_group);
    for (size_t i = 0; i < batch->benchmarks.count; i++) {
        const struct benchmark *benchmark = &batch->benchmarks.items[i];
        if (gate->fail_over_elapsed >= 0 ? benchmark->verdict.compared : outcome_was_compared(benchmark))
            return true;
    }
    if (batch->benchmarks.has_baseline)
        return error_set(error, "no profile has a baseline of its name, so the gate compared nothing");
    if (batch->history.folder && gate->fail_over_elapsed < 0)
        return error_set(error,
                         "the history starts at this commit and there is no baseline, so the gate compared nothing");
    return error_usage(
        error, "--fail-over needs a baseline: use `collect --against`, add --diff BASELINE_DIR, or use --budget");
}

static bool run_batch(struct batch *batch, struct error *error)
{
    size_t present = 0, pairs = 0;
    for (size_t i = 0; i < batch->benchmarks.count; i++) {
        const struct benchmark *benchmark = &batch->benchmarks.items[i];
        present += benchmark->origins[SIDE_AFTER] != NULL;
        pairs += benchmark->runs[SIDE_BEFORE].count && benchmark->runs[SIDE_AFTER].count;
    }
    if (!present)
        return error_set(error, "there are no profiles in the folders given");
    batch->settings.comparisons = pairs ? pairs : present;
    if (!make_folders(batch->folder, THUMBNAIL_FOLDER, error))
        return false;
    make_benchmarks(batch);
    for (size_t i = 0; i < batch->benchmarks.count; i++)
        batch->benchmarks.has_baseline |= batch->benchmarks.items[i].verdict.compared;
    filter_warn_of_unused(batch->settings.filter, batch->settings.diagnostics);
    gate_warn_of_unused(batch->settings.gate, batch->settings.diagnostics);
    return save_history(batch, error) && pages_remove_stale(batch->folder, &batch->benchmarks, error) &&
           write_summaries(batch, error) && conclude(batch, error) &&
           (!gate_needs_baseline(batch->settings.gate) || check_compared(batch, error));
}

bool batch_run(const struct analysis_settings *settings, const char *folder, const struct paths sides[SIDES],
               struct error *error)
{
    const struct view *page = view_named("html");
    if (!folder[0])
        return error_usage(error, "--report needs the name of a folder");
    const struct history_options *history = options_values(settings->options, &history_group);
    if (history->folder && !history->folder[0])
        return error_usage(error, "--history needs the name of a folder");
    if (history->folder && options_given(settings->options, "normalize"))
        return error_usage(error, "--history follows the total, so it goes without --normalize");
    struct batch batch = {.settings = *settings, .folder = folder};
    if (!output_type_prepare((struct output_type){.view = page}, &batch.settings, sides[SIDE_BEFORE].count, error))
        return false;
    bool done = (!history->folder || history_init(&batch.history, history, error)) &&
                benchmarks_init(&batch.benchmarks, sides, folder, error) && run_batch(&batch, error);
    benchmarks_deinit(&batch.benchmarks);
    history_deinit(&batch.history);
    return done;
}

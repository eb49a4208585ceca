#include "render/batch/benchmarks.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "formats/core/text.h"
#include "render/analysis/folder.h"

enum {
    LONGEST_SLUG = 100
};

struct lister {
    struct benchmarks *benchmarks;
    struct interner names; /* an id is one more than the benchmark's place */
    struct stat skipped;
    enum side side;
};

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_skipped(const struct lister *lister, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == lister->skipped.st_ino &&
           status.st_dev == lister->skipped.st_dev;
}

static bool drop_extension(struct span *name, const char *const *extensions)
{
    for (; extensions && *extensions; extensions++) {
        size_t size = strlen(*extensions) + 1;
        if (name->size > size && span_end(*name)[-(ptrdiff_t)size] == '.' &&
            span_ends_with(*name, span_of(*extensions))) {
            name->size -= size;
            return true;
        }
    }
    return false;
}

/* Only extensions that are known go, so that "sort.small" and "sort.large" stay apart. */
static struct span name_of(const char *path, bool folder)
{
    static const char *const packed[] = {"gz", "zst", NULL};
    static const char *const general[] = {"txt", "json", "svg", "prof", "out", "cpuprofile", "xml", "stacks", NULL};
    struct span name = span_of(path);
    while (name.size > 1 && span_ends_with(name, SPAN("/")))
        name.size--;
    name = span_basename(name);
    if (folder)
        return name.size ? name : SPAN("/");
    drop_extension(&name, packed);
    drop_extension(&name, general);
    for (const struct format *const *format = format_table(); *format; format++)
        if (drop_extension(&name, (*format)->extensions))
            break;
    return name.size ? name : SPAN("profile");
}

static bool list_folder(struct lister *lister, const char *folder, struct option_texts *paths, struct error *error)
{
    size_t kept = paths->count;
    if (!folder_list(folder, paths, &lister->benchmarks->paths))
        return error_system(error, errno, "cannot list %s", folder);
    for (size_t i = kept; i < paths->count; i++)
        if (!is_skipped(lister, paths->items[i]))
            paths->items[kept++] = paths->items[i];
    paths->count = kept;
    return true;
}

static struct benchmark *benchmark_named(struct lister *lister, struct span name)
{
    uint32_t id = interner_add(&lister->names, name);
    if (id > lister->benchmarks->count)
        ARRAY_PUSH(lister->benchmarks, (struct benchmark){.name = text_copy_printable(name)});
    return &lister->benchmarks->items[id - 1];
}

static void set_problem(struct benchmark *benchmark, const struct error *error)
{
    if (!benchmark->problem)
        benchmark->problem = memory_format("%s", error->message);
}

/* Repeating --diff adds runs to the baseline. Two inputs of one name are more likely a mistake. */
static void add_benchmark(struct lister *lister, const char *path)
{
    bool folder = is_folder(path);
    struct benchmark *benchmark = benchmark_named(lister, name_of(path, folder));
    struct option_texts *runs = &benchmark->runs[lister->side];
    const char *earlier = benchmark->origins[lister->side];
    struct error error = {0};
    if (earlier && lister->side == SIDE_AFTER)
        error_fill(&error, EXIT_BAD_INPUT, 0,
                   "%s and %s have the same name; rename one, or put the runs of one "
                   "benchmark in a subfolder",
                   earlier, path);
    else if (!folder)
        ARRAY_PUSH(runs, path);
    else if (list_folder(lister, path, runs, &error) && !runs->count)
        error_fill(&error, EXIT_BAD_INPUT, 0, "%s: this folder has no profiles", path);
    benchmark->origins[lister->side] = path;
    if (error.message[0])
        set_problem(benchmark, &error);
}

/* A folder that a shell's * has named holds the runs of one benchmark if the baseline has one of its name. */
static bool add_operand(struct lister *lister, const char *path, struct error *error)
{
    struct stat status;
    if (lister->side == SIDE_BEFORE && stat(path, &status) != 0)
        return error_system(error, errno, "cannot read the baseline %s", path);
    uint32_t known = interner_find(&lister->names, name_of(path, true));
    bool holds_runs = lister->side == SIDE_AFTER && known &&
                      lister->benchmarks->items[known - 1].origins[SIDE_BEFORE] &&
                      is_folder(lister->benchmarks->items[known - 1].origins[SIDE_BEFORE]);
    if (!is_folder(path) || holds_runs) {
        add_benchmark(lister, path);
        return true;
    }
    struct option_texts paths = {0};
    if (!list_folder(lister, path, &paths, error)) {
        if (lister->side == SIDE_BEFORE)
            return false;
        add_benchmark(lister, path);
    }
    for (size_t i = 0; i < paths.count; i++)
        add_benchmark(lister, paths.items[i]);
    free(paths.items);
    return true;
}

static int compare_benchmarks(const void *a, const void *b)
{
    return strcmp(((const struct benchmark *)a)->name, ((const struct benchmark *)b)->name);
}

static bool claim_slug(struct interner *taken, struct span slug)
{
    CLEANUP(buffer_deinit) struct buffer lower = {0};
    for (size_t i = 0; i < slug.size; i++)
        buffer_add_byte(&lower, (char)tolower((unsigned char)slug.data[i]));
    uint32_t count = interner_count(taken);
    return interner_add(taken, buffer_span(&lower)) == count;
}

static void give_slugs(struct benchmarks *benchmarks)
{
    CLEANUP(interner_deinit) struct interner taken = {0};
    claim_slug(&taken, SPAN("index"));
    for (size_t i = 0; i < benchmarks->count; i++) {
        struct buffer slug = {0};
        for (const char *at = benchmarks->items[i].name; *at && slug.size < LONGEST_SLUG; at++)
            buffer_add_byte(&slug, isalnum((unsigned char)*at) || (slug.size && strchr(".-", *at)) ? *at : (char)'_');
        for (size_t stem = slug.size, number = 2; !claim_slug(&taken, buffer_span(&slug)); number++) {
            slug.size = stem;
            buffer_format(&slug, "-%zu", number);
        }
        benchmarks->items[i].slug = buffer_text(&slug);
    }
}

bool benchmarks_init(struct benchmarks *benchmarks, const struct paths sides[SIDES], const char *skipped,
                     struct error *error)
{
    *benchmarks = (struct benchmarks){.has_baseline = sides[SIDE_BEFORE].count};
    struct lister lister = {.benchmarks = benchmarks};
    if (stat(skipped, &lister.skipped) != 0)
        lister.skipped = (struct stat){0};
    bool done = true;
    for (lister.side = 0; lister.side < SIDES; lister.side++)
        for (size_t i = 0; i < sides[lister.side].count && done; i++)
            done = add_operand(&lister, sides[lister.side].items[i], error);
    interner_deinit(&lister.names);
    memory_sort(benchmarks->items, benchmarks->count, sizeof benchmarks->items[0], compare_benchmarks);
    give_slugs(benchmarks);
    return done;
}

void benchmarks_deinit(struct benchmarks *benchmarks)
{
    for (size_t i = 0; i < benchmarks->count; i++) {
        struct benchmark *benchmark = &benchmarks->items[i];
        free(benchmark->name);
        free(benchmark->slug);
        free(benchmark->problem);
        free(benchmark->runs[SIDE_BEFORE].items);
        free(benchmark->runs[SIDE_AFTER].items);
        verdict_deinit(&benchmark->verdict);
        json_decref(benchmark->summary);
        trend_deinit(&benchmark->trend);
    }
    free(benchmarks->items);
    arena_deinit(&benchmarks->paths);
}

#include "render/analysis/history/history.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include "formats/core/interner.h"
#include "formats/core/output.h"
#include "formats/core/text.h"
#include "render/analysis/folder.h"
#include "render/analysis/history/profile_summary.h"

#define KIND "history"

enum {
    VERSION = 1,
    MICROSECONDS = 1000000,
    SHORT_HASH = 8,
};

static const struct option_spec specs[] = {
    {.name = "history",
     .type = OPTION_TEXT,
     .offset = offsetof(struct history_options, folder),
     .argument = "DIR",
     .help = "with --report: keep a summary of each commit here, plot them, and gate their sum"},
    {.name = "commit",
     .type = OPTION_TEXT,
     .offset = offsetof(struct history_options, commit),
     .argument = "NAME",
     .help = "the commit that was measured (default: the CI job's, or git's HEAD)"},
    {.name = "base-commit",
     .type = OPTION_TEXT,
     .offset = offsetof(struct history_options, base_commit),
     .argument = "NAME",
     .help = "the commit that it follows (default: the last in the history)"},
    {.name = "pin",
     .type = OPTION_TEXT,
     .offset = offsetof(struct history_options, pin),
     .argument = "NAME",
     .help = "from now on, sum the changes since this commit (default: the first)"},
    {0},
};

const struct option_group history_group = {.title = "History", .specs = specs, .size = sizeof(struct history_options)};

/* Takes the document. */
static bool add_job(struct history *history, json_t *document)
{
    struct history_job job = {.document = document, .place = SIZE_MAX};
    int version;
    bool valid =
        json_unpack(document, "{si ss s?s s?s sI so}", "version", &version, "commit", &job.commit, "base_commit",
                    &job.base_commit, "pin", &job.pin, "time_us", &job.time, "profiles", &job.profiles) == 0 &&
        version == VERSION && job.commit[0] && job.time < INT64_MAX && json_is_object(job.profiles);
    for (void *at = valid ? json_object_iter(job.profiles) : NULL; at; at = json_object_iter_next(job.profiles, at))
        valid &= profile_summary_unpack(json_object_iter_value(at), &(struct profile_summary){0});
    ARRAY_PUSH(&history->jobs, job);
    return valid;
}

static bool read_job(struct history *history, const char *path, struct error *error)
{
    json_error_t problem;
    json_auto_t *document = json_load_file(path, 0, &problem);
    if (!document)
        return error_set(error, "%s: %s; mend it, or remove it from the history", path, problem.text);
    const char *kind = json_string_value(json_object_get(document, "kind"));
    return !kind || strcmp(kind, KIND) != 0 || add_job(history, json_incref(document)) ||
           error_set(error, "%s is damaged, or from a later flamepipe; mend it, or remove it from the history", path);
}

static int compare_jobs(const void *a, const void *b)
{
    const struct history_job *first = a, *second = b;
    return first->time != second->time ? COMPARE(first->time, second->time) : strcmp(first->commit, second->commit);
}

static bool read_jobs(struct history *history, struct error *error)
{
    CLEANUP(arena_deinit) struct arena texts = {0};
    struct option_texts paths = {0};
    if (!folder_list(history->folder, &paths, &texts))
        return errno == ENOENT || error_system(error, errno, "cannot list the history %s", history->folder);
    bool done = true;
    for (size_t i = 0; i < paths.count && done; i++)
        if (span_ends_with(span_of(paths.items[i]), SPAN(".json")))
            done = read_job(history, paths.items[i], error);
    free(paths.items);
    if (done)
        memory_sort(history->jobs.items, history->jobs.count, sizeof history->jobs.items[0], compare_jobs);
    return done;
}

static void add_date(struct buffer *out, json_int_t time)
{
    struct tm parts = {0};
    gmtime_r(&(time_t){time / MICROSECONDS}, &parts);
    out->size += strftime(buffer_reserve(out, 64), 64, "%Y%m%d-%H%M%S", &parts);
}

/* Outside a CI job and a repository, each job counts as a commit. */
static void add_default_commit(struct buffer *out, json_int_t time)
{
    const char *stated = getenv("GITHUB_SHA") ? getenv("GITHUB_SHA") : getenv("CI_COMMIT_SHA");
    if (stated && stated[0]) {
        buffer_add(out, span_of(stated));
        return;
    }
    char hash[80] = "";
    FILE *git = popen("git rev-parse -q --verify HEAD 2>/dev/null", "re"); // NOLINT(cert-env33-c): a fixed command
    if (git && fgets(hash, sizeof hash, git))
        buffer_add(out, span_trim(span_of(hash)));
    if (git)
        pclose(git);
    if (!out->size) {
        add_date(out, time);
        buffer_format(out, ".%06d", (int)(time % MICROSECONDS));
    }
}

static json_t *of_name(const char *name)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_add_printable(&text, span_of(name ? name : ""));
    return text.size ? json_string(buffer_text(&text)) : NULL;
}

static void add_this_job(struct history *history, const struct history_options *options)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_int_t time = (json_int_t)now.tv_sec * MICROSECONDS + now.tv_nsec / 1000;
    /* Another machine's clock may be ahead. */
    if (history->jobs.count && history->jobs.items[history->jobs.count - 1].time >= time)
        time = history->jobs.items[history->jobs.count - 1].time + 1;
    CLEANUP(buffer_deinit) struct buffer commit = {0};
    if (options->commit && options->commit[0])
        buffer_add(&commit, span_of(options->commit));
    else
        add_default_commit(&commit, time);
    add_job(history, json_pack("{si ss so so* so* sI s{}}", "version", VERSION, "kind", KIND, "commit",
                               of_name(buffer_text(&commit)), "base_commit", of_name(options->base_commit), "pin",
                               of_name(options->pin), "time_us", time, "profiles"));
}

static bool is_hash(const char *commit)
{
    return strlen(commit) >= 40 && !commit[strspn(commit, "0123456789abcdef")];
}

int history_short_size(const char *commit)
{
    return is_hash(commit) ? SHORT_HASH : (int)strlen(commit);
}

static bool is_called(const char *commit, const char *name)
{
    return strcmp(commit, name) == 0 || (is_hash(commit) && span_starts_with(span_of(commit), span_of(name)));
}

/* `firsts` has the first job of each commit. Returns the index of the commit that the one at `at` follows, or SIZE_MAX.
 * Two commits with one base are branches, so neither follows the other. */
static size_t find_base(const struct history_job *const *firsts, size_t at)
{
    const char *base = firsts[at]->base_commit;
    for (size_t i = at; base && i-- > 0;)
        if (is_called(firsts[i]->commit, base))
            return i;
    for (size_t i = at; i-- > 0;)
        if (!base || !firsts[i]->base_commit || strcmp(firsts[i]->base_commit, base) != 0)
            return i;
    return SIZE_MAX;
}

static void find_line(struct history *history)
{
    CLEANUP(interner_deinit) struct interner commits = {0};
    size_t jobs = history->jobs.count, count = 0;
    const struct history_job **firsts = memory_alloc(jobs, sizeof(struct history_job *));
    size_t *commit_of = memory_alloc(jobs, sizeof *commit_of), *places = memory_alloc(jobs, sizeof *places);
    for (size_t i = 0; i < jobs; i++) {
        commit_of[i] = interner_add(&commits, span_of(history->jobs.items[i].commit)) - 1;
        if (commit_of[i] == count)
            firsts[count++] = &history->jobs.items[i];
    }
    for (size_t at = commit_of[jobs - 1]; at != SIZE_MAX; at = find_base(firsts, at))
        places[at] = 1;
    for (size_t at = 0; at < count; at++) {
        if (places[at])
            ARRAY_PUSH(&history->line, firsts[at]->commit);
        places[at] = places[at] ? history->line.count - 1 : SIZE_MAX;
    }
    for (size_t i = 0; i < jobs; i++)
        history->jobs.items[i].place = places[commit_of[i]];
    free(places);
    free(commit_of);
    free(firsts);
}

/* The latest pin holds. A stored one whose commit has been removed leaves the first commit that is left. */
static bool find_pin(struct history *history, struct error *error)
{
    for (size_t i = history->jobs.count; i-- > 0;) {
        const struct history_job *job = &history->jobs.items[i];
        if (!job->pin || job->place == SIZE_MAX)
            continue;
        for (size_t place = 0; place < history->line.count; place++) {
            if (is_called(history->line.items[place], job->pin)) {
                history->pinned = place;
                return true;
            }
        }
        return i + 1 < history->jobs.count ||
               error_set(error, "--pin: the history %s has no commit %s that leads to this one", history->folder,
                         job->pin);
    }
    return true;
}

bool history_init(struct history *history, const struct history_options *options, struct error *error)
{
    history->folder = options->folder;
    if (!read_jobs(history, error))
        return false;
    add_this_job(history, options);
    find_line(history);
    return find_pin(history, error);
}

void history_deinit(struct history *history)
{
    for (size_t i = 0; i < history->jobs.count; i++)
        json_decref(history->jobs.items[i].document);
    free(history->jobs.items);
    free(history->line.items);
}

void history_add(struct history *history, const char *name, json_t *summary)
{
    json_object_set(history->jobs.items[history->jobs.count - 1].profiles, name, summary);
}

bool history_save(const struct history *history, struct error *error)
{
    const struct history_job *job = &history->jobs.items[history->jobs.count - 1];
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return error_system(error, errno, "cannot name a file in %s", history->folder);
    CLEANUP(buffer_deinit) struct buffer path = {0};
    CLEANUP(output_deinit) struct output output = {0};
    buffer_format(&path, "%s/", history->folder);
    add_date(&path, job->time);
    buffer_format(&path, "-%016" PRIx64 ".json", unique);
    if (!output_init(&output, buffer_text(&path), false, error))
        return false;
    json_dumpf(job->document, output.stream, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', output.stream);
    return output_commit(&output, error);
}

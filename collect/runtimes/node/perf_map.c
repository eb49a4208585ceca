#include "collect/runtimes/node/perf_map.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "collect/system/loop.h"
#include "collect/target/synthesize.h"
#include "formats/core/names/runtime_names.h"

#define READ_STEP (64 << 10)
/* Each isolate, which is the main thread or a worker, opens a log and then lists its builtins from this one on. */
#define FIRST_BUILTIN "Builtin:DeoptimizationEntry_Eager"
/* The map gives the first bytecode, which follows a header of 54 to 64 bytes. They are indexed with most of that. */
#define BYTECODE_LEAD 48
#define BYTECODE_PROBE 24
/* File times are coarse. */
#define FILE_TIME_SLACK_S 2

static bool asks_for_logs(struct span text)
{
    static const char *const options[] = {"--perf-", "--perf_basic_", "--perf_prof", "--prof", "--log-", "--log_"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *found = span_find(text, span_of(options[i]));
        if (found && !span_starts_with(span_between(found, span_end(text)), SPAN("--log-level")) &&
            !span_starts_with(span_between(found, span_end(text)), SPAN("--profile")))
            return true;
    }
    return false;
}

static void find_asker(struct perf_map *map, const struct followed *process)
{
    CLEANUP(buffer_deinit) struct buffer arguments = {0};
    CLEANUP(buffer_deinit) struct buffer variables = {0};
    procfs_read(&arguments, "/proc/%d/cmdline", process->pid);
    procfs_read(&variables, "/proc/%d/environ", process->pid);
    bool has_gone = arguments.size == 0;
    if (has_gone) {
        target_describe(process->run->target, &arguments);
        buffer_format(&arguments, " %s", getenv("NODE_OPTIONS") ?: "");
    }
    for (struct span rest = buffer_span(&variables), variable; span_take_field(&rest, '\0', &variable);)
        if (span_take(&variable, SPAN("NODE_OPTIONS=")))
            buffer_add(&arguments, variable);
    bool is_users = !process->follower->has_set_variables || asks_for_logs(buffer_span(&arguments));
    map->asker = is_users ? ASKER_USER : has_gone ? ASKER_UNKNOWN : ASKER_WE;
}

/* Whether a finished log has none of what --prof and the like put there. */
static bool is_idle_log(const struct process_folder *folder, const char *name)
{
    char start[READ_STEP];
    struct stat status;
    int fd = process_folder_open(folder, name, &status);
    ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (fd >= 0)
        close(fd);
    return size >= 0 && !span_find((struct span){start, (size_t)size}, SPAN("\ncode-creation,"));
}

/* V8 opens a log in the working folder whenever it writes a map, and NODE_OPTIONS may not say otherwise. */
static void remove_logs(const struct perf_map *map, pid_t pid)
{
    CLEANUP(process_folder_deinit) struct process_folder folder;
    process_folder_init(&folder, pid, "cwd");
    char pattern[48];
    snprintf(pattern, sizeof pattern, "isolate-0x*-%u-v8.log", map->temporary.inner_pid);
    struct dirent **entries = NULL;
    int count = scandirat(folder.fd, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (fnmatch(pattern, name, 0) == 0 && (map->asker == ASKER_WE || is_idle_log(&folder, name)))
            unlinkat(folder.fd, name, 0);
        free(entries[i]);
    }
    free(entries);
}

/* A map may be left from an earlier process with the same pid. */
static bool is_stale(const struct followed *process, const struct stat *status)
{
    time_t age = (time_t)((loop_now() - process->run->target->child_start_time) / NS_PER_SECOND);
    return process->run->target->scope == SCOPE_PROGRAM && status->st_mtime < time(NULL) - age - FILE_TIME_SLACK_S;
}

static void open_new_file(struct perf_map *map, const struct followed *process)
{
    struct stat status;
    int fd = process_folder_open_map(&map->temporary, &status);
    if (fd < 0)
        return;
    if (is_stale(process, &status) ||
        (map->files.count && map->files.items[map->files.count - 1].inode == status.st_ino))
        close(fd);
    else
        ARRAY_PUSH(&map->files, (struct map_file){fd, status.st_ino, 0});
}

/* `address` is that of the first builtin, as the map has it. */
static void find_copies(struct perf_map *map, pid_t pid, uint64_t address)
{
    CLEANUP(buffer_deinit) struct buffer maps = {0};
    struct perf_mapping listed = {0}, other;
    synthesize_read_maps(&maps, (uint32_t)pid, (uint32_t)pid);
    for (struct span rest = buffer_span(&maps); synthesize_next_mapping(&rest, &other);)
        listed = address - other.start < other.size ? other : listed;
    map->copies.count = 0;
    for (struct span rest = buffer_span(&maps); listed.inode && synthesize_next_mapping(&rest, &other);)
        if (other.protection & PROT_EXEC && other.start != listed.start && span_equal(other.path, listed.path))
            ARRAY_PUSH(&map->copies,
                       (struct builtins_copy){other.start, other.size, listed.start - listed.offset + other.offset});
}

/* Returns whether an isolate has begun. */
static bool take_line(struct perf_map *map, pid_t pid, struct span line)
{
    uint64_t start, size;
    struct v8_name name;
    span_take(&line, SPAN("0x"));
    if (!span_take_hex(&line, &start) || !span_take(&line, SPAN(" ")) || !span_take_hex(&line, &size) ||
        !span_take(&line, SPAN(" ")))
        return false;
    bool is_v8 = name_parse_v8(line, &name);
    map->is_foreign |= !is_v8 && !map->is_v8;
    map->is_v8 |= !map->is_foreign;
    if (!is_v8)
        return false;
    bool is_first = span_equal(line, SPAN(FIRST_BUILTIN));
    if (is_first)
        find_copies(map, pid, start);
    code_index_add(&map->codes, start, size, line);
    if (name.tier == '~')
        code_index_add(&map->bytecodes, start - BYTECODE_LEAD, size + BYTECODE_LEAD, line);
    for (size_t i = 0; name.kind == V8_OWN && i < map->copies.count; i++) {
        const struct builtins_copy *copy = &map->copies.items[i];
        if (start - copy->original < copy->size)
            code_index_add(&map->codes, start - copy->original + copy->start, size, line);
    }
    return is_first;
}

/* Returns whether an isolate has begun. */
static bool read_lines(struct perf_map *map, pid_t pid, struct map_file *file)
{
    char text[READ_STEP];
    bool has_begun = false;
    for (ssize_t size; !map->is_foreign && (size = pread(file->fd, text, sizeof text, file->offset)) > 0;) {
        const char *last = memrchr(text, '\n', (size_t)size);
        if (!last && size < READ_STEP)
            break;
        has_begun |= file->offset == 0;
        file->offset += last ? last + 1 - text : size;
        for (struct span rest = span_between(text, last ?: text), line; span_take_field(&rest, '\n', &line);)
            has_begun |= take_line(map, pid, line);
    }
    return has_begun;
}

bool perf_map_follow(struct perf_map *map, struct followed *process)
{
    if (!map->has_folder) {
        map->has_folder = true;
        process_folder_init(&map->temporary, process->pid, "root/tmp");
        find_asker(map, process);
    }
    open_new_file(map, process);
    bool has_begun = false;
    for (size_t i = 0; i < map->files.count; i++)
        has_begun |= read_lines(map, process->pid, &map->files.items[i]);
    if (has_begun && map->is_v8 && map->asker != ASKER_USER) {
        process_folder_remove(&map->temporary, "perf-", ".map");
        remove_logs(map, process->pid);
    }
    return !map->is_foreign;
}

struct indexed_code *perf_map_find_bytecodes(const struct perf_map *map, const struct remote *remote, uint64_t word)
{
    uint64_t array = word - 1, length = 0;
    struct indexed_code *code =
        array % sizeof word == 0 ? code_index_find(&map->bytecodes, array + BYTECODE_PROBE) : NULL;
    if (!code || code->start < array)
        return NULL;
    /* An array has its length in the upper half of its second word. Once the process has gone, the map must do. */
    if (code->stamp != word &&
        remote_gather(remote, &(struct iovec){(void *)(array + sizeof word), sizeof length}, 1, &length,
                      sizeof length) &&
        length >> 32 != code->end - code->start - BYTECODE_LEAD)
        return NULL;
    code->stamp = word;
    return code;
}

void perf_map_deinit(struct perf_map *map)
{
    code_index_deinit(&map->bytecodes);
    code_index_deinit(&map->codes);
    for (size_t i = 0; i < map->files.count; i++)
        close(map->files.items[i].fd);
    free(map->files.items);
    free(map->copies.items);
    process_folder_deinit(&map->temporary);
}

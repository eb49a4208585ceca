/* Any JIT that writes a jitdump. The file is read as it grows, so the recording needs it no more. */
#include "formats/recording/jitdump.h"

#include <stdlib.h>
#include <unistd.h>

#include "collect/runtimes/jit/follower.h"
#include "collect/system/loop.h"
#include "collect/target/process_folder.h"

struct dump_file {
    bool is_open;
    int fd;
    struct jitdump dump;
    uint64_t last_read;
};

static void take_code(void *context, struct jit_draft *draft)
{
    struct followed *process = context;
    const struct dump_file *file = process->state;
    /* A time that cannot be right is another clock's. The code was made since the last look, in any case. */
    if (draft->head.time > loop_now())
        draft->head.time = file->last_read;
    draft->head.time = draft->head.time > process->since ? draft->head.time : process->since ?: 1;
    followed_describe(process, draft);
}

static int open_file(const struct followed *process)
{
    const char *name = span_basename(span_of(process->path)).data;
    char *path = memory_format("root%.*s", (int)(name - process->path), process->path);
    CLEANUP(process_folder_deinit) struct process_folder folder;
    process_folder_init(&folder, process->pid, path);
    free(path);
    struct stat status;
    return process_folder_open(&folder, name, &status);
}

static bool visit(struct followed *process)
{
    struct dump_file *file = process->state;
    if (!file->is_open)
        file->is_open = (file->fd = open_file(process)) >= 0;
    if (!file->is_open) {
        followed_note(process, process->path, "the jitdump cannot be read, so its code gets no names");
        return false;
    }
    uint64_t now = loop_now();
    jitdump_read(&file->dump, file->fd, take_code, process);
    file->last_read = now;
    if (file->dump.is_broken)
        followed_note(process, process->path, "the jitdump is damaged, so later code gets no names");
    return !file->dump.is_broken;
}

static void finish(struct followed *process)
{
    struct dump_file *file = process->state;
    if (file->is_open)
        close(file->fd);
    jitdump_deinit(&file->dump);
}

static void prepare(void *state, const struct runtime_run *run)
{
    (void)run;
    static const struct follower_kind kind = {sizeof(struct dump_file), jitdump_has_name, visit, NULL, finish};
    ((struct follower *)state)->kind = &kind;
}

const struct runtime runtime_jitdump = {
    .state_size = sizeof(struct follower),
    .prepare = prepare,
    .drain = follower_drain,
    .needs_short_rounds = follower_has_processes,
    .destroy = follower_destroy,
};

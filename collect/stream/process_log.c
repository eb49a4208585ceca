#include "collect/stream/process_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/stream/records.h"
#include "collect/system/clock.h"
#include "collect/system/procfs.h"

/* Each takes a descriptor, which the engines need more. */
#define MOST_FOLLOWED 512
/* A process has no arguments for a moment of its exec, and a kernel thread never has any. */
#define READING_ATTEMPTS 3
/* Engines without EXIT records are served by asking about every process this often. */
#define ROUNDS_BETWEEN_SWEEPS 16

/* struct pidfd_info of <linux/pidfd.h>. From Linux 6.15 it has the status, once the parent has waited. */
struct pid_info {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t status;
};
#define PID_INFO_REQUEST _IOWR(0xff, 11, struct pid_info)
#define PID_INFO_EXIT (1U << 3)

struct followed {
    int fd; /* a pidfd, or -1 */
    unsigned attempts_left;
    bool has_exited;
    char name[RECORDS_NAME_SIZE];
    struct buffer command; /* as last written under that name */
};

static void forget(struct process_log *log, uint32_t pid)
{
    struct followed *process = (struct followed *)(uintptr_t)map_get(&log->by_pid, pid);
    if (!process)
        return;
    if (process->fd >= 0)
        close(process->fd);
    buffer_deinit(&process->command);
    free(process);
    map_remove(&log->by_pid, pid);
}

static struct pid_list list_followed(const struct process_log *log)
{
    struct pid_list pids = {0};
    struct map_entry entry;
    for (size_t position = 0; map_next(&log->by_pid, &position, &entry);)
        ARRAY_PUSH(&pids, (pid_t)entry.key);
    return pids;
}

void process_log_deinit(struct process_log *log)
{
    struct pid_list pids = list_followed(log);
    for (size_t i = 0; i < pids.count; i++)
        forget(log, (uint32_t)pids.items[i]);
    free(pids.items);
    map_deinit(&log->by_pid);
}

static struct followed *follow(struct process_log *log, uint32_t pid)
{
    uint64_t *slot = map_slot(&log->by_pid, pid);
    if (!*slot) {
        struct followed *process = memory_alloc(1, sizeof *process);
        process->fd = log->by_pid.count <= MOST_FOLLOWED ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
        *slot = (uintptr_t)process;
    }
    return (struct followed *)(uintptr_t)*slot;
}

static void take_record(struct process_log *log, const struct perf_event_header *record)
{
    const struct comm_record *comm = (const void *)record;
    const struct task_record *task = (const void *)record;
    if (record->type == PERF_RECORD_COMM && comm->pid == comm->tid && comm->pid) {
        struct followed *process = follow(log, comm->pid);
        process->attempts_left = READING_ATTEMPTS;
        if (strcmp(process->name, comm->name) != 0)
            process->command.size = 0;
        snprintf(process->name, sizeof process->name, "%s", comm->name);
    } else if (record->type == PERF_RECORD_FORK && task->pid == task->tid) {
        follow(log, task->pid);
    } else if (record->type == PERF_RECORD_EXIT && task->pid == task->tid && map_get(&log->by_pid, task->pid)) {
        follow(log, task->pid)->has_exited = true;
    }
}

/* As a shell would take it back. */
static void add_quoted(struct buffer *out, struct span word)
{
    bool is_plain = word.size;
    for (size_t i = 0; i < word.size; i++)
        is_plain &= isalnum((unsigned char)word.data[i]) || strchr("%+,-./:=@_", word.data[i]);
    buffer_add(out, is_plain ? SPAN("") : SPAN("'"));
    for (size_t i = 0; i < word.size; i++)
        buffer_add(out, word.data[i] == '\'' ? SPAN("'\\''") : (struct span){word.data + i, 1});
    buffer_add(out, is_plain ? SPAN("") : SPAN("'"));
}

static void write_command(pid_t pid, struct followed *process, struct buffer *out)
{
    CLEANUP(buffer_deinit) struct buffer words = {0};
    CLEANUP(buffer_deinit) struct buffer command = {0};
    /* Dated before the reading, so that an exec which the reading missed comes after it. */
    uint64_t time = clock_read(CLOCK_MONOTONIC);
    process->attempts_left--;
    if (!procfs_read(&words, "/proc/%d/cmdline", pid) || words.size == 0)
        return;
    process->attempts_left = 0;
    while (words.size && words.data[words.size - 1] == '\0')
        words.size--;
    for (struct span rest = buffer_span(&words), word; span_take_field(&rest, '\0', &word);) {
        buffer_add(&command, command.size ? SPAN(" ") : SPAN(""));
        add_quoted(&command, word);
    }
    if (span_equal(buffer_span(&command), buffer_span(&process->command)))
        return;
    long long parent = procfs_status_number(pid, "PPid");
    size_t fact = perf_fact_begin(out, FACT_PROCESS, time);
    perf_fact_number(out, "pid", (uint64_t)pid);
    perf_fact_number(out, "parent", parent > 0 ? (uint64_t)parent : 0);
    perf_fact_text(out, "command", buffer_span(&command));
    perf_fact_end(out, fact);
    process->command.size = 0;
    buffer_add(&process->command, buffer_span(&command));
}

void process_log_add_ending(struct buffer *out, int status)
{
    char ended[32];
    snprintf(ended, sizeof ended, "%s %d", WIFSIGNALED(status) ? "signal" : "exit",
             WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    perf_fact_text(out, "ended", span_of(ended));
}

/* Returns whether there is nothing more to learn. */
static bool write_ending(pid_t pid, const struct followed *process, struct buffer *out)
{
    struct pid_info info = {.mask = PID_INFO_EXIT};
    if (process->fd < 0 || ioctl(process->fd, PID_INFO_REQUEST, &info) != 0)
        return process->has_exited || getpgid(pid) < 0;
    if (!(info.mask & PID_INFO_EXIT))
        return false;
    size_t fact = perf_fact_begin(out, FACT_PROCESS, clock_read(CLOCK_MONOTONIC));
    perf_fact_number(out, "pid", (uint64_t)pid);
    process_log_add_ending(out, info.status);
    perf_fact_end(out, fact);
    return true;
}

void process_log_add_round(struct process_log *log, struct buffer *round, bool is_last)
{
    struct span rest = buffer_span(round);
    for (const struct perf_event_header *record; (record = records_next(&rest));)
        take_record(log, record);
    bool sweeps = ++log->rounds % ROUNDS_BETWEEN_SWEEPS == 0 || is_last;
    struct pid_list pids = list_followed(log);
    for (size_t i = 0; i < pids.count; i++) {
        struct followed *process = follow(log, (uint32_t)pids.items[i]);
        if (process->attempts_left)
            write_command(pids.items[i], process, round);
        if ((process->has_exited || sweeps) && write_ending(pids.items[i], process, round))
            forget(log, (uint32_t)pids.items[i]);
    }
    free(pids.items);
}

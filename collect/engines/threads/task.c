#include "collect/engines/threads/task.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "formats/core/map.h"

#define READ_SIZE 4096
#define SPARE_DESCRIPTORS 128
#define PF_FORKNOEXEC 0x40
#define IGNORED_BY_DEFAULT (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

void task_init(struct task *task, pid_t pid, pid_t tid, struct buffer *text)
{
    *task = (struct task){.pid = pid, .tid = tid, .text = text};
    for (size_t i = 0; i < TASK_FILES; i++)
        task->fds[i] = -1;
}

void task_deinit(struct task *task)
{
    for (size_t i = 0; i < TASK_FILES; i++) {
        if (task->fds[i] >= 0)
            close(task->fds[i]);
        task->fds[i] = -1;
    }
}

static int open_file(const struct task *task, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", task->pid, task->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool may_keep_open(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

/* A list comes a page at a time; any other file is complete after the first read that leaves room. */
static bool read_all(int fd, bool is_list, struct buffer *text)
{
    text->size = 0;
    for (;;) {
        ssize_t count = pread(fd, buffer_reserve(text, READ_SIZE), READ_SIZE, (off_t)text->size);
        if (count < 0)
            return false;
        text->size += (size_t)count;
        if (count == 0 || (count < READ_SIZE && !is_list))
            return true;
    }
}

static bool read_file(struct task *task, enum task_file file)
{
    static const char *const names[TASK_FILES] = {"schedstat", "stat", "status", "syscall", "children", "sched"};
    int fd = task->fds[file];
    if (fd < 0) {
        fd = open_file(task, names[file]);
        if (fd < 0)
            return false;
        if (may_keep_open(fd))
            task->fds[file] = fd;
    }
    bool done = read_all(fd, file == TASK_CHILDREN, task->text);
    if (task->fds[file] < 0)
        close(fd);
    return done;
}

static bool malformed(void)
{
    errno = EBADMSG;
    return false;
}

/* For kernels without CONFIG_SCHED_INFO: coarser times, and none for the queue. */
static bool estimate_clocks(struct task *task, struct task_clocks *clocks)
{
    struct task_stat stat;
    struct task_status status;
    if (!task_read_stat(task, &stat) || !task_read_status(task, &status))
        return false;
    *clocks = (struct task_clocks){.run_ns = stat.user_ns + stat.kernel_ns,
                                   .arrivals = status.sleeps + status.preemptions + (status.state == 'R')};
    return true;
}

bool task_read_clocks(struct task *task, struct task_clocks *clocks)
{
    if (!read_file(task, TASK_SCHEDSTAT))
        return errno == ENOENT && estimate_clocks(task, clocks);
    struct span rest = buffer_span(task->text);
    if (!span_take_decimal(&rest, &clocks->run_ns) || !span_take(&rest, SPAN(" ")) ||
        !span_take_decimal(&rest, &clocks->queued_ns) || !span_take(&rest, SPAN(" ")) ||
        !span_take_decimal(&rest, &clocks->arrivals))
        return malformed();
    return clocks->arrivals || estimate_clocks(task, clocks);
}

bool task_read_stat(struct task *task, struct task_stat *stat)
{
    struct procfs_stat line;
    if (!read_file(task, TASK_STAT))
        return false;
    if (!procfs_parse_stat(buffer_span(task->text), &line))
        return malformed();
    const uint64_t *fields = line.fields;
    *stat = (struct task_stat){
        .state = line.state,
        .before_exec = fields[STAT_FLAGS] & PF_FORKNOEXEC,
        .processor = (int)fields[STAT_PROCESSOR],
        .exit_signal = (int)fields[STAT_EXIT_SIGNAL],
        .user_ns = procfs_ticks_to_ns(fields[STAT_USER_TICKS]),
        .kernel_ns = procfs_ticks_to_ns(fields[STAT_KERNEL_TICKS]),
        .faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS],
        .mapped_bytes = fields[STAT_MAPPED_BYTES],
        .image = map_hash(map_hash(fields[STAT_START_CODE]) + fields[STAT_END_CODE]) + fields[STAT_START_STACK],
    };
    struct span name = span_head(line.name, TASK_NAME_SIZE - 1);
    memcpy(stat->name, name.data, name.size);
    return true;
}

/* What follows a key, which starts with the line feed before it. Empty where the key is absent. */
static struct span status_value(struct span text, struct span key)
{
    const char *at = span_find(text, key);
    return at ? span_between(at + key.size, span_end(text)) : SPAN("");
}

static uint64_t status_number(struct span text, struct span key, bool (*take)(struct span *, uint64_t *))
{
    uint64_t number = 0;
    struct span value = status_value(text, key);
    take(&value, &number);
    return number;
}

static uint64_t status_signals(struct span text, struct span key)
{
    return status_number(text, key, span_take_hex);
}

bool task_parse_status(struct span text, struct task_status *status)
{
    struct span state = status_value(text, SPAN("\nState:\t"));
    if (!state.size)
        return malformed();
    *status = (struct task_status){
        .state = state.data[0],
        .tracer = (pid_t)status_number(text, SPAN("\nTracerPid:\t"), span_take_decimal),
        .sleeps = status_number(text, SPAN("\nvoluntary_ctxt_switches:\t"), span_take_decimal),
        .preemptions = status_number(text, SPAN("\nnonvoluntary_ctxt_switches:\t"), span_take_decimal),
        .pending_signals = (status_signals(text, SPAN("\nSigPnd:\t")) | status_signals(text, SPAN("\nShdPnd:\t"))) &
                           ~status_signals(text, SPAN("\nSigBlk:\t")),
        .ignored_signals = status_signals(text, SPAN("\nSigIgn:\t")) |
                           (IGNORED_BY_DEFAULT & ~status_signals(text, SPAN("\nSigCgt:\t"))),
    };
    return true;
}

bool task_read_status(struct task *task, struct task_status *status)
{
    return read_file(task, TASK_STATUS) && task_parse_status(buffer_span(task->text), status);
}

/* "running", or "-1 SP PC", or "NUMBER", six arguments, "SP PC". */
bool task_parse_call(struct span text, struct task_call *call)
{
    *call = (struct task_call){.running = span_starts_with(text, SPAN("running")), .number = NO_CALL};
    if (call->running)
        return true;
    bool outside = span_take(&text, SPAN("-"));
    uint64_t number, word;
    if (!span_take_decimal(&text, &number))
        return malformed();
    if (!outside)
        call->number = (long)number;
    size_t count = 0;
    for (; span_take(&text, SPAN(" 0x")) && span_take_hex(&text, &word); count++) {
        if (!outside && count < COUNT_OF(call->arguments))
            call->arguments[count] = word;
        call->sp = call->pc;
        call->pc = word;
    }
    return count >= 2 || malformed();
}

bool task_read_call(struct task *task, struct task_call *call)
{
    return read_file(task, TASK_SYSCALL) && task_parse_call(buffer_span(task->text), call);
}

bool task_read_children(struct task *task, struct span *children)
{
    if (!read_file(task, TASK_CHILDREN))
        return false;
    *children = buffer_span(task->text);
    return true;
}

uint64_t task_read_switch_time(struct task *task)
{
    if (!read_file(task, TASK_SCHED))
        return 0;
    struct span rest = status_value(buffer_span(task->text), SPAN("\nse.exec_start "));
    uint64_t ms = 0, ns = 0;
    while (span_take(&rest, SPAN(" ")) || span_take(&rest, SPAN(":")))
        continue;
    bool is_read = span_take_decimal(&rest, &ms) && span_take(&rest, SPAN(".")) && span_take_decimal(&rest, &ns);
    return is_read ? ms * NS_PER_MS + ns : 0;
}

size_t task_read_memory(const struct task *task, uint64_t address, void *into, size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size};
    ssize_t count = process_vm_readv(task->tid, &local, 1, &remote, 1, 0);
    /* A seccomp profile that refuses the call usually leaves the file alone. */
    if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
        int fd = open_file(task, "mem");
        if (fd < 0)
            return 0;
        count = pread(fd, into, size, (off_t)address);
        close(fd);
    }
    return count > 0 ? (size_t)count : 0;
}

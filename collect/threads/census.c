#include "collect/threads/census.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/launch.h"
#include "collect/procfs.h"

/* Containers may fake /proc/loadavg, so it is not trusted for longer than this. */
#define LONGEST_SCAN_GAP_NS (50 * NS_PER_MS)

struct thread *census_find(const struct census *census, pid_t tid)
{
    return (struct thread *)map_get(&census->thread_of_tid, (uint64_t)tid);
}

static void add_thread(struct census *census, struct process *process, pid_t tid)
{
    struct thread *thread = memory_alloc(1, sizeof *thread);
    task_init(&thread->task, process->pid, tid, &census->text);
    thread->process = process;
    thread->existed = !census->started && census->run->target->scope != SCOPE_PROGRAM;
    thread->account = memory_alloc(1, census->options.account_size);
    process->thread_count++;
    *map_slot(&census->thread_of_tid, (uint64_t)tid) = (uintptr_t)thread;
    ARRAY_PUSH(&census->threads, thread);
}

/* Adds the leader, through which the scan finds the rest. */
static void add_process(struct census *census, pid_t pid)
{
    if (map_get(&census->process_of_pid, (uint64_t)pid) || census_find(census, pid))
        return;
    struct process *process = memory_alloc(1, sizeof *process);
    process->pid = pid;
    process->before_exec = pid == census->run->target->child;
    *map_slot(&census->process_of_pid, (uint64_t)pid) = (uintptr_t)process;
    add_thread(census, process, pid);
}

static void remove_thread(struct census *census, struct thread *thread)
{
    struct process *process = thread->process;
    map_remove(&census->thread_of_tid, (uint64_t)thread->task.tid);
    task_deinit(&thread->task);
    if (census->options.deinit_account)
        census->options.deinit_account(thread->account);
    free(thread->account);
    free(thread);
    if (--process->thread_count)
        return;
    map_remove(&census->process_of_pid, (uint64_t)process->pid);
    space_deinit(&process->space);
    free(process);
}

/* All last samples are written before any exit, after which a reader may forget the process. */
static void remove_gone(struct census *census)
{
    for (size_t i = 0; i < census->threads.count && census->options.on_gone; i++)
        if (census->threads.items[i]->gone)
            census->options.on_gone(census->options.context, census->threads.items[i]);
    size_t kept = 0;
    for (size_t i = 0; i < census->threads.count; i++) {
        struct thread *thread = census->threads.items[i];
        if (!thread->gone) {
            census->threads.items[kept++] = thread;
            continue;
        }
        if (thread->named_generation)
            perf_write_exit(recorder_buffer(census->run->recorder), thread_origin(thread, loop_now()));
        remove_thread(census, thread);
    }
    census->threads.count = kept;
}

static void add_child(struct census *census, const struct task *parent, pid_t pid)
{
    if (census_find(census, pid))
        return;
    add_process(census, pid);
    struct thread *child = census_find(census, pid), *creator = census_find(census, parent->tid);
    struct task_stat stat;
    if (child && creator && task_read_stat(&child->task, &stat) && stat.exit_signal == 0)
        creator->process->inspection_time = loop_now();
}

static void add_children(struct census *census, struct task *parent)
{
    struct span children;
    if (!task_read_children(parent, &children) || !children.size)
        return;
    /* Reading a child's files reuses the scratch space. */
    CLEANUP(buffer_deinit) struct buffer list = {0};
    buffer_add(&list, children);
    children = buffer_span(&list);
    for (uint64_t pid; span_take_decimal(&children, &pid); span_take(&children, SPAN(" "))) {
        if ((pid_t)pid == census->run->target->child)
            continue;
        if (!census->started)
            *map_slot(&census->strangers, pid) = 1;
        else if (parent == &census->self && launch_has_ended((pid_t)pid))
            waitpid((pid_t)pid, NULL, WNOHANG);
        else if (!map_get(&census->strangers, pid))
            add_child(census, parent, (pid_t)pid);
    }
}

void census_scan_children(struct census *census, struct thread *thread)
{
    add_children(census, &thread->task);
}

static void add_siblings(struct census *census, struct thread *leader, struct pid_list *tids)
{
    if (!procfs_threads(leader->task.pid, tids)) {
        leader->gone = errno == ENOENT || errno == ESRCH;
        return;
    }
    for (size_t i = 0; i < tids->count; i++)
        if (!census_find(census, tids->items[i]))
            add_thread(census, leader->process, tids->items[i]);
}

static void add_newcomers(struct census *census)
{
    struct pid_list tids = {0};
    if (census->run->target->scope == SCOPE_PROGRAM)
        add_children(census, &census->self);
    /* The list grows meanwhile, so one pass reaches every generation. */
    for (size_t i = 0; i < census->threads.count; i++) {
        struct thread *thread = census->threads.items[i];
        if (thread->task.tid == thread->task.pid)
            add_siblings(census, thread, &tids);
        add_children(census, &thread->task);
    }
    free(tids.items);
    census->scan_time = loop_now();
}

/* /proc/loadavg ends with the id that the kernel gave out last. */
static uint64_t newest_pid(const struct census *census)
{
    char text[128];
    ssize_t size = pread(census->loadavg, text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    const char *last = strrchr(text, ' ');
    return last ? strtoull(last, NULL, 10) : 0;
}

void census_scan(struct census *census)
{
    remove_gone(census);

    struct thread *launched = census_find(census, census->run->target->child);
    struct task_stat stat;
    if (launched && launched->process->before_exec && task_read_stat(&launched->task, &stat))
        launched->process->before_exec = stat.before_exec;

    uint64_t newest = newest_pid(census);
    bool changed = !newest || newest != census->newest_pid;
    if (changed || census->scan_again || loop_now() - census->scan_time > LONGEST_SCAN_GAP_NS)
        add_newcomers(census);
    /* An id is given out some time before its thread is listed. */
    census->scan_again = changed;
    census->newest_pid = newest;
}

void census_init(struct census *census, struct run *run, const struct census_options *options)
{
    *census = (struct census){.run = run, .options = *options, .loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC)};
    task_init(&census->self, getpid(), getpid(), &census->text);
    struct span children;
    if (!task_read_children(&census->self, &children))
        diagnostics_warn(run->diagnostics, "child processes are not followed: this kernel does not list them in /proc "
                                           "(CONFIG_PROC_CHILDREN)");
    else if (run->target->scope == SCOPE_PROGRAM)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (size_t i = 0; i < run->target->pids.count; i++)
        add_process(census, run->target->pids.items[i]);
    add_newcomers(census);
    census->started = true;
}

void census_deinit(struct census *census)
{
    if (!census->run)
        return;
    for (size_t i = 0; i < census->threads.count; i++)
        remove_thread(census, census->threads.items[i]);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    free(census->threads.items);
    map_deinit(&census->thread_of_tid);
    map_deinit(&census->process_of_pid);
    map_deinit(&census->strangers);
    task_deinit(&census->self);
    buffer_deinit(&census->text);
    if (census->loadavg >= 0)
        close(census->loadavg);
    *census = (struct census){0};
}

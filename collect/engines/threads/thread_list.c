#include "collect/engines/threads/thread_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "collect/target/launch.h"

/* Containers may fake /proc/loadavg, so it is not trusted for longer than this. */
#define LONGEST_SCAN_GAP_NS (50 * NS_PER_MS)

struct thread *thread_list_find(const struct thread_list *list, pid_t tid)
{
    return (struct thread *)map_get(&list->thread_of_tid, (uint64_t)tid);
}

static void add_thread(struct thread_list *list, struct process *process, pid_t tid)
{
    struct thread *thread = memory_alloc(1, sizeof *thread);
    task_init(&thread->task, process->pid, tid, &list->text);
    thread->process = process;
    thread->existed = !list->started && list->run->target->scope != SCOPE_PROGRAM;
    thread->account = memory_alloc(1, list->options.account_size);
    process->thread_count++;
    *map_slot(&list->thread_of_tid, (uint64_t)tid) = (uintptr_t)thread;
    ARRAY_PUSH(&list->threads, thread);
}

/* Adds the leader, through which the scan finds the rest. */
static void add_process(struct thread_list *list, pid_t pid)
{
    if (map_get(&list->process_of_pid, (uint64_t)pid) || thread_list_find(list, pid))
        return;
    struct process *process = memory_alloc(1, sizeof *process);
    process->pid = pid;
    process->before_exec = pid == list->run->target->child;
    *map_slot(&list->process_of_pid, (uint64_t)pid) = (uintptr_t)process;
    add_thread(list, process, pid);
}

static void remove_thread(struct thread_list *list, struct thread *thread)
{
    struct process *process = thread->process;
    map_remove(&list->thread_of_tid, (uint64_t)thread->task.tid);
    task_deinit(&thread->task);
    if (list->options.deinit_account)
        list->options.deinit_account(thread->account);
    free(thread->account);
    free(thread);
    if (--process->thread_count)
        return;
    map_remove(&list->process_of_pid, (uint64_t)process->pid);
    address_space_deinit(&process->space);
    free(process);
}

/* All last samples are written before any exit, after which a reader may forget the process. */
static void remove_gone(struct thread_list *list)
{
    for (size_t i = 0; i < list->threads.count && list->options.on_gone; i++)
        if (list->threads.items[i]->gone)
            list->options.on_gone(list->options.context, list->threads.items[i]);
    size_t kept = 0;
    for (size_t i = 0; i < list->threads.count; i++) {
        struct thread *thread = list->threads.items[i];
        if (!thread->gone) {
            list->threads.items[kept++] = thread;
            continue;
        }
        if (thread->named_generation)
            perf_write_exit(stream_buffer(list->run->stream), thread_origin(thread, loop_now()));
        remove_thread(list, thread);
    }
    list->threads.count = kept;
}

static void add_child(struct thread_list *list, const struct task *parent, pid_t pid)
{
    if (thread_list_find(list, pid))
        return;
    add_process(list, pid);
    struct thread *child = thread_list_find(list, pid), *creator = thread_list_find(list, parent->tid);
    struct task_stat stat;
    if (child && creator && task_read_stat(&child->task, &stat) && stat.exit_signal == 0)
        creator->process->inspection_time = loop_now();
}

static void add_children(struct thread_list *list, struct task *parent)
{
    struct span children;
    if (!task_read_children(parent, &children) || !children.size)
        return;
    /* Reading a child's files reuses the scratch space. */
    CLEANUP(buffer_deinit) struct buffer copy = {0};
    buffer_add(&copy, children);
    children = buffer_span(&copy);
    for (uint64_t pid; span_take_decimal(&children, &pid); span_take(&children, SPAN(" "))) {
        if ((pid_t)pid == list->run->target->child)
            continue;
        if (!list->started)
            *map_slot(&list->earlier_children, pid) = 1;
        else if (parent == &list->self && launch_has_ended((pid_t)pid))
            waitpid((pid_t)pid, NULL, WNOHANG);
        else if (!map_get(&list->earlier_children, pid))
            add_child(list, parent, (pid_t)pid);
    }
}

void thread_list_scan_children(struct thread_list *list, struct thread *thread)
{
    add_children(list, &thread->task);
}

static void add_siblings(struct thread_list *list, struct thread *leader, struct pid_list *tids)
{
    if (!procfs_threads(leader->task.pid, tids)) {
        leader->gone = errno == ENOENT || errno == ESRCH;
        return;
    }
    for (size_t i = 0; i < tids->count; i++)
        if (!thread_list_find(list, tids->items[i]))
            add_thread(list, leader->process, tids->items[i]);
}

static void add_new_threads(struct thread_list *list)
{
    struct pid_list tids = {0};
    if (list->run->target->scope == SCOPE_PROGRAM)
        add_children(list, &list->self);
    /* The list grows meanwhile, so one pass reaches every generation. */
    for (size_t i = 0; i < list->threads.count; i++) {
        struct thread *thread = list->threads.items[i];
        if (thread->task.tid == thread->task.pid)
            add_siblings(list, thread, &tids);
        add_children(list, &thread->task);
    }
    free(tids.items);
    list->scan_time = loop_now();
}

/* /proc/loadavg ends with the id that the kernel gave out last. */
static uint64_t newest_pid(const struct thread_list *list)
{
    char text[128];
    ssize_t size = pread(list->loadavg, text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    const char *last = strrchr(text, ' ');
    return last ? strtoull(last, NULL, 10) : 0;
}

void thread_list_scan(struct thread_list *list)
{
    remove_gone(list);

    struct thread *launched = thread_list_find(list, list->run->target->child);
    struct task_stat stat;
    if (launched && launched->process->before_exec && task_read_stat(&launched->task, &stat))
        launched->process->before_exec = stat.before_exec;

    uint64_t newest = newest_pid(list);
    bool changed = !newest || newest != list->newest_pid;
    if (changed || list->scan_again || loop_now() - list->scan_time > LONGEST_SCAN_GAP_NS)
        add_new_threads(list);
    /* An id is given out some time before its thread is listed. */
    list->scan_again = changed;
    list->newest_pid = newest;
}

void thread_list_init(struct thread_list *list, struct run *run, const struct thread_list_options *options)
{
    *list =
        (struct thread_list){.run = run, .options = *options, .loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC)};
    task_init(&list->self, getpid(), getpid(), &list->text);
    struct span children;
    if (!task_read_children(&list->self, &children))
        diagnostics_warn(run->diagnostics, "child processes are not followed: this kernel does not list them in /proc "
                                           "(CONFIG_PROC_CHILDREN)");
    else if (run->target->scope == SCOPE_PROGRAM)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (size_t i = 0; i < run->target->pids.count; i++)
        add_process(list, run->target->pids.items[i]);
    add_new_threads(list);
    list->started = true;
}

void thread_list_deinit(struct thread_list *list)
{
    if (!list->run)
        return;
    for (size_t i = 0; i < list->threads.count; i++)
        remove_thread(list, list->threads.items[i]);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    free(list->threads.items);
    map_deinit(&list->thread_of_tid);
    map_deinit(&list->process_of_pid);
    map_deinit(&list->earlier_children);
    task_deinit(&list->self);
    buffer_deinit(&list->text);
    if (list->loadavg >= 0)
        close(list->loadavg);
    *list = (struct thread_list){0};
}

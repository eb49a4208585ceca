#include "collect/engines/threads/permission.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "collect/system/procfs.h"

static bool explain_denial(struct task *task, struct error *error)
{
    long long scope = procfs_number(YAMA_PATH, 0);
    long long owner = procfs_status_number(task->pid, "Uid");
    if (scope >= 3)
        return error_set(error, "kernel.yama.ptrace_scope is %lld, which forbids all tracing until a reboot", scope);
    if (owner >= 0 && owner != geteuid())
        return error_set(error, "process %d is another user's (run collect as that user, or with CAP_SYS_PTRACE)",
                         task->pid);
    if (scope > 0)
        return error_set(error,
                         "process %d may not be traced while kernel.yama.ptrace_scope is %lld (sudo sysctl "
                         "kernel.yama.ptrace_scope=0, or run collect with CAP_SYS_PTRACE)",
                         task->pid, scope);
    return error_set(error, "process %d is setuid, not dumpable or confined (run collect with CAP_SYS_PTRACE)",
                     task->pid);
}

static bool is_open(struct task *task, bool by_ptrace, struct error *error)
{
    struct task_call call;
    struct task_status status;
    if (!task_read_status(task, &status))
        return error_system(error, errno, "cannot read the status of process %d in /proc", task->pid);
    if (by_ptrace && status.tracer)
        return error_set(error, "process %d is being traced by process %d (detach that debugger)", task->pid,
                         status.tracer);
    /* A leader that has ended while its threads go on says nothing about them. */
    if (status.state == 'Z' || task_read_call(task, &call))
        return true;
    if (errno == EACCES || errno == EPERM)
        return explain_denial(task, error);
    /* CPU profiles do without this file, and some sandboxes lack it. */
    return by_ptrace || error_system(error, errno, "cannot read /proc/%d/syscall", task->pid);
}

bool permission_check(const struct target *target, bool by_ptrace, struct error *error)
{
    /* No thread has the id 0, so only a filter gives another answer than ESRCH. */
    if (by_ptrace && ptrace(PTRACE_INTERRUPT, 0, NULL, NULL) != 0 && errno != ESRCH)
        return error_set(error, "ptrace is refused by a seccomp filter (in Docker: --cap-add SYS_PTRACE)");
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t i = 0; i < target->pids.count; i++) {
        CLEANUP(task_deinit) struct task task;
        task_init(&task, target->pids.items[i], target->pids.items[i], &text);
        if (!is_open(&task, by_ptrace, error))
            return false;
    }
    return true;
}

void permission_warn(struct thread_list *list, struct thread *thread, const char *cause)
{
    struct task_stat stat;
    if (thread->process->denied || !task_read_stat(&thread->task, &stat))
        return;
    thread->process->denied = true;
    diagnostics_warn(list->run->diagnostics, "cannot take the stacks of %s: %s", stat.name, cause);
}

static bool is_denial(int errno_value)
{
    return errno_value == EPERM || errno_value == EACCES;
}

void permission_note_failure(struct thread_list *list, struct thread *thread, int errno_value)
{
    struct task_call call;
    struct task_stat stat;
    struct task_status status;
    bool is_closed = is_denial(errno_value) && !task_read_call(&thread->task, &call) && is_denial(errno);
    if (!task_read_stat(&thread->task, &stat) || !task_read_status(&thread->task, &status)) {
        thread->gone = errno == ESRCH || errno == ENOENT;
        return;
    }
    /* A thread on its way out is refused too, and after an exec its id may already be another's. */
    bool has_debugger = is_denial(errno_value) && status.tracer && status.tracer != getpid();
    if (!stat.mapped_bytes || thread->process->denied || !(is_closed || has_debugger))
        return;
    struct error error;
    if (has_debugger)
        (void)error_set(&error, "process %d is tracing it", status.tracer);
    else
        explain_denial(&thread->task, &error);
    permission_warn(list, thread, error.message);
}

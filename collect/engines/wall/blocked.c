#include "collect/engines/wall/blocked.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "collect/engines/threads/permission.h"
#include "collect/engines/wall/reason.h"

#define ATTEMPTS 3

static bool is_32_bit(const struct task *task, const struct task_call *call)
{
    if ((call->sp | call->pc) > UINT32_MAX)
        return false;
    char path[64], ident[EI_NIDENT] = {0};
    snprintf(path, sizeof path, "/proc/%d/task/%d/exe", task->pid, task->tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool narrow = read(fd, ident, sizeof ident) == sizeof ident && ident[EI_CLASS] == ELFCLASS32;
    close(fd);
    return narrow;
}

enum sighting blocked_look(struct thread_list *thread_list, struct thread *thread, const struct stack_event *event,
                           long interrupted_call, struct wait *wait)
{
    struct task *task = &thread->task;
    if (!task_read_clocks(task, &wait->clocks))
        return SEEN_NOTHING;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct task_clocks before = wait->clocks;
        struct task_call call;
        if (!task_read_call(task, &call))
            return SEEN_NOTHING;
        if (call.running)
            return attempt ? SEEN_BRIEFLY_BLOCKED : SEEN_RUNNING;
        if (!call.sp)
            return SEEN_ENDED;
        stack_copy_blocked(&wait->stack, event, task, &call);
        if (!task_read_stat(task, &wait->stat) || !task_read_clocks(task, &wait->clocks))
            return SEEN_NOTHING;
        if (wait->stat.state == 'Z' || wait->stat.state == 'X' || !wait->stat.mapped_bytes)
            return SEEN_ENDED;
        if (!task_clocks_equal(&before, &wait->clocks))
            continue;
        wait->call = call;
        bool resumed = reason_call_is_resumed(call.number) && interrupted_call != NO_CALL;
        wait->reason = reason_of_call(resumed ? interrupted_call : call.number, wait->stat.state);
        if (is_32_bit(task, &call)) {
            permission_warn(thread_list, thread, "it is a 32-bit program");
            stack_clear(&wait->stack);
            wait->reason = REASON_OTHER;
            wait->call.number = NO_CALL;
        }
        return SEEN_BLOCKED;
    }
    return SEEN_BRIEFLY_BLOCKED;
}

#include "collect/engines/wall/mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>

/* The word of an ordinary mutex while someone waits for it. That of a robust one, or of one that lends its holder the
 * waiter's priority, is the holder's id and FUTEX_WAITERS. */
#define CONTENDED 2
/* FUTEX_LOCK_PI2 is newer than some systems' headers. */
#define LOCK_PI_BY_CLOCK 13

/* The start of glibc's pthread_mutex_t for 64-bit programs. Its static initializers have made that part of the ABI. */
struct mutex_head {
    uint32_t word, count, owner, users;
};

bool mutex_may_be_awaited(const struct task_call *call)
{
    uint32_t command = (uint32_t)call->arguments[1] & (uint32_t)FUTEX_CMD_MASK, expected = (uint32_t)call->arguments[2];
    if (call->number != SYS_futex)
        return false;
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        return expected == CONTENDED || expected & FUTEX_WAITERS;
    return command == FUTEX_LOCK_PI || command == LOCK_PI_BY_CLOCK;
}

struct thread *mutex_find_holder(const struct thread_list *list, const struct thread *waiter,
                                 const struct task_call *call)
{
    struct mutex_head mutex;
    if (task_read_memory(&waiter->task, call->arguments[0], &mutex, sizeof mutex) != sizeof mutex || !mutex.users)
        return NULL;
    bool is_locked = mutex.word == 1 || mutex.word == CONTENDED || (mutex.word & FUTEX_TID_MASK) == mutex.owner;
    struct thread *holder = is_locked && mutex.owner ? thread_list_find(list, (pid_t)mutex.owner) : NULL;
    bool is_private = call->arguments[1] & FUTEX_PRIVATE_FLAG;
    return holder && (!is_private || holder->process == waiter->process) ? holder : NULL;
}

#include "collect/engines/ptrace/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "collect/engines/threads/task.h"
#include "collect/system/procfs.h"

/* No call moves more: the kernel's MAX_RW_COUNT. */
#define CALL_MAX_BYTES 0x7ffff000
/* A device looks for signals once a page. */
#define DEVICE_PAGE_BYTES 4096
#define MINOR_ZERO 5
#define MINOR_RANDOM 8
#define MINOR_URANDOM 9
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* Why a call moved less than it was asked to. */
enum shortfall {
    SHORT_BY_ITSELF,
    SHORT_BY_STOP,
    SHORT_UNCLEAR, /* perhaps by the stop, but asking for the rest is not known to be safe */
};

struct transfer {
    struct task task;
    struct buffer text;
    struct registers registers;

    /* The call, in the terms that all of them share. `call` moves one piece. */
    long call;
    int fd, flags;
    bool writes;
    ARRAY(struct iovec) pieces; /* in the thread's memory */
    size_t size, done;

    char fd_path[64];
    struct stat file;
    bool is_in_call, is_cancelled;
};

static void add_piece(struct transfer *transfer, uint64_t address, uint64_t size)
{
    ARRAY_PUSH(&transfer->pieces, (struct iovec){(void *)address, size});
}

static void add_vector(struct transfer *transfer, uint64_t address, uint64_t count)
{
    if (count == 0 || count > IOV_MAX)
        return;
    ARRAY_RESERVE(&transfer->pieces, count);
    size_t size = count * sizeof(struct iovec);
    if (task_read_memory(&transfer->task, address, transfer->pieces.items, size) == size)
        transfer->pieces.count = count;
}

/* Ancillary data goes with the first byte, so it has been sent. */
static void add_message(struct transfer *transfer, uint64_t address)
{
    struct msghdr message;
    if (task_read_memory(&transfer->task, address, &message, sizeof message) == sizeof message)
        add_vector(transfer, (uintptr_t)message.msg_iov, message.msg_iovlen);
}

static void decode(struct transfer *transfer)
{
    const uint64_t *arguments = transfer->registers.arguments;
    long call = transfer->call = transfer->registers.call;
    transfer->fd = (int)arguments[0];
    if (call == SYS_read || call == SYS_pread64 || call == SYS_write) {
        add_piece(transfer, arguments[1], arguments[2]);
    } else if (call == SYS_sendto || call == SYS_recvfrom) {
        add_piece(transfer, arguments[1], arguments[2]);
        transfer->flags = (int)arguments[3];
    } else if (call == SYS_readv || call == SYS_writev) {
        add_vector(transfer, arguments[1], arguments[2]);
        transfer->call = call == SYS_readv ? SYS_read : SYS_write;
    } else if (call == SYS_sendmsg) {
        add_message(transfer, arguments[1]);
        transfer->flags = (int)arguments[2];
        transfer->call = SYS_sendto;
    } else if (call == SYS_getrandom) {
        add_piece(transfer, arguments[0], arguments[1]);
        transfer->flags = (int)arguments[2];
    }
    transfer->writes = transfer->call == SYS_write || transfer->call == SYS_sendto;
    for (size_t i = 0; i < transfer->pieces.count; i++) {
        struct iovec *piece = &transfer->pieces.items[i];
        if (piece->iov_len > CALL_MAX_BYTES - transfer->size)
            piece->iov_len = CALL_MAX_BYTES - transfer->size;
        transfer->size += piece->iov_len;
    }
}

static bool is_blocking(struct transfer *transfer)
{
    const struct task *task = &transfer->task;
    if (transfer->flags & MSG_DONTWAIT ||
        !procfs_read(&transfer->text, "/proc/%d/task/%d/fdinfo/%d", task->pid, task->tid, transfer->fd))
        return false;
    const char *flags = strstr(buffer_text(&transfer->text), "flags:");
    return flags && !(strtol(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static bool is_endless_device(dev_t device)
{
    return major(device) == MEM_MAJOR &&
           (minor(device) == MINOR_ZERO || minor(device) == MINOR_RANDOM || minor(device) == MINOR_URANDOM);
}

static bool is_terminal(dev_t device)
{
    return major(device) == TTY_MAJOR || major(device) == TTYAUX_MAJOR || major(device) == UNIX98_PTY_SLAVE_MAJOR;
}

/* Asking a socket of messages for more would join two of them. Before Linux 5.15, all Unix sockets have one name. */
static enum shortfall judge_receiving(const struct transfer *transfer)
{
    char protocol[32] = "";
    getxattr(transfer->fd_path, "system.sockprotoname", protocol, sizeof protocol - 1);
    if (strncmp(protocol, "UDP", 3) == 0)
        return SHORT_BY_ITSELF;
    return strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0 ? SHORT_BY_STOP : SHORT_UNCLEAR;
}

static enum shortfall judge(struct transfer *transfer)
{
    if (transfer->done >= transfer->size)
        return SHORT_BY_ITSELF;
    if (transfer->call == SYS_getrandom)
        return SHORT_BY_STOP;
    const struct task *task = &transfer->task;
    const struct stat *file = &transfer->file;
    snprintf(transfer->fd_path, sizeof transfer->fd_path, "/proc/%d/task/%d/fd/%d", task->pid, task->tid, transfer->fd);
    if (stat(transfer->fd_path, &transfer->file) != 0 || S_ISREG(file->st_mode) || S_ISBLK(file->st_mode))
        return SHORT_BY_ITSELF;
    if (!transfer->writes && S_ISCHR(file->st_mode))
        return is_endless_device(file->st_rdev) && transfer->done % DEVICE_PAGE_BYTES == 0 ? SHORT_BY_STOP
                                                                                           : SHORT_BY_ITSELF;
    if ((!transfer->writes && !(transfer->flags & MSG_WAITALL)) || !is_blocking(transfer))
        return SHORT_BY_ITSELF;
    if (transfer->flags & ~(MSG_NOSIGNAL | MSG_MORE | MSG_WAITALL))
        return SHORT_UNCLEAR;
    if (!transfer->writes)
        return judge_receiving(transfer);
    return S_ISFIFO(file->st_mode) || S_ISSOCK(file->st_mode) || is_terminal(file->st_rdev) ? SHORT_BY_STOP
                                                                                            : SHORT_UNCLEAR;
}

/* Another thread may close the descriptor, which the call that was cut short would not have noticed. */
static bool has_same_file(const struct transfer *transfer)
{
    struct stat file;
    return transfer->call == SYS_getrandom ||
           (stat(transfer->fd_path, &file) == 0 && file.st_dev == transfer->file.st_dev &&
            file.st_ino == transfer->file.st_ino);
}

static struct iovec next_piece(const struct transfer *transfer)
{
    const struct iovec *piece = transfer->pieces.items;
    size_t skipped = transfer->done;
    for (; skipped >= piece->iov_len; piece++)
        skipped -= piece->iov_len;
    return (struct iovec){(char *)piece->iov_base + skipped, piece->iov_len - skipped};
}

static bool resume(const struct transfer *transfer, int signal)
{
    return ptrace(PTRACE_SYSCALL, transfer->task.tid, NULL, (void *)(intptr_t)signal) == 0;
}

static bool send_back(const struct transfer *transfer)
{
    struct iovec piece = next_piece(transfer);
    uint64_t with_fd[CALL_MAX_ARGUMENTS] = {(uint64_t)transfer->fd, (uintptr_t)piece.iov_base, piece.iov_len,
                                            (uint64_t)transfer->flags};
    uint64_t without_fd[CALL_MAX_ARGUMENTS] = {(uintptr_t)piece.iov_base, piece.iov_len, (uint64_t)transfer->flags};
    return registers_repeat_call(transfer->task.tid, &transfer->registers, transfer->call,
                                 transfer->call == SYS_getrandom ? without_fd : with_fd) &&
           resume(transfer, 0);
}

struct transfer *transfer_create(pid_t pid, pid_t tid, const struct registers *registers, bool *left_short)
{
    *left_short = false;
    if (registers->call == NO_CALL || registers->result <= 0)
        return NULL;
    struct transfer *transfer = memory_alloc(1, sizeof *transfer);
    task_init(&transfer->task, pid, tid, &transfer->text);
    transfer->registers = *registers;
    transfer->done = (size_t)registers->result;
    decode(transfer);
    enum shortfall shortfall = judge(transfer);
    if (shortfall == SHORT_BY_STOP) {
        if (ptrace(PTRACE_SETOPTIONS, tid, NULL, (void *)(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD)) == 0 &&
            send_back(transfer))
            return transfer;
        registers_end_call(tid, registers, registers->result);
    }
    *left_short = shortfall != SHORT_BY_ITSELF;
    transfer_destroy(transfer);
    return NULL;
}

void transfer_destroy(struct transfer *transfer)
{
    if (!transfer)
        return;
    task_deinit(&transfer->task);
    buffer_deinit(&transfer->text);
    free(transfer->pieces.items);
    free(transfer);
}

const struct registers *transfer_registers(const struct transfer *transfer)
{
    return &transfer->registers;
}

/* A traced thread is woken even by signals that it ignores. The stop for the signal follows, and tells which it is. */
static bool serve_return(struct transfer *transfer, int64_t result)
{
    bool is_piece_done = result == (int64_t)next_piece(transfer).iov_len;
    struct task_status status;
    transfer->done += result > 0 ? (size_t)result : 0;
    if (transfer->done == transfer->size || transfer->is_cancelled)
        return false;
    bool was_woken = (result > 0 || registers_is_interruption(result)) && task_read_status(&transfer->task, &status) &&
                     status.pending_signals;
    return (is_piece_done || was_woken) && has_same_file(transfer) && send_back(transfer);
}

/* A stop on the way back into the call. A signal that the program would notice ends it, as it would have anyway. */
static bool serve_signal(struct transfer *transfer, int status)
{
    struct task_status signals;
    if (transfer->is_cancelled)
        return false;
    if (status >> 8)
        return (status & 0xff) == SIGTRAP && resume(transfer, 0);
    return task_read_status(&transfer->task, &signals) && (signals.ignored_signals & SIGNAL_BIT(status)) &&
           resume(transfer, status);
}

bool transfer_serve(struct transfer *transfer, int status)
{
    struct registers now;
    /* After an exec in another thread, the id may be that thread's. */
    if (!registers_read(transfer->task.tid, &now) || !registers_have_same_frame(&now, &transfer->registers))
        return false;
    bool is_return = transfer->is_in_call && status == SYSCALL_STOP;
    transfer->is_in_call = !transfer->is_in_call && status == SYSCALL_STOP;
    if (transfer->is_in_call)
        return resume(transfer, 0);
    if (is_return ? serve_return(transfer, now.result) : serve_signal(transfer, status))
        return true;
    /* A socket reports a reset only once, and a reader must not take it for the end of the data. */
    bool is_reset = is_return && !transfer->writes && now.result == -ECONNRESET;
    registers_end_call(transfer->task.tid, &transfer->registers, is_reset ? now.result : (int64_t)transfer->done);
    return false;
}

void transfer_cancel(struct transfer *transfer)
{
    transfer->is_cancelled = true;
    ptrace(PTRACE_INTERRUPT, transfer->task.tid, NULL, NULL);
}

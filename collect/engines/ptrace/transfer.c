#include "collect/engines/ptrace/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/engines/threads/task.h"
#include "collect/system/procfs.h"

#define STEP_BYTES 65536
#define STEPS_PER_TURN 16
/* No call moves more: the kernel's MAX_RW_COUNT. */
#define CALL_MAX_BYTES 0x7ffff000
/* A device looks for signals once a page. */
#define DEVICE_PAGE_BYTES 4096
#define MEMORY_DEVICES 1
#define MINOR_ZERO 5
#define MINOR_RANDOM 8
#define MINOR_URANDOM 9

enum route {
    ROUTE_NONE, /* a short result is this call's own */
    ROUTE_CLOSED,
    ROUTE_TO_PIPE,
    ROUTE_TO_SOCKET,
    ROUTE_FROM_SOCKET,
    ROUTE_FROM_ZERO,
    ROUTE_FROM_RANDOM,
};

/* A call in the terms that all of them share. */
struct request {
    int fd, flags;
    bool writes;
    ARRAY(struct iovec) pieces; /* in the thread's memory */
    size_t size;
};

struct transfer {
    struct task task;
    struct buffer text;
    struct request request;
    enum route route;
    int fd;
    size_t done;
    char bytes[STEP_BYTES];
};

static void add_piece(struct request *request, uint64_t address, uint64_t size)
{
    ARRAY_PUSH(&request->pieces, (struct iovec){(void *)address, size});
}

static void add_vector(struct request *request, const struct task *task, uint64_t address, uint64_t count)
{
    if (count == 0 || count > IOV_MAX)
        return;
    ARRAY_RESERVE(&request->pieces, count);
    size_t size = count * sizeof(struct iovec);
    if (task_read_memory(task, address, request->pieces.items, size) == size)
        request->pieces.count = count;
}

/* Ancillary data goes with the first byte, so it has been sent. */
static void add_message(struct request *request, const struct task *task, uint64_t address)
{
    struct msghdr message;
    if (task_read_memory(task, address, &message, sizeof message) == sizeof message)
        add_vector(request, task, (uintptr_t)message.msg_iov, message.msg_iovlen);
}

static void decode(struct request *request, const struct task *task, const struct registers *registers)
{
    const uint64_t *arguments = registers->arguments;
    long call = registers->call;
    request->fd = (int)arguments[0];
    request->writes = call == SYS_write || call == SYS_writev || call == SYS_sendto || call == SYS_sendmsg;
    if (call == SYS_read || call == SYS_pread64 || call == SYS_write) {
        add_piece(request, arguments[1], arguments[2]);
    } else if (call == SYS_sendto || call == SYS_recvfrom) {
        add_piece(request, arguments[1], arguments[2]);
        request->flags = (int)arguments[3];
    } else if (call == SYS_readv || call == SYS_writev) {
        add_vector(request, task, arguments[1], arguments[2]);
    } else if (call == SYS_sendmsg) {
        add_message(request, task, arguments[1]);
        request->flags = (int)arguments[2];
    } else if (call == SYS_getrandom) {
        add_piece(request, arguments[0], arguments[1]);
    }
    for (size_t i = 0; i < request->pieces.count; i++) {
        struct iovec *piece = &request->pieces.items[i];
        if (piece->iov_len > CALL_MAX_BYTES - request->size)
            piece->iov_len = CALL_MAX_BYTES - request->size;
        request->size += piece->iov_len;
    }
}

static bool is_blocking(const struct task *task, const struct request *request)
{
    if (request->flags & MSG_DONTWAIT ||
        !procfs_read(task->text, "/proc/%d/task/%d/fdinfo/%d", task->pid, task->tid, request->fd))
        return false;
    const char *flags = strstr(buffer_text(task->text), "flags:");
    return flags && !(strtol(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static enum route route_from_device(dev_t device, size_t done)
{
    if (major(device) != MEMORY_DEVICES || done % DEVICE_PAGE_BYTES)
        return ROUTE_NONE;
    if (minor(device) == MINOR_ZERO)
        return ROUTE_FROM_ZERO;
    return minor(device) == MINOR_RANDOM || minor(device) == MINOR_URANDOM ? ROUTE_FROM_RANDOM : ROUTE_NONE;
}

static enum route open_socket(const struct task *task, const struct request *request, int *fd)
{
    int process = (int)syscall(SYS_pidfd_open, task->pid, 0);
    if (process < 0)
        return ROUTE_CLOSED;
    *fd = (int)syscall(SYS_pidfd_getfd, process, request->fd, 0);
    close(process);

    int type;
    struct timeval timeout;
    socklen_t type_size = sizeof type, timeout_size = sizeof timeout;
    if (*fd < 0 || getsockopt(*fd, SOL_SOCKET, SO_TYPE, &type, &type_size) != 0 ||
        getsockopt(*fd, SOL_SOCKET, request->writes ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout, &timeout_size) != 0)
        return ROUTE_CLOSED;
    /* A program that sets a timeout expects short results. */
    if (type != SOCK_STREAM || timeout.tv_sec || timeout.tv_usec)
        return ROUTE_NONE;
    if (request->flags & ~(MSG_NOSIGNAL | MSG_MORE | MSG_WAITALL))
        return ROUTE_CLOSED;
    return request->writes ? ROUTE_TO_SOCKET : ROUTE_FROM_SOCKET;
}

static enum route find_route(const struct task *task, const struct request *request, size_t done, int *fd)
{
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/task/%d/fd/%d", task->pid, task->tid, request->fd);
    if (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISBLK(file.st_mode))
        return ROUTE_NONE;
    if (!request->writes && S_ISCHR(file.st_mode))
        return route_from_device(file.st_rdev, done);
    if ((!request->writes && !(request->flags & MSG_WAITALL)) || !is_blocking(task, request))
        return ROUTE_NONE;
    if (S_ISSOCK(file.st_mode))
        return open_socket(task, request, fd);
    if (!S_ISFIFO(file.st_mode))
        return ROUTE_CLOSED;
    /* A description of its own, so that the program's stays blocking. ENXIO: the reader has gone. */
    *fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return *fd >= 0 ? ROUTE_TO_PIPE : errno == ENXIO ? ROUTE_NONE : ROUTE_CLOSED;
}

struct transfer *transfer_create(pid_t pid, pid_t tid, const struct registers *registers, bool *left_short)
{
    *left_short = false;
    if (registers->call == NO_CALL || registers->result <= 0)
        return NULL;
    /* Not zeroed as a whole: the thread is waiting, and most calls need no transfer. */
    struct transfer *transfer = memory_resize(NULL, 1, sizeof *transfer);
    memset(transfer, 0, offsetof(struct transfer, bytes));
    task_init(&transfer->task, pid, tid, &transfer->text);
    transfer->fd = -1;
    transfer->done = (size_t)registers->result;
    decode(&transfer->request, &transfer->task, registers);
    if (transfer->done < transfer->request.size)
        transfer->route = registers->call == SYS_getrandom
                              ? ROUTE_FROM_RANDOM
                              : find_route(&transfer->task, &transfer->request, transfer->done, &transfer->fd);
    *left_short = transfer->route == ROUTE_CLOSED;
    if (transfer->route != ROUTE_NONE && transfer->route != ROUTE_CLOSED)
        return transfer;
    transfer_destroy(transfer);
    return NULL;
}

void transfer_destroy(struct transfer *transfer)
{
    if (!transfer)
        return;
    if (transfer->fd >= 0)
        close(transfer->fd);
    task_deinit(&transfer->task);
    buffer_deinit(&transfer->text);
    free(transfer->request.pieces.items);
    free(transfer);
}

/* The part of the thread's memory that the next step moves. */
static struct iovec next_piece(const struct transfer *transfer)
{
    const struct iovec *piece = transfer->request.pieces.items;
    size_t skipped = transfer->done;
    for (; skipped >= piece->iov_len; piece++)
        skipped -= piece->iov_len;
    size_t size = piece->iov_len - skipped;
    return (struct iovec){(char *)piece->iov_base + skipped, size < STEP_BYTES ? size : STEP_BYTES};
}

static ssize_t step_out(struct transfer *transfer, struct iovec piece)
{
    size_t size = task_read_memory(&transfer->task, (uintptr_t)piece.iov_base, transfer->bytes, piece.iov_len);
    if (size == 0)
        return 0;
    if (transfer->route == ROUTE_TO_PIPE)
        return write(transfer->fd, transfer->bytes, size);
    return send(transfer->fd, transfer->bytes, size, transfer->request.flags | MSG_DONTWAIT | MSG_NOSIGNAL);
}

static ssize_t step_in(struct transfer *transfer, struct iovec piece)
{
    ssize_t size = (ssize_t)piece.iov_len;
    if (transfer->route == ROUTE_FROM_ZERO)
        memset(transfer->bytes, 0, piece.iov_len);
    else if (transfer->route == ROUTE_FROM_RANDOM)
        size = getrandom(transfer->bytes, piece.iov_len, 0);
    else
        size = recv(transfer->fd, transfer->bytes, piece.iov_len, MSG_DONTWAIT | MSG_PEEK);
    if (size <= 0)
        return size;
    struct iovec local = {transfer->bytes, (size_t)size};
    size = process_vm_writev(transfer->task.tid, &local, 1, &piece, 1, 0);
    /* Only what has reached the thread is taken from the socket. */
    if (size > 0 && transfer->route == ROUTE_FROM_SOCKET)
        size = recv(transfer->fd, transfer->bytes, (size_t)size, MSG_DONTWAIT);
    return size;
}

/* A socket reports an error once, and the program must be the one to get it. */
static bool has_error(const struct transfer *transfer)
{
    struct pollfd state = {.fd = transfer->fd};
    return transfer->fd >= 0 && poll(&state, 1, 0) > 0 && state.revents & POLLERR;
}

bool transfer_advance(struct transfer *transfer)
{
    struct task_status status;
    if (!task_read_status(&transfer->task, &status) || status.state != 't' || status.signal_due)
        return false;
    for (size_t step = 0; step < STEPS_PER_TURN; step++) {
        if (has_error(transfer))
            return false;
        struct iovec piece = next_piece(transfer);
        ssize_t size = transfer->request.writes ? step_out(transfer, piece) : step_in(transfer, piece);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        transfer->done += (size_t)size;
        if (!registers_set_result(transfer->task.tid, (int64_t)transfer->done) ||
            transfer->done == transfer->request.size)
            return false;
    }
    return true;
}

int transfer_fd(const struct transfer *transfer, uint32_t *events)
{
    *events = transfer->request.writes ? POLLOUT : POLLIN;
    return transfer->fd;
}

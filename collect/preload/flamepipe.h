/* Limits a flamepipe recording to a region of the program:
 *
 *     flamepipe_start();
 *     work();
 *     flamepipe_stop();
 *
 * and run it with `collect --paused PROGRAM`. There is nothing to link, and without collect both calls do nothing.
 *
 * A call switches the recording of every thread and process, and returns once the change is in effect. Regions do not
 * nest. errno is kept. This file is C89 and C++98, and may be copied into your project. */
#ifndef FLAMEPIPE_H
#define FLAMEPIPE_H

#ifdef __linux__

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* FLAMEPIPE_CONTROL is NAME:KEY. collect listens on the abstract socket NAME for "VERB KEY", and answers one byte. */
static __inline__ void flamepipe_request_(const char *verb)
{
    const char *name = getenv("FLAMEPIPE_CONTROL");
    const char *key = name ? strchr(name, ':') : name;
    struct sockaddr_un address;
    char packet[256];
    size_t name_size, verb_size, key_size;
    int saved_errno, fd, result;

    if (!key)
        return;
    name_size = (size_t)(key++ - name);
    verb_size = strlen(verb);
    key_size = strlen(key);
    if (name_size >= sizeof address.sun_path || verb_size + key_size > sizeof packet)
        return;
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    memcpy(address.sun_path + 1, name, name_size);
    memcpy(packet, verb, verb_size);           /* NOLINT(bugprone-not-null-terminated-result) */
    memcpy(packet + verb_size, key, key_size); /* NOLINT(bugprone-not-null-terminated-result) */

    saved_errno = errno;
    fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name_size);
        do
            result = connect(fd, (struct sockaddr *)&address, size);
        while (result < 0 && errno == EINTR);
        if (result == 0) {
            while (send(fd, packet, verb_size + key_size, MSG_NOSIGNAL) < 0 && errno == EINTR)
                continue;
            while (recv(fd, packet, 1, 0) < 0 && errno == EINTR)
                continue;
        }
        close(fd);
    }
    errno = saved_errno;
}

#else

static __inline void flamepipe_request_(const char *verb)
{
    (void)verb;
}

#endif

static __inline void flamepipe_start(void)
{
    flamepipe_request_("start ");
}

static __inline void flamepipe_stop(void)
{
    flamepipe_request_("stop ");
}

#endif

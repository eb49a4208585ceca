#include "collect/run/pause_socket.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Connections that have not yet sent their request. Beyond this, the oldest is closed. */
#define MAX_CLIENTS 1024

struct pause_socket {
    struct loop *loop;
    pause_socket_callback *callback;
    void *context;
    int listener;
    char key[17];
    ARRAY(int) clients;
};

static void close_client(struct pause_socket *control, size_t index)
{
    int *clients = control->clients.items;
    loop_unwatch(control->loop, clients[index]);
    close(clients[index]);
    memmove(&clients[index], &clients[index + 1], (--control->clients.count - index) * sizeof *clients);
}

/* False while the request has not come. */
static bool serve_client(struct pause_socket *control, int client)
{
    char packet[64];
    ssize_t size = recv(client, packet, sizeof packet, 0);
    if (size < 0)
        return errno != EAGAIN;
    struct span request = {packet, (size_t)size};
    bool stop = span_take(&request, SPAN("stop "));
    if ((stop || span_take(&request, SPAN("start "))) && span_equal(request, span_of(control->key))) {
        control->callback(control->context, stop);
        send(client, "", 1, MSG_NOSIGNAL);
    }
    return true;
}

static void serve_clients(void *context)
{
    struct pause_socket *control = context;
    for (size_t i = 0; i < control->clients.count;)
        if (serve_client(control, control->clients.items[i]))
            close_client(control, i);
        else
            i++;
}

static void accept_client(void *context)
{
    struct pause_socket *control = context;
    int client = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return;
    if (control->clients.count == MAX_CLIENTS)
        close_client(control, 0);
    ARRAY_PUSH(&control->clients, client);
    loop_watch(control->loop, client, serve_clients, control);
}

static int listen_at(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, name, strlen(name));
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, SOMAXCONN) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

struct pause_socket *pause_socket_create(struct target *target, struct loop *loop, pause_socket_callback *callback,
                                         void *context)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, GRND_NONBLOCK) != sizeof random)
        return NULL;
    char name[32], value[64];
    snprintf(name, sizeof name, "flamepipe-%016" PRIx64, random[0]);
    int listener = listen_at(name);
    if (listener < 0)
        return NULL;
    struct pause_socket *control = memory_alloc(1, sizeof *control);
    *control = (struct pause_socket){.loop = loop, .callback = callback, .context = context, .listener = listener};
    snprintf(control->key, sizeof control->key, "%016" PRIx64, random[1]);
    snprintf(value, sizeof value, "%s:%s", name, control->key);
    target_set_variable(target, "FLAMEPIPE_CONTROL", value);
    loop_watch(loop, listener, accept_client, control);
    return control;
}

void pause_socket_destroy(struct pause_socket *control)
{
    if (!control)
        return;
    while (control->clients.count)
        close_client(control, control->clients.count - 1);
    loop_unwatch(control->loop, control->listener);
    close(control->listener);
    free(control->clients.items);
    free(control);
}

/* collect's end of the preloaded library: gets it into the program, and reads its messages. Starts zeroed. */
#pragma once

#include "collect/engines/engine.h"
#include "collect/preload/protocol.h"

/* `payload` is aligned to 8, valid during the call, and at least as large as its kind's struct. */
typedef void preload_link_receiver(void *context, const struct message *message, struct span payload);

struct preload_link {
    struct run *run;
    struct shared *shared;
    int memory_fd, library_fd;
    uint64_t tail;
    struct buffer taken;
    bool program_has_started, is_damaged;
    preload_link_receiver *receive;
    void *context;
};

/* For an engine's prepare. The error is a clause with the remedy in brackets. */
bool preload_link_prepare(struct preload_link *link, struct run *run, struct preload_settings settings,
                          preload_link_receiver *receive, void *context, struct error *error);
void preload_link_deinit(struct preload_link *link);

/* For the modes that may fill the ring within one round. */
void preload_link_drain_often(struct preload_link *link);
void preload_link_drain(struct preload_link *link);
void preload_link_set_paused(struct preload_link *link, bool paused);
/* Reads what is left, tells processes that still run to stop sending, and warns of what went wrong in the library.
 * False where nothing of the program can have been recorded. */
bool preload_link_close(struct preload_link *link, struct error *error);

/* The text in a message's name field. */
static inline struct span preload_link_name(const char name[SHARED_NAME_BYTES])
{
    return (struct span){name, strnlen(name, SHARED_NAME_BYTES)};
}

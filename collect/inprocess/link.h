/* collect's end of the preloaded library: gets it into the program, and reads its messages. Starts zeroed. */
#pragma once

#include "collect/engine.h"
#include "collect/preload/protocol.h"

/* `payload` is aligned to 8, valid during the call, and at least as large as its kind's struct. */
typedef void link_receiver(void *context, const struct message *message, struct span payload);

struct link {
    struct run *run;
    struct shared *shared;
    int memory_fd, library_fd;
    uint64_t tail;
    struct buffer taken;
    bool program_has_started, is_damaged;
    link_receiver *receive;
    void *context;
};

/* For an engine's prepare. The error is a clause with the remedy in brackets. */
bool link_prepare(struct link *link, struct run *run, struct preload_settings settings, link_receiver *receive,
                  void *context, struct error *error);
void link_deinit(struct link *link);

/* For the modes that may fill the ring within one round. */
void link_drain_often(struct link *link);
void link_drain(struct link *link);
void link_set_paused(struct link *link, bool paused);
/* Reads what is left, tells processes that still run to stop sending, and warns of what went wrong in the library.
 * False where nothing of the program can have been recorded. */
bool link_close(struct link *link, struct error *error);

/* The text in a message's name field. */
static inline struct span link_name(const char name[SHARED_NAME_BYTES])
{
    return (struct span){name, strnlen(name, SHARED_NAME_BYTES)};
}

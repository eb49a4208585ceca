/* The library's end of the shared memory. */
#pragma once

#include "collect/preload/protocol.h"

struct channel {
    struct shared *shared;
    uint32_t image;
    uint64_t known_tail; /* spares most messages a look at the reader's cache line */
};

/* False where the program runs without collect, or collect has ended. */
bool channel_attach(struct channel *channel);
/* Announces this process as a new image. */
void channel_begin_image(struct channel *channel, bool forked);
/* Waits while the ring is full, unless collect is gone. One thread of a process at a time. */
void channel_send(struct channel *channel, enum message_kind kind, uint32_t stack, const void *payload, size_t size);
/* Counts the sample as lost rather than wait. */
void channel_send_tick(struct channel *channel, const struct message_tick *tick, const void *stack, size_t size);

static inline void channel_report(struct channel *channel, enum preload_problem problem)
{
    atomic_fetch_or(&channel->shared->problems, problem);
}

static inline bool channel_is_paused(const struct channel *channel)
{
    return atomic_load_explicit(&channel->shared->paused, memory_order_relaxed);
}

static inline bool channel_is_closed(const struct channel *channel)
{
    return atomic_load_explicit(&channel->shared->closed, memory_order_relaxed);
}

/* The rows of the table of runtimes, at work on one run. runtime.h says when each step comes. Every function accepts
 * NULL, which stands for --runtimes off. */
#pragma once

#include "collect/runtimes/runtime.h"

struct runtimes;

/* Prepares each row. `run` is copied. */
struct runtimes *runtimes_create(const struct runtime_run *run);
void runtimes_destroy(struct runtimes *runtimes);
/* After the engine's drain, and before the round ends. */
void runtimes_drain(struct runtimes *runtimes);
bool runtimes_need_short_rounds(const struct runtimes *runtimes);

/* For engines. One that will call runtimes_capture says so when it attaches. `on_change`, unless it is NULL, then hears
 * at the end of a round when the rows begin or cease to want captures. */
typedef void runtimes_listener(void *context, bool are_wanted);
void runtimes_offer_captures(struct runtimes *runtimes, runtimes_listener *on_change, void *context);
void runtimes_capture(const struct runtimes *runtimes, const struct runtime_thread *thread, struct buffer *capture);
/* Appends a capture to the stream, where its sample must come next. */
void runtimes_write_capture(struct buffer *out, struct span capture, uint64_t time);

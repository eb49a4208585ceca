/* The main thread's event loop: descriptors, timers and signals. Callbacks run one at a time and must not block. They
 * may add and remove watches. */
#pragma once

#include <signal.h>
#include <stdint.h>

#include "collect/system/clock.h"
#include "formats/core/error.h"

struct loop;
typedef void loop_callback(void *context);

/* CLOCK_MONOTONIC in nanoseconds, the clock of all records. */
uint64_t loop_now(void);

struct loop *loop_create(void);
void loop_destroy(struct loop *loop);
/* Forgets every descriptor, timer, signal callback and request. Signals stay blocked. */
void loop_clear(struct loop *loop);

/* Calls back while `fd` is readable or hung up. The descriptor stays the caller's. */
void loop_watch(struct loop *loop, int fd, loop_callback *callback, void *context);
void loop_unwatch(struct loop *loop, int fd);
/* Calls back at the time `first`, then every `interval_ns` unless that is 0. Missed turns are skipped. */
void loop_add_timer(struct loop *loop, uint64_t first, uint64_t interval_ns, loop_callback *callback, void *context);
void loop_remove_timer(struct loop *loop, loop_callback *callback, void *context);
/* Blocks the signal and calls back when it arrives. A signal may have several callbacks. */
void loop_on_signal(struct loop *loop, int signal, loop_callback *callback, void *context);
/* The same for each of INT, TERM, QUIT and HUP that has no callback of its own. An ignored HUP stays so, as under
 * nohup. */
void loop_on_termination(struct loop *loop, loop_callback *callback, void *context);
/* Inside a signal's callback: which it is, and whether the kernel sent it, as it does for a terminal's Ctrl-C. */
int loop_signal_number(const struct loop *loop);
bool loop_signal_is_from_kernel(const struct loop *loop);

/* Asks for the engine's drain, and the end of a round, once the current callbacks have run. */
void loop_request_drain(struct loop *loop);
/* Ends the recording, as -d does: a launched program that still runs is then sent SIGTERM. */
void loop_request_stop(struct loop *loop);

struct loop_requests {
    bool drain, stop;
};

/* Waits until something is due, runs its callbacks, and returns what they asked for. */
struct loop_requests loop_turn(struct loop *loop);

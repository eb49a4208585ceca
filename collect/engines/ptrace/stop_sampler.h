/* Takes the stack of a running thread by stopping it, and writes the names and mappings that the stack needs. */
#pragma once

#include "collect/engines/threads/stack.h"

struct stop_sampler;

struct stopped_sample {
    struct stack *stack; /* the callback may take it with stack_swap */
    struct task_clocks clocks;
    long call; /* that the thread was in, or NO_CALL */
    uint64_t time;
};

/* Called once the thread runs again. */
typedef void stop_sampler_callback(void *context, struct thread *thread, const struct stopped_sample *sample);

/* False, with a short clause, where this processor or these options rule out ptrace and /proc. */
bool stop_sampler_check_options(const struct run *run, struct error *error);

/* `list` and `event` must outlive the sampler. */
struct stop_sampler *stop_sampler_create(struct thread_list *list, const struct stack_event *event,
                                         stop_sampler_callback *callback, void *context);
void stop_sampler_destroy(struct stop_sampler *stop_sampler);

/* For a thread that has just been seen running: one that is blocked must never be stopped. The callback comes before
 * this returns, or later, or not at all. */
void stop_sampler_request(struct stop_sampler *stop_sampler, struct thread *thread);
/* Whether the thread has had no processor since its last stop. Asking again would stop it in the same place as soon as
 * it got one, and on a busy machine it might never advance. */
bool stop_sampler_is_unmoved(const struct thread *thread, const struct task_clocks *clocks);
/* See tracer_serve and tracer_finish. */
void stop_sampler_serve(struct stop_sampler *stop_sampler);
void stop_sampler_finish(struct stop_sampler *stop_sampler);

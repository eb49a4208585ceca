/* A thread's stack at one moment, kept so that it can be written later or more than once, and the event to which such
 * stacks are written. */
#pragma once

#include "collect/engines/threads/thread_list.h"
#include "formats/core/arch/arch.h"

/* Time for which no stack could be had ends in this frame. */
#define LABEL_UNSAMPLED "[unsampled]"

enum stack_kind {
    STACK_NONE,    /* no registers; perhaps a callchain */
    STACK_RUNNING, /* every register of the architecture's table */
    STACK_BLOCKED, /* the stack pointer and the program counter */
    STACK_KINDS,
};

/* Starts zeroed. */
struct stack {
    enum stack_kind kind;
    uint64_t pc;
    bool in_kernel;
    uint64_t registers[ARCH_MAX_REGISTERS]; /* in perf's order */
    ARRAY(uint64_t) callchain;
    struct buffer bytes;
    struct buffer capture; /* of the runtimes */
};

struct stack_event {
    struct stream *stream;
    const struct runtimes *runtimes;
    struct perf_event_attr attrs[STACK_KINDS];
    uint64_t ids[STACK_KINDS];
};

/* What a stack stands for. */
struct sample_weight {
    uint64_t nanoseconds, samples;
    const char *label; /* or NULL */
};

void stack_deinit(struct stack *stack);
/* Empties it and keeps its memory. */
void stack_clear(struct stack *stack);
void stack_swap(struct stack *a, struct stack *b);
bool stack_is_empty(const struct stack *stack);
/* From the words of NT_PRSTATUS. The thread must be stopped. */
void stack_copy_stopped(struct stack *stack, const struct stack_event *event, const struct task *task,
                        const uint64_t *words);
/* The copy is good only if the thread's clocks show that it stayed blocked from before `call` was read until now. */
void stack_copy_blocked(struct stack *stack, const struct stack_event *event, const struct task *task,
                        const struct task_call *call);
void stack_copy_sample(struct stack *stack, const struct perf_sample_fields *sample, bool keep_kernel);

/* Declares an event in nanoseconds. The host must have an architecture table. */
void stack_event_init(struct stack_event *event, const struct run *run, const char *name, uint64_t period_ns);
/* Declares the same event once more, for samples that continue the wait of their thread's last one. */
void stack_event_init_later_parts(struct stack_event *event, const struct run *run, const char *name,
                                  uint64_t period_ns);
/* Declares an event for the stacks that go on top of waits, after `frame`. In what is written to it, the weight's
 * `samples` is the id of the waiting thread, and there are no nanoseconds. */
void stack_event_init_wakers(struct stack_event *event, const struct run *run, const char *frame);
/* An empty stack, or NULL, gives a sample of the label alone, or of LABEL_UNSAMPLED. */
void stack_event_write(const struct stack_event *event, const struct stack *stack, struct perf_origin origin,
                       struct sample_weight charge);

/* For engines that get no names and mappings from the kernel: writes those that a sample at `pc` needs. `stat` is from
 * the moment of the sample. False if the thread has gone. */
bool stack_event_write_context(const struct stack_event *event, struct thread *thread, const struct task_stat *stat,
                               uint64_t pc, uint64_t time);
/* The part of that which can wait until the thread runs again; see address_space_refresh. */
void stack_event_refresh_context(const struct stack_event *event, struct thread *thread, const struct task_stat *stat,
                                 uint64_t time);
/* The name alone, for a sample without a stack. */
void stack_event_name(const struct stack_event *event, struct thread *thread, const char *name, uint64_t time);

#include "collect/ptrace/stopper.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "collect/ptrace/tracer.h"
#include "collect/threads/permission.h"

/* After a stop that cut a transfer short. The time is not lost: it goes to the next sample. */
#define RESPITE_NS (20 * NS_PER_MS)
#define INSPECTION_NS (500 * NS_PER_MS)

struct stopper {
    struct census *census;
    const struct stack_event *event;
    struct tracer *tracer;
    stopper_callback *callback;
    void *context;

    /* From on_stop to the on_done that follows it. */
    bool taken, foreign;
    struct stack stack;
    struct task_stat stat;
    struct stopped_sample sample;
};

bool stopper_check_options(const struct run *run, struct error *error)
{
    if (!arch_of_host() || !registers_supported())
        return error_set(error, "stacks cannot be copied on this processor yet");
    if (run->target->scope == SCOPE_SYSTEM)
        return error_set(error, "-a and --cgroup work only for CPU profiles through perf_event (use -p)");
    if (run->sampling->call_graph.method == CALL_GRAPH_LBR)
        return error_set(error, "--call-graph lbr works only for CPU profiles through perf_event");
    return true;
}

static void on_stop(void *context, pid_t tid, const struct registers *registers)
{
    struct stopper *stopper = context;
    struct thread *thread = census_find(stopper->census, tid);
    struct stopped_sample *sample = &stopper->sample;
    stopper->foreign = !registers->native;
    if (!thread || stopper->foreign)
        return;
    *sample = (struct stopped_sample){.stack = &stopper->stack, .call = registers->call, .time = loop_now()};
    stack_copy_stopped(sample->stack, stopper->event, &thread->task, registers->words);
    sample->sp = registers->words[arch_of_host()->registers[SLOT_SP].ptrace];
    struct task_status status;
    if (sample->call != NO_CALL && task_read_status(&thread->task, &status))
        sample->sleeps = status.sleeps;
    /* Now, because a short-lived process may be gone as soon as it is let go. */
    stopper->taken = task_read_clocks(&thread->task, &sample->clocks) &&
                     task_read_stat(&thread->task, &stopper->stat) &&
                     stack_event_introduce(stopper->event, thread, &stopper->stat, sample->stack->pc, sample->time);
}

static void on_done(void *context, pid_t tid, bool was_cut)
{
    struct stopper *stopper = context;
    struct thread *thread = census_find(stopper->census, tid);
    bool taken = stopper->taken, foreign = stopper->foreign;
    stopper->taken = stopper->foreign = false;
    if (!thread)
        return;
    thread->asked_to_stop = false;
    if (was_cut)
        thread->spared_until = loop_now() + RESPITE_NS;
    if (foreign) {
        thread->spared_until = loop_now() + NS_PER_SECOND;
        permission_warn(stopper->census, thread, "it is a 32-bit program");
    }
    if (!taken)
        return;
    thread->processor = stopper->stat.processor;
    thread->stopped_clocks = stopper->sample.clocks;
    stack_event_revise(stopper->event, thread, &stopper->stat, stopper->sample.time);
    stopper->callback(stopper->context, thread, &stopper->sample);
}

/* A thread has one tracer at most, and LeakSanitizer fails the program if it finds the place taken. */
static bool is_being_inspected(struct stopper *stopper, struct thread *thread)
{
    census_scan_children(stopper->census, thread);
    uint64_t since = thread->process->inspection_time;
    return since && loop_now() - since < INSPECTION_NS;
}

void stopper_request(struct stopper *stopper, struct thread *thread)
{
    if (thread->asked_to_stop || loop_now() < thread->spared_until || is_being_inspected(stopper, thread))
        return;
    thread->asked_to_stop = true;
    /* On collect's own processor, the thread cannot stop until collect sleeps. */
    if (tracer_interrupt(stopper->tracer, thread->task.pid, thread->task.tid, thread->processor != sched_getcpu()))
        return;
    thread->asked_to_stop = false;
    if (errno != EBUSY)
        permission_note_failure(stopper->census, thread, errno);
}

bool stopper_is_unmoved(const struct thread *thread, const struct task_clocks *clocks)
{
    return thread->stopped_clocks.arrivals && task_clocks_equal(&thread->stopped_clocks, clocks);
}

void stopper_serve(struct stopper *stopper)
{
    tracer_serve(stopper->tracer);
}

void stopper_finish(struct stopper *stopper)
{
    tracer_finish(stopper->tracer);
}

struct stopper *stopper_create(struct census *census, const struct stack_event *event, stopper_callback *callback,
                               void *context)
{
    struct stopper *stopper = memory_alloc(1, sizeof *stopper);
    *stopper = (struct stopper){.census = census, .event = event, .callback = callback, .context = context};
    stopper->tracer = tracer_create(census->run, &(struct tracer_callbacks){on_stop, on_done, stopper});
    return stopper;
}

void stopper_destroy(struct stopper *stopper)
{
    if (!stopper)
        return;
    tracer_destroy(stopper->tracer);
    stack_deinit(&stopper->stack);
    free(stopper);
}

#include "collect/engines/ptrace/stop_sampler.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "collect/engines/ptrace/tracer.h"
#include "collect/engines/threads/permission.h"

/* After a stop that left a transfer short. The time is not lost: it goes to the next sample. */
#define BACKOFF_NS (20 * NS_PER_MS)
#define INSPECTION_NS (500 * NS_PER_MS)

struct stop_sampler {
    struct thread_list *list;
    const struct stack_event *event;
    struct tracer *tracer;
    stop_sampler_callback *callback;
    void *context;

    /* From on_stop to the on_done that follows it. */
    bool taken, foreign;
    struct stack stack;
    struct task_stat stat;
    struct stopped_sample sample;
};

bool stop_sampler_check_options(const struct run *run, struct error *error)
{
    if (!arch_of_host())
        return error_set(error, "stacks cannot be copied on this processor yet");
    if (run->target->scope == SCOPE_SYSTEM)
        return error_set(error, "-a and --cgroup work only for CPU profiles through perf_event (use -p)");
    if (run->sampling->call_graph.method == CALL_GRAPH_LBR || run->sampling->call_graph.method == CALL_GRAPH_NONE)
        return error_set(error, "--call-graph lbr and none work only for CPU profiles through perf_event");
    return true;
}

static void on_stop(void *context, pid_t tid, const struct registers *registers)
{
    struct stop_sampler *stop_sampler = context;
    struct thread *thread = thread_list_find(stop_sampler->list, tid);
    struct stopped_sample *sample = &stop_sampler->sample;
    stop_sampler->foreign = !registers->native;
    if (!thread || stop_sampler->foreign)
        return;
    *sample = (struct stopped_sample){.stack = &stop_sampler->stack, .call = registers->call, .time = loop_now()};
    stack_copy_stopped(sample->stack, stop_sampler->event, &thread->task, registers->words);
    /* Now, because a short-lived process may be gone as soon as it is let go. */
    stop_sampler->taken =
        task_read_clocks(&thread->task, &sample->clocks) && task_read_stat(&thread->task, &stop_sampler->stat) &&
        stack_event_write_context(stop_sampler->event, thread, &stop_sampler->stat, sample->stack->pc, sample->time);
}

static void on_done(void *context, pid_t tid, bool left_short)
{
    struct stop_sampler *stop_sampler = context;
    struct thread *thread = thread_list_find(stop_sampler->list, tid);
    bool taken = stop_sampler->taken, foreign = stop_sampler->foreign;
    stop_sampler->taken = stop_sampler->foreign = false;
    if (!thread)
        return;
    thread->asked_to_stop = false;
    if (left_short)
        thread->spared_until = loop_now() + BACKOFF_NS;
    if (foreign) {
        thread->spared_until = loop_now() + NS_PER_SECOND;
        permission_warn(stop_sampler->list, thread, "it is a 32-bit program");
    }
    if (!taken)
        return;
    thread->processor = stop_sampler->stat.processor;
    thread->stopped_clocks = stop_sampler->sample.clocks;
    stack_event_refresh_context(stop_sampler->event, thread, &stop_sampler->stat, stop_sampler->sample.time);
    stop_sampler->callback(stop_sampler->context, thread, &stop_sampler->sample);
}

/* A thread has one tracer at most, and LeakSanitizer fails the program if it finds the place taken. */
static bool is_being_inspected(struct stop_sampler *stop_sampler, struct thread *thread)
{
    thread_list_scan_children(stop_sampler->list, thread);
    uint64_t since = thread->process->inspection_time;
    return since && loop_now() - since < INSPECTION_NS;
}

void stop_sampler_request(struct stop_sampler *stop_sampler, struct thread *thread)
{
    if (thread->asked_to_stop || loop_now() < thread->spared_until || is_being_inspected(stop_sampler, thread))
        return;
    thread->asked_to_stop = true;
    /* On collect's own processor, the thread cannot stop until collect sleeps. */
    if (tracer_interrupt(stop_sampler->tracer, thread->task.pid, thread->task.tid, thread->processor != sched_getcpu()))
        return;
    thread->asked_to_stop = false;
    if (errno != EBUSY)
        permission_note_failure(stop_sampler->list, thread, errno);
}

bool stop_sampler_is_unmoved(const struct thread *thread, const struct task_clocks *clocks)
{
    return thread->stopped_clocks.arrivals && task_clocks_equal(&thread->stopped_clocks, clocks);
}

void stop_sampler_serve(struct stop_sampler *stop_sampler)
{
    tracer_serve(stop_sampler->tracer);
}

void stop_sampler_finish(struct stop_sampler *stop_sampler)
{
    tracer_finish(stop_sampler->tracer);
}

struct stop_sampler *stop_sampler_create(struct thread_list *list, const struct stack_event *event,
                                         stop_sampler_callback *callback, void *context)
{
    struct stop_sampler *stop_sampler = memory_alloc(1, sizeof *stop_sampler);
    *stop_sampler = (struct stop_sampler){.list = list, .event = event, .callback = callback, .context = context};
    stop_sampler->tracer = tracer_create(list->run, &(struct tracer_callbacks){on_stop, on_done, stop_sampler});
    return stop_sampler;
}

void stop_sampler_destroy(struct stop_sampler *stop_sampler)
{
    if (!stop_sampler)
        return;
    tracer_destroy(stop_sampler->tracer);
    stack_deinit(&stop_sampler->stack);
    free(stop_sampler);
}

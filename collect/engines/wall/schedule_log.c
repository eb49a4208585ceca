#include "collect/engines/wall/schedule_log.h"

#include <sys/stat.h>

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

bool schedule_log_find_wakings(struct schedule_log *log, struct error *error)
{
    CLEANUP(tracefs_deinit) struct tracefs tracefs = {0};
    CLEANUP(buffer_deinit) struct buffer format = {0};
    uint64_t id;
    if (!tracefs_find(&tracefs, SPAN("sched"), SPAN("sched_waking"), &id, error))
        return false;
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
        return error_set(error, "tracepoints know threads by their ids outside this container (run it on the host)");
    tracefs_read_format(&tracefs, SPAN("sched"), SPAN("sched_waking"), id, &format);
    perf_attr_init(&log->waking, PERF_TYPE_TRACEPOINT, id);
    log->waking.sample_period = 1;
    log->waking.sample_type |= PERF_SAMPLE_RAW;
    log->has_wakings = tracepoint_find_field(buffer_span(&format), SPAN("pid"), &log->woken);
    return log->has_wakings || error_set(error, "this kernel's sched_waking does not say who is woken");
}

uint32_t schedule_log_woken(const struct schedule_log *log, const struct perf_sample_fields *sample)
{
    return (uint32_t)tracepoint_number(&log->woken, sample->raw);
}

void schedule_log_write_waking(const struct schedule_log *log, const struct perf_sample_fields *sample)
{
    size_t start = perf_fact_begin(log->out, FACT_WAKING, sample->origin.time);
    perf_fact_number(log->out, "tid", schedule_log_woken(log, sample));
    perf_fact_end(log->out, start);
}

void schedule_log_write_clocks(const struct schedule_log *log, const struct thread *thread, struct task_clocks *told,
                               const struct task_clocks *clocks)
{
    if (clocks->arrivals < told->arrivals || clocks->run_ns <= told->run_ns)
        return;
    size_t start = perf_fact_begin(log->out, FACT_THREAD_CLOCKS, loop_now());
    perf_fact_number(log->out, "pid", (uint64_t)thread->task.pid);
    perf_fact_number(log->out, "tid", (uint64_t)thread->task.tid);
    perf_fact_number(log->out, "run_ns", clocks->run_ns - told->run_ns);
    perf_fact_number(log->out, "queued_ns", counter_growth(told->queued_ns, clocks->queued_ns));
    perf_fact_number(log->out, "arrivals", clocks->arrivals - told->arrivals);
    perf_fact_end(log->out, start);
    *told = *clocks;
}

void schedule_log_write_break(const struct schedule_log *log)
{
    perf_fact_end(log->out, perf_fact_begin(log->out, FACT_SCHEDULE_BREAK, loop_now()));
}

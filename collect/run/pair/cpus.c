#include "collect/run/pair/cpus.h"

#include <stdlib.h>

#include "collect/system/procfs.h"

static bool wants_cpu(struct buffer *text, pid_t pid, pid_t tid)
{
    struct procfs_stat stat;
    return procfs_read(text, "/proc/%d/task/%d/stat", pid, tid) && procfs_parse_stat(buffer_span(text), &stat) &&
           stat.state == 'R';
}

static void add_children(struct buffer *text, pid_t pid, pid_t tid, struct pid_list *processes)
{
    if (!procfs_read(text, "/proc/%d/task/%d/children", pid, tid))
        return;
    uint64_t child;
    for (struct span rest = buffer_span(text); span_take_decimal(&rest, &child); span_take(&rest, SPAN(" ")))
        ARRAY_PUSH(processes, (pid_t)child);
}

void cpu_demand_look(struct cpu_demand *demand, pid_t process)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct pid_list processes = {0}, threads = {0};
    uint64_t wanting = 0;
    ARRAY_PUSH(&processes, process);
    for (size_t p = 0; p < processes.count; p++) {
        pid_t pid = processes.items[p];
        if (!procfs_threads(pid, &threads))
            continue;
        for (size_t t = 0; t < threads.count; t++) {
            wanting += wants_cpu(&text, pid, threads.items[t]);
            add_children(&text, pid, threads.items[t], &processes);
        }
    }
    demand->threads += wanting;
    demand->looks += wanting > 0;
    free(processes.items);
    free(threads.items);
}

static cpu_set_t allowed_cpus(void)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    return allowed;
}

unsigned cpu_demand_count(const struct cpu_demand *demand)
{
    cpu_set_t allowed = allowed_cpus();
    uint64_t most = (uint64_t)CPU_COUNT(&allowed);
    uint64_t mean = demand->looks ? (demand->threads + demand->looks / 2) / demand->looks : 1;
    return (unsigned)(most && mean > most ? most : mean);
}

void cpus_choose(unsigned count, cpu_set_t *chosen)
{
    cpu_set_t allowed = allowed_cpus();
    size_t here = (size_t)sched_getcpu();
    CPU_ZERO(chosen);
    for (size_t i = 0; i < CPU_SETSIZE && count; i++) {
        size_t cpu = (here + i) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, &allowed)) {
            CPU_SET(cpu, chosen);
            count--;
        }
    }
}

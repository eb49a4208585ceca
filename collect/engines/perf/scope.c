#include "collect/engines/perf/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/engines/perf/access.h"
#include "collect/system/procfs.h"

static void find_cpus(struct scope *scope)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(&text, "/sys/devices/system/cpu/online");
    struct span rest = buffer_span(&text);
    for (uint64_t first, last; procfs_take_range(&rest, &first, &last);)
        for (uint64_t cpu = first; cpu <= last; cpu++)
            ARRAY_PUSH(&scope->cpus, (int)cpu);
    if (scope->cpus.count == 0)
        for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
            ARRAY_PUSH(&scope->cpus, cpu);
}

bool scope_init(struct scope *scope, const struct target *target, struct error *error)
{
    *scope = (struct scope){.target = target, .cgroup_fd = -1};
    find_cpus(scope);
    if (target->cgroup) {
        scope->cgroup_fd = open(target->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (scope->cgroup_fd < 0)
            return error_system(error, errno, "cannot open %s", target->cgroup);
    }
    if (target->scope == SCOPE_PROCESSES)
        scope_find_new_threads(scope);
    else
        ARRAY_PUSH(&scope->places, target->scope == SCOPE_PROGRAM ? target->child : scope->cgroup_fd);
    return true;
}

void scope_deinit(struct scope *scope)
{
    if (scope->target && scope->cgroup_fd >= 0)
        close(scope->cgroup_fd);
    free(scope->cpus.items);
    free(scope->places.items);
    map_deinit(&scope->known_threads);
}

bool scope_find_new_threads(struct scope *scope)
{
    const struct target *target = scope->target;
    size_t known = scope->places.count;
    struct pid_list tids = {0};
    for (size_t i = 0; target->scope == SCOPE_PROCESSES && i < target->pids.count; i++) {
        procfs_threads(target->pids.items[i], &tids);
        for (size_t k = 0; k < tids.count; k++)
            if (!(*map_slot(&scope->known_threads, (uint64_t)tids.items[k]))++)
                ARRAY_PUSH(&scope->places, tids.items[k]);
    }
    free(tids.items);
    return scope->places.count > known;
}

void scope_adapt(const struct scope *scope, struct perf_event_attr *attr, bool paused)
{
    attr->disabled = 1;
    attr->inherit = scope->target->scope != SCOPE_SYSTEM;
    attr->enable_on_exec = scope->target->scope == SCOPE_PROGRAM && !paused;
}

int scope_open(const struct scope *scope, const struct perf_event_attr *attr, size_t place, int cpu)
{
    return access_open(attr, scope->places.items[place], cpu, scope->cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

/* A target as perf_event_open names it: a list of threads, a cgroup, or every process. */
#pragma once

#include "collect/target/target.h"
#include "formats/core/map.h"
#include "formats/recording/layout.h"

struct scope {
    const struct target *target;
    ARRAY(int) cpus; /* those online */
    /* The `pid` arguments: thread ids, or the cgroup's descriptor, or -1. */
    struct pid_list places;
    struct map known_threads;
    int cgroup_fd;
};

/* Call scope_deinit even after a failure. */
bool scope_init(struct scope *scope, const struct target *target, struct error *error);
/* Accepts a zeroed struct. */
void scope_deinit(struct scope *scope);
/* Adds the threads that have appeared in the processes of -p, and says whether there were any. */
bool scope_find_new_threads(struct scope *scope);
/* Makes an event follow new threads and children. A launched program's starts at its exec, unless `paused`; any other
 * is left disabled. */
void scope_adapt(const struct scope *scope, struct perf_event_attr *attr, bool paused);
/* Opens an event at the place with this index. -1 with errno on failure, which is ESRCH for a thread that has gone. */
int scope_open(const struct scope *scope, const struct perf_event_attr *attr, size_t place, int cpu);

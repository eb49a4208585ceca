/* What perf_event_open allows here, and what to tell a user when it says no. */
#pragma once

#include <sys/types.h>

#include "collect/engines/engine.h"
#include "formats/recording/layout.h"

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"

struct perf_access {
    bool sees_kernel;
    bool counts_lost;     /* PERF_FORMAT_LOST, from Linux 6.0 */
    bool gives_build_ids; /* from Linux 5.12 */
};

/* perf_event_open, without a group and with CLOEXEC. */
int access_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);
/* An event that does nothing, and that needs the least privilege. */
struct perf_event_attr access_idle_attr(void);
/* 0 if the event opens on this process; else errno. */
int access_try(const struct perf_event_attr *attr);
/* False, with the cause and its remedy, where perf_event_open cannot be used at all. */
bool access_probe(struct perf_access *access, struct error *error);
/* Whether `cause` says that this machine has no such event. */
bool access_is_unsupported(int cause);
/* Says why the event `name` did not open on the target. */
enum start_result access_explain(int cause, const char *name, const struct target *target, struct error *error);
/* For an event that needs the kernel, where that may not be seen. */
enum start_result access_refuse_kernel(const char *name, struct error *error);

/* What is profiled: a program that collect starts, processes that run already, a cgroup, or the whole machine. */
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "collect/system/procfs.h"
#include "formats/core/buffer.h"
#include "formats/core/options.h"

enum target_scope {
    SCOPE_PROGRAM,   /* the launched program, its threads and its children */
    SCOPE_PROCESSES, /* -p */
    SCOPE_SYSTEM,    /* -a or --cgroup */
};

/* Engines read the first group of fields. */
struct target {
    enum target_scope scope;
    struct pid_list pids; /* those of -p; under SCOPE_PROGRAM, `child` once it exists */
    char **command;       /* or NULL. Under the other scopes a command only says how long to record */
    pid_t child;          /* the command's process; 0 before the engine's attach */
    bool child_ended;
    int child_status; /* as wait gives it */
    char *cgroup;     /* its folder, or NULL */

    size_t children_left_out; /* processes below those of -p, without --children */
    struct rusage child_usage;
    uint64_t child_own_ns;                     /* its CPU time without its children's, once it has ended */
    uint64_t child_start_time, child_end_time; /* when it was let go, and when it was reaped */
    ARRAY(int) pid_fds;
    ARRAY(char *) variables;

    int gate, exec_report;
    bool divert_output;
    sigset_t signal_mask, ignored_signals;
    struct rlimit file_limit;
};

/* For an engine's prepare: sets a variable in the program's environment. Both texts are copied. */
void target_set_variable(struct target *target, const char *name, const char *value);
/* The value that the program would get now, or NULL. */
const char *target_variable(const struct target *target, const char *name);
/* Puts `addition` and a space before that value, so that where the last word wins, the user's does. */
void target_extend_variable(struct target *target, const char *name, const char *addition);

/* The rest is for the driver. */

extern const struct option_group target_options;

/* Also prepares this process: it ignores SIGPIPE and raises its descriptor limit, neither of which the program
 * inherits. Call target_deinit even after a failure. */
bool target_init(struct target *target, char **command, const struct options *options, struct error *error);
void target_deinit(struct target *target);
uid_t target_uid(const struct target *target);
/* Appends the command line, or what stands for it. */
void target_describe(const struct target *target, struct buffer *out);
/* Whether the command has ended, or all the processes of -p have. */
bool target_has_ended(const struct target *target);

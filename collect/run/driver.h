/* One run of collect from start to end: picks an engine, launches the program, serves the signals and timers that all
 * engines share, and finishes the stream. */
#pragma once

#include <sys/types.h>

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"

struct driver_settings {
    int engine;
    enum {
        RUNTIMES_AUTO,
        RUNTIMES_OFF
    } runtimes;
    double duration, delay;
    bool paused;
    int toggle_signal;
};

extern const struct option_group driver_options;

struct driver_job {
    char **command; /* ends with NULL, and may be empty */
    /* Optional. Called once the engine has attached; the command's process is held before exec until it returns. */
    void (*before_start)(void *context, pid_t process, const char *engine);
    void *context;
};

/* Returns collect's exit status. It reports errors itself, as they happen, since the program may run on long after. */
int driver_run(const struct driver_job *job, const struct options *options, const struct diagnostics *diagnostics);

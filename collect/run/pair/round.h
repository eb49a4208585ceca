/* Runs the two programs of a round, at once or one after the other, and passes on the signals that ask collect to end.
 */
#pragma once

#include "collect/run/pair/cpus.h"
#include "collect/run/pair/worker.h"
#include "collect/system/loop.h"
#include "formats/model/runs.h"

struct round_runner {
    char **commands[SIDES];
    struct worker_task task; /* what is the same for both */
    sigset_t signal_mask;
    struct loop *loop;
    unsigned signal_count; /* how often collect has been asked to end */
    int signal;            /* and by which, last */

    /* Of the last round. */
    struct worker workers[SIDES];
    bool has_failed;
    enum side failed; /* the first whose status was not 0 */
};

struct round_plan {
    enum side first;
    unsigned shared_cpus;       /* 0 runs them in turn, each free to use any CPU */
    struct cpu_demand *demands; /* for a trial, one a side: the programs are watched, and their output is shown */
};

/* The runner must not move. */
void round_runner_init(struct round_runner *runner, char **baseline, char **program, const struct options *options,
                       const struct diagnostics *diagnostics);
void round_runner_deinit(struct round_runner *runner);
/* Returns when no program runs any more. If one fails, the other still runs to its end, and so leaves no lock file or
 * the like behind. False if one could not be started. */
bool round_run(struct round_runner *runner, struct round_plan plan, struct error *error);
/* Between rounds: takes note of the signals that have come. */
void round_runner_poll(struct round_runner *runner);

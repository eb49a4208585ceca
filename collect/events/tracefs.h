/* Tracepoints, and the probes that make tracepoints of a program's functions. Where tracefs is not mounted, it is
 * mounted where only this process sees it. */
#pragma once

#include "collect/events/function.h"

/* Starts zeroed, and opens itself on first use. */
struct tracefs {
    bool is_open;
    int folder;
    /* A probe outlives the process that made it, so another stands by to remove ours, even after a SIGKILL. */
    pid_t remover;
    int remover_pipe;
    char group[48];
    unsigned probe_count;
};

/* Removes the probes. Their events must have been closed. */
void tracefs_deinit(struct tracefs *tracefs);
bool tracefs_find(struct tracefs *tracefs, struct span group, struct span name, uint64_t *id, struct error *error);
/* Appends the lines that describe the fields of a tracepoint that has been found. */
void tracefs_read_format(const struct tracefs *tracefs, struct span group, struct span name, uint64_t id,
                         struct buffer *out);
/* Gives the id of a new tracepoint that each call hits. Call it before there is a second thread. */
bool tracefs_add_probe(struct tracefs *tracefs, const struct function *function, uint64_t *id, struct error *error);
/* Replaces the contents of `names` with every GROUP:NAME, one a line. */
bool tracefs_list(struct tracefs *tracefs, struct buffer *names, struct error *error);

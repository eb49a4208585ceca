/* --history: a folder with one small JSON file for each job that has run. A job only ever adds a file, whole and under
 * a name of its own, so jobs need no lock, one that is killed harms nothing, and two copies of the folder merge. */
#pragma once

#include <jansson.h>

#include "formats/core/options.h"

struct history_options {
    const char *folder, *commit, *base_commit, *pin;
};

extern const struct option_group history_group;

struct history_job {
    json_t *document;
    const char *commit, *base_commit, *pin; /* the last two may be NULL */
    json_int_t time;
    json_t *profiles; /* an object: each profile's summary by its name */
    size_t place;     /* of its commit in the line; SIZE_MAX for a commit that does not lead to this one */
};

/* Starts zeroed. Several threads may read it. */
struct history {
    const char *folder;
    ARRAY(struct history_job) jobs; /* the oldest first; the last is this job, which has no profiles yet */
    ARRAY(const char *) line;       /* the commits that lead to this one, and then this one */
    size_t pinned;                  /* a place in the line */
};

/* A folder that does not exist is an empty history. Call history_deinit after a failure too. */
bool history_init(struct history *history, const struct history_options *options, struct error *error);
void history_deinit(struct history *history);
/* Adds to this job. Takes a reference to the summary. */
void history_add(struct history *history, const char *name, json_t *summary);
/* Writes this job's file into the folder, which must exist. */
bool history_save(const struct history *history, struct error *error);
/* How many bytes of a commit's name to show: a hash is cut short. */
int history_short_size(const char *commit);

/* What --heap and --leaks share: the sums that the library feeds, and the snapshots that are written from it.
 *
 * Samples are sums, written long after their stacks were taken. So that each is still resolved against the code that
 * was mapped then, a snapshot replays every process's mappings between its samples. Starts zeroed. */
#pragma once

#include "collect/engines/heap/heap_sums.h"
#include "collect/engines/preloading/link.h"

#define HEAP_PROFILE_MAX_EVENTS 5

struct heap_event {
    const char *name;
    enum heap_sums_column column;
    bool counts_objects, may_be_empty;
};

struct heap_profile {
    struct preload_link link;
    struct heap_sums sums;
    struct perf_event_attr attr, changes_attr;
    const struct heap_event *events;
    size_t event_count;
    uint64_t ids[HEAP_PROFILE_MAX_EVENTS], changes_id;
    uint64_t time, snapshot_count;
    /* Optional: told of each message once it is in the sums. Its first argument is the engine's state. */
    void (*on_message)(void *state, const struct image *image, const struct message *message, struct span payload);
};

/* For an engine's prepare. `option` is the one that chose the engine, for messages. */
enum start_result heap_profile_prepare(struct heap_profile *profile, struct run *run, const char *option,
                                       struct preload_settings settings, struct error *error);
/* For its attach. The first event is the default. The table must outlive the profile. */
void heap_profile_declare(struct heap_profile *profile, const struct heap_event *events, size_t count);
/* Changes what was declared of an event. Only before the first snapshot. */
void heap_profile_restate(struct heap_profile *profile, size_t event, bool is_default, bool may_be_empty);
/* The last snapshot counts what each process held when it ended; the others count only the processes that run. */
void heap_profile_write_snapshot(struct heap_profile *profile, bool is_last);
void heap_profile_declare_changes(struct heap_profile *profile);
/* Writes what each stack has allocated and freed since the last call, from which fold makes a timeline. As in the
 * snapshots, a process that has ended has freed everything, but for the last call. Returns the bytes of the round. */
size_t heap_profile_write_changes(struct heap_profile *profile, bool is_last);

/* Members of struct engine, for a state that starts with the profile. */
void heap_profile_drain(void *state);
void heap_profile_set_paused(void *state, bool paused);
void heap_profile_destroy(void *state);

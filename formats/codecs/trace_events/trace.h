/* Chrome's trace events: a JSON list of things that happened, in any order. Slices of time nest into stacks, and V8
 * puts its samples into events too. The events are listed first, and then each of the two is made into samples. */
#pragma once

#include "formats/core/json/cursor.h"
#include "formats/core/map.h"
#include "formats/reading/codec.h"
#include "formats/reading/sample_queue.h"

#define TRACE_DECIMALS 3 /* its times are microseconds */
/* Either way from 0. It is added to the time of each sample, which has no sign. */
#define TRACE_MOST_TIME (INT64_MAX / 4)

struct trace_event {
    uint32_t pid, tid;
    int64_t start, end; /* nanoseconds */
    size_t offset;      /* in the text: of its "args" if it has a profile; else only its order */
    string_id name;
    uint32_t id; /* of its profile */
    char phase;  /* 'B' begins a slice, 'E' ends one, 'X' is a whole one, and 'P' is of a profile */
};

typedef ARRAY(struct trace_event) trace_event_list;

struct trace {
    struct importer *importer;
    struct span text;
    trace_event_list slices, profiles;
    struct map names; /* pid and tid -> label */
    struct sample_queue queue;
};

/* A thread without a name has its process's. */
struct sample_thread trace_thread(const struct trace *trace, const struct trace_event *event);
/* The stack of the thread's first frame, if the trace names its threads or their ids are asked for. */
stack_id trace_root(struct trace *trace, const struct sample_thread *thread);
/* Fails the cursor beyond TRACE_MOST_TIME, so that sums and differences fit. */
int64_t trace_take_time(struct json_cursor *json);

bool trace_add_slices(struct trace *trace);
bool trace_add_profiles(struct trace *trace);

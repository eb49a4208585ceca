/* What a profile says about itself: the contents of folded text's header line. Plain data; starts zeroed. */
#pragma once

#include <stdint.h>

#include "formats/core/error.h"
#include "formats/model/metric.h"

/* Frames that may follow that of a wait: the rest of the stack is another thread's. */
#define WOKEN_BY_NAME "[woken by]"
#define HELD_BY_NAME "[held by]"

/* What the first frame of each stack is. */
enum root_kind {
    ROOT_UNSTATED,
    ROOT_NONE,
    ROOT_COMM,
    ROOT_PID, /* "comm-PID" */
    ROOT_TID, /* "comm-PID/TID" */
};

/* Counts add up when profiles merge. 0 also stands for "not known". */
enum fact_count {
    COUNT_SAMPLES,
    COUNT_WHOLE,         /* samples whose stack reaches its root */
    COUNT_TRUNCATED,     /* samples whose stack is known not to */
    COUNT_FRAMES,        /* frames over all samples, where fold looked names up */
    COUNT_NAMED,         /* those that got a name */
    COUNT_LOST,          /* samples that the recorder lost */
    COUNT_UNSEEN_KERNEL, /* nanoseconds in the kernel that the recorder was not allowed to sample */
    COUNT_DURATION,      /* nanoseconds of wall-clock time recorded */
    COUNT_MERGED,        /* stacks that an SVG folded into their callers to stay small */
    /* Where the recorder has balanced its samples against the kernel's CPU time: the nanoseconds in samples, and in the
     * frames that stand for the rest. */
    COUNT_SAMPLED_TIME,
    COUNT_KERNEL_TIME,
    COUNT_UNSAMPLED_TIME,
    COUNT_LOST_TIME,
    /* What the kernel says of the whole run of a program, with its children. */
    COUNT_CPU,         /* nanoseconds, in user and kernel mode */
    COUNT_ELAPSED,     /* nanoseconds from its start to its end */
    COUNT_PEAK_MEMORY, /* the largest resident size, in bytes */
    COUNT_INSTRUCTIONS,
    FACT_COUNTS,
};

struct profile_facts {
    bool has_header;   /* folded text gets a header line */
    bool complete;     /* the recording ended normally, so having no samples is a result */
    bool time_order;   /* the steps are kept, and folded text has its lines in their order */
    bool has_timeline; /* the steps are kept, and each has its time */
    char event[128];   /* "" where not known */
    char unit[64];     /* one of the UNIT_ names where one fits; "" where not known */
    char command[512]; /* what was profiled, for titles */
    char ended[32]; /* "exit 0", "signal 11", "running", "mixed" after a merge of several kinds; "" where not known */
    enum root_kind root;
    uint64_t period; /* the weight of one sample where all are meant to weigh the same, else 0 */
    uint64_t window; /* from 1: which batch of a live stream */
    uint64_t counts[FACT_COUNTS];
};

/* Copy a text into its field, made printable and shortened to fit. */
void facts_set_event(struct profile_facts *facts, struct span event, struct span unit);
void facts_set_command(struct profile_facts *facts, struct span command);
void facts_set_ended(struct profile_facts *facts, struct span ended);

/* False, with the reason, where both state an event or a unit and these do not mean the same: see metric.h. */
bool facts_compatible(const struct profile_facts *a, const struct profile_facts *b, struct error *error);
/* Associative and commutative. */
bool facts_merge(struct profile_facts *into, const struct profile_facts *from, struct error *error);

/* The one model between every reader and every writer: interned strings, modules and frames, and stacks as
 * (parent, frame) nodes with weights. The weights are of the metric that the facts name. On request a profile also
 * holds other metrics, and its samples in their order: the timeline.
 *
 * Ids are dense indexes and stay valid for the profile's life; pointers from the accessors last until the next
 * addition. A stack's id is always above its parent's, so a loop from the last id down sums subtrees without recursion.
 * Adding never fails in place: passing a limit or overflowing a sum is remembered, later additions are dropped, and
 * profile_check reports it. Several threads may read a profile while none adds. */
#pragma once

#include "formats/core/error.h"
#include "formats/core/interner.h"
#include "formats/model/facts.h"
#include "formats/model/schedule.h"
#include "formats/model/timeline.h"

typedef uint32_t string_id; /* 0 is "" */
typedef uint32_t module_id; /* 0 is no module */
typedef uint32_t frame_id;  /* 0 is the frame of ROOT_STACK, and has no name */
typedef uint32_t stack_id;
typedef uint32_t thread_id; /* 0 is no known thread */
typedef uint32_t label_id;  /* a text that is no part of a frame; 0 is "" */

#define ROOT_STACK ((stack_id)0)
#define TRUNCATED_NAME "[truncated]"
/* CPU time that has no stack. */
#define KERNEL_NAME "[kernel]"
#define UNSAMPLED_NAME "[unsampled]"
#define LOST_NAME "[lost]"
#define UNKNOWN_NAME "[unknown]"
/* As in "[wait: futex]". */
#define WAIT_PREFIX "[wait: "

enum frame_kind {
    FRAME_NATIVE,
    FRAME_KERNEL,
    FRAME_INLINED,
    FRAME_JIT,
    /* A function of a runtime has one kind, whether it was interpreted, compiled or inlined. */
    FRAME_PYTHON,
    FRAME_JAVASCRIPT,
    FRAME_JVM,
    FRAME_DOTNET,
    FRAME_KINDS,
};

/* What is left for fold to do with a frame. No writer sees anything but LOOKUP_NONE. */
enum frame_lookup {
    LOOKUP_NONE,
    /* No name yet. `address` is the instruction's offset in the module's file: for a caller, the return address less
     * one. Without a module it is the address in the process. */
    LOOKUP_NAME,
    /* The same, but `address` counts from where the module's first segment is loaded. */
    LOOKUP_NAME_IN_IMAGE,
    /* Named by text that gave a module and an address. Gains its inlined frames where that file agrees on the name. */
    LOOKUP_INLINED,
};

struct frame {
    string_id name;
    string_id file;
    uint32_t line;
    module_id module;
    uint64_t address; /* offset in the module's file */
    uint8_t kind;     /* enum frame_kind */
    uint8_t lookup;   /* enum frame_lookup */
    bool has_address;
    uint32_t byte_of_function; /* with LOOKUP_INLINED: which one the address is, counted from 1; 0 if not known */
};

static inline bool frame_lacks_name(const struct frame *frame)
{
    return frame->lookup == LOOKUP_NAME || frame->lookup == LOOKUP_NAME_IN_IMAGE;
}

/* The first page of a file's code: where it lies in the file, and the address that the file's symbols give it. */
struct code_start {
    bool is_known;
    uint64_t offset, address;
};

/* The path and the build-id identify it. The rest is set afterwards, where it is known. */
struct module {
    string_id path;
    string_id build_id;   /* lower-case hex, or "" */
    string_id short_name; /* if it has frames without names: what those call it */
    struct code_start code;
};

struct stack {
    stack_id parent;
    frame_id frame;
};

struct profile_thread {
    uint32_t pid, tid; /* 0 where not known */
    label_id name;
};

/* A process of the timeline. Its times are on the steps' clock, and may lie before the first of them. */
struct profile_process {
    uint32_t pid, parent;    /* 0 where not known */
    label_id command, ended; /* its arguments, or else its name; as in the facts */
    bool has_start, has_end;
    int64_t start, end;
};

/* A metric beside the one that the weights are of. */
struct other_metric {
    label_id event, unit;
    ARRAY(uint64_t) values; /* whole numbers, by stack; those past the end are 0 */
};

/* Read the fields through the functions below; only `facts` is the caller's to change. */
struct profile {
    struct profile_facts facts;
    struct interner strings, labels;
    struct interner threads; /* the bytes of each struct profile_thread */
    ARRAY(struct other_metric) other_metrics;
    ARRAY(struct module) modules;
    ARRAY(struct frame) frames;
    ARRAY(struct stack) stacks;
    struct timeline timeline;
    ARRAY(struct profile_process) processes;
    ARRAY(struct thread_schedule) schedules;
    uint64_t *weights, *samples; /* by stack; `samples` is NULL until a count is added */
    size_t weights_capacity;
    uint64_t total_weight, counted_samples;
    unsigned decimals;
    struct id_table module_table, frame_table, stack_table;
    const char *failure;
};

struct profile *profile_create(void) __attribute__((returns_nonnull));
void profile_destroy(struct profile *profile);
bool profile_check(const struct profile *profile, struct error *error);

string_id profile_add_string(struct profile *profile, struct span text);
module_id profile_add_module(struct profile *profile, struct span path, struct span build_id);
/* Keeps what the module had where `short_name` is empty, or `code` is not known. */
void profile_describe_module(struct profile *profile, module_id id, struct span short_name, struct code_start code);
frame_id profile_add_frame(struct profile *profile, const struct frame *frame);
/* A frame that has only a name and a kind. The name is taken as it is. */
frame_id profile_add_named(struct profile *profile, struct span name, enum frame_kind kind);
stack_id profile_add_stack(struct profile *profile, stack_id parent, frame_id frame);
/* Says that profile_add_stack will soon be called with these. */
void profile_prefetch_stack(const struct profile *profile, stack_id parent, frame_id frame);
/* `frames` runs from the root to the leaf. Checks LIMIT_STACK_DEPTH. */
stack_id profile_add_path(struct profile *profile, stack_id parent, const frame_id *frames, size_t count);
/* Adds to a stack's own weight, in the profile's scale. `samples` is 0 where the input does not count them. It does not
 * touch `facts.counts`. With `facts.time_order` set, the order of the calls is kept as the steps. */
void profile_add_weight(struct profile *profile, stack_id stack, uint64_t weight, uint64_t samples);
/* Adds `digits` / 10^`decimals`, first rescaling every weight if the profile needs more decimals to hold it. */
void profile_add_fraction(struct profile *profile, stack_id stack, uint64_t digits, unsigned decimals,
                          uint64_t samples);
/* As profile_add_fraction, for a sample that may have a time, a thread and a state. */
void profile_add_step(struct profile *profile, struct timeline_step step, unsigned decimals);
label_id profile_add_label(struct profile *profile, struct span text);
thread_id profile_add_thread(struct profile *profile, uint32_t pid, uint32_t tid, struct span name);
/* Returns the metric's index, adding it unless the profile has one that means the same. */
size_t profile_add_other_metric(struct profile *profile, struct span event, struct span unit);
void profile_add_other_value(struct profile *profile, size_t metric, stack_id stack, uint64_t value);
/* Remembers that a weight did not fit in 64 bits. */
void profile_fail_overflow(struct profile *profile);
/* Forgets the steps, and keeps no more. */
void profile_drop_steps(struct profile *profile);
/* Forgets weights and timeline, and keeps every id. */
void profile_clear_weights(struct profile *profile);

static inline struct span profile_string(const struct profile *profile, string_id id)
{
    return interner_text(&profile->strings, id);
}

/* The counts include id 0. */
static inline size_t profile_module_count(const struct profile *profile)
{
    return profile->modules.count;
}

static inline size_t profile_frame_count(const struct profile *profile)
{
    return profile->frames.count;
}

static inline size_t profile_stack_count(const struct profile *profile)
{
    return profile->stacks.count;
}

static inline const struct module *profile_module(const struct profile *profile, module_id id)
{
    return &profile->modules.items[id];
}

static inline const struct frame *profile_frame(const struct profile *profile, frame_id id)
{
    return &profile->frames.items[id];
}

static inline struct span profile_frame_name(const struct profile *profile, frame_id id)
{
    return profile_string(profile, profile->frames.items[id].name);
}

static inline struct stack profile_stack(const struct profile *profile, stack_id id)
{
    return profile->stacks.items[id];
}

/* The name of the stack's innermost frame. */
static inline string_id profile_stack_name(const struct profile *profile, stack_id id)
{
    return profile->frames.items[profile->stacks.items[id].frame].name;
}

/* Weights are integers in units of 10^-profile_decimals, which is 0 unless the input had fractions. */
static inline unsigned profile_decimals(const struct profile *profile)
{
    return profile->decimals;
}

/* The stack's own weight, without its callees'. */
static inline uint64_t profile_weight(const struct profile *profile, stack_id id)
{
    return profile->weights[id];
}

static inline uint64_t profile_total_weight(const struct profile *profile)
{
    return profile->total_weight;
}

static inline bool profile_keeps_steps(const struct profile *profile)
{
    return profile->facts.time_order || profile->facts.has_timeline;
}

/* Empty unless profile_keeps_steps held while weights were added. With `facts.has_timeline`, what has been read or
 * merged is in the order of time, and a transform keeps that. */
static inline const struct timeline_step *profile_timeline(const struct profile *profile, size_t *count)
{
    *count = profile->timeline.count;
    return profile->timeline.items;
}

/* Those that the input describes, in no order. A step's thread may belong to another. */
static inline const struct profile_process *profile_processes(const struct profile *profile, size_t *count)
{
    *count = profile->processes.count;
    return profile->processes.items;
}

/* Like the processes, these come only with a timeline. */
static inline const struct thread_schedule *profile_schedules(const struct profile *profile, size_t *count)
{
    *count = profile->schedules.count;
    return profile->schedules.items;
}

/* Joins the steps from `*position` on that have the same stack, and moves past them. False at the end. */
bool profile_next_run(const struct profile *profile, size_t *position, struct timeline_step *run);
struct profile_thread profile_thread(const struct profile *profile, thread_id id);

static inline struct span profile_label(const struct profile *profile, label_id id)
{
    return interner_text(&profile->labels, id);
}

static inline const struct other_metric *profile_other_metrics(const struct profile *profile, size_t *count)
{
    *count = profile->other_metrics.count;
    return profile->other_metrics.items;
}

static inline uint64_t other_metric_value(const struct other_metric *metric, stack_id id)
{
    return id < metric->values.count ? metric->values.items[id] : 0;
}

/* The samples that the reader counted for this stack, or 0. */
static inline uint64_t profile_counted_samples(const struct profile *profile, stack_id id)
{
    return profile->samples ? profile->samples[id] : 0;
}

/* The stack's own samples: as counted, else its weight's share of the header's count, else its weight. */
double profile_samples(const struct profile *profile, stack_id id);
/* A weight in the unit that the facts name. */
double profile_amount(const struct profile *profile, uint64_t weight);
/* Each stack's weight with its callees', by id. The caller frees it. */
uint64_t *profile_sum_subtrees(const struct profile *profile) __attribute__((returns_nonnull));
/* The same over other own weights than the profile's. */
uint64_t *profile_sum_subtrees_of(const struct profile *profile, const uint64_t *weights)
    __attribute__((returns_nonnull));

/* Reads perf.data, in file or pipe mode, and hands over its records decoded and in time order. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/input.h"
#include "formats/core/interner.h"
#include "formats/core/map.h"
#include "formats/recording/layout.h"

/* One attr of the recording. It never moves. */
struct recorded_event {
    struct perf_event_attr attr;
    size_t index;
    const char *name;
    const char *unit; /* NULL unless a fact states it */
    uint64_t period;  /* the nominal one, or 0 */
    bool is_default, labelled, counted, snapshots, may_be_empty, is_cpu_time, heap_changes, wakers, continues;
    const char *format; /* NULL unless a fact states it; see recording_format */
};

/* What the recording has said about itself so far. Texts are "" where it has not. */
struct recording {
    ARRAY(struct recorded_event *) events;
    struct map events_by_id;   /* index + 1 */
    struct map counter_values; /* by id: the last value that a sample read */
    struct interner paths;
    struct map build_ids; /* by path: hex text */
    struct map labels;    /* by id: text */
    struct arena arena;
    struct buffer vdso;
    struct buffer tracing_data; /* perf's copy of the formats of its tracepoints */
    const char *command, *arch, *kernel_release, *kernel_build_id, *ended;
    bool is_ours, is_stream, has_uid, has_ended;
    bool has_parts;      /* it is the file `data` of a `perf record --threads` folder */
    bool is_run_of_pair; /* set by the caller: the recording ends where the next one begins */
    uint32_t uid;
    uint64_t stack_bytes, duration, unseen_kernel, throttled;
    uint64_t program_cpu, program_elapsed;
    uint64_t lost_records, lost_samples, lost_in_all; /* three witnesses of one loss: see recording_lost */
    uint64_t unreadable_records;
};

enum record_kind {
    KIND_SAMPLE,
    KIND_MAPPING,
    KIND_COMM,
    KIND_FORK,
    KIND_EXIT,
    KIND_SNAPSHOT,
    KIND_GAP,
    KIND_PROCESS,
    KIND_SCHEDULE,
    KIND_RUNTIME_FACT, /* has no pid or tid */
    KIND_USER_CHAIN,   /* the reader joins it to its samples, and no handler sees it */
};

struct sample_record {
    const struct recorded_event *event;
    uint64_t ip, address, period, weight;
    bool in_kernel;
    struct span callchain; /* 64-bit words */
    struct span branches;  /* from, to and flags, 64 bits each */
    uint64_t registers_abi;
    struct span registers; /* one word for each bit of sample_regs_user */
    struct span stack;     /* the part of the copy that is filled */
    struct span counters;  /* PERF_SAMPLE_READ */
    struct span raw;       /* a tracepoint's fields */
};

struct mapping_record {
    uint64_t start, size, offset;
    bool is_code, in_kernel;
    struct span path;
    struct span build_id; /* raw bytes; where there are none, the rest may be known */
    uint32_t major, minor;
    uint64_t inode, generation;
};

struct gap_record {
    const struct recorded_event *event;
    enum gap_kind kind;
    struct span command;
    uint64_t ns;
};

struct fact {
    enum fact_kind kind;
    uint64_t time;
    struct span payload;
};

enum schedule_change {
    SCHEDULE_IN,
    SCHEDULE_BLOCKED,
    SCHEDULE_PREEMPTED,
    SCHEDULE_WOKEN,
    SCHEDULE_CLOCKS,
    SCHEDULE_BREAK,
};

struct schedule_record {
    enum schedule_change change;
    uint64_t run_ns, queued_ns, arrivals; /* see FACT_THREAD_CLOCKS */
};

/* Its spans last until the handler returns. */
struct record {
    enum record_kind kind;
    uint32_t pid, tid;
    uint64_t time;
    union {
        struct sample_record sample;
        struct mapping_record mapping;
        struct gap_record gap;
        struct fact fact;
        struct schedule_record schedule;
        struct {
            struct span name;
            bool exec;
        } comm;
        struct {
            uint32_t pid, tid;
            bool inherits_mappings;
        } parent;
        struct {
            uint32_t parent;
            struct span command, ended;
        } process; /* see FACT_PROCESS */
        struct {
            uint64_t cookie;
            struct span words;
        } user_chain;
        uint64_t snapshot;
    };
};

struct record_handler {
    bool (*take)(void *context, const struct record *record, struct error *error);
    /* A mapping of a stream as it arrives, before its turn, while its file may still exist. May be NULL. */
    void (*foresee)(void *context, const struct record *record);
    void *context;
    /* A FACT_FILE or a FACT_FILE_PIECE, as it arrives. May be NULL. */
    void (*take_file)(void *context, const struct fact *fact);
};

/* Whether these first bytes are a recording's, of any age. */
bool recording_has_magic(struct span prefix);
void recording_init(struct recording *recording);
void recording_deinit(struct recording *recording);
/* Input that ends early yields what came before, with a warning. */
bool recording_read(struct recording *recording, struct input *input, const struct record_handler *handler,
                    const struct diagnostics *diagnostics, struct error *error);

uint64_t recording_lost(const struct recording *recording);
/* In hex, from the build-id table; "" if it is not there. */
const char *recording_build_id(const struct recording *recording, struct span path);
/* NULL if there is no such label. */
const char *recording_label(const struct recording *recording, uint64_t id);
/* The file to open for a path: the path itself, or `data` in it if it is a recording's folder. To be freed. */
char *recording_file_of(const char *path);
/* Whether it is the event of `perf record --off-cpu`. */
bool recorded_event_is_off_cpu(const struct recorded_event *event);
/* For tracepoint.h. Empty unless the event is a tracepoint that the recording describes. */
struct span recording_format(const struct recording *recording, const struct recorded_event *event);

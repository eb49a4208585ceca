/* Builds the records of perf's pipe format. Each function appends one whole record to `out`.
 *
 * All events of a stream that flamepipe writes are made by perf_attr_init, so every record other than a sample ends in
 * the same `struct perf_trailer`, and every sample starts with its event's id. Times are CLOCK_MONOTONIC nanoseconds;
 * a time of 0 puts a record before all others. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/recording/layout.h"

#define PERF_COMMON_SAMPLE_TYPE                                                                                        \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |               \
     PERF_SAMPLE_CALLCHAIN)
#define PERF_RECORD_MAX_SIZE 65528
#define PERF_ATTR_MAX_IDS 8000

struct perf_trailer {
    uint32_t pid, tid;
    uint64_t time;
    uint64_t id; /* 0 in a record that the kernel did not write */
};

/* Which thread a record is about, and when. */
struct perf_origin {
    uint32_t pid, tid;
    uint64_t time;
};

struct perf_mapping {
    uint64_t start, size, offset;
    uint32_t protection, flags; /* PROT_*, MAP_* */
    uint32_t major, minor;      /* these and the inode are written only where there is no build-id */
    uint64_t inode;
    struct span build_id;
    struct span path; /* "//anon" for anonymous memory */
};

/* Only the fields that the event's sample_type names are written. */
struct perf_sample_fields {
    uint64_t id;
    struct perf_origin origin;
    bool in_kernel; /* whether `ip` is */
    uint64_t ip, address, period, weight;
    const uint64_t *callchain; /* leaf first, each part after its PERF_CONTEXT_KERNEL or PERF_CONTEXT_USER */
    size_t callchain_count;
    struct span raw;           /* a tracepoint's fields, in a sample of the kernel's; never written */
    const uint64_t *registers; /* one for each bit of sample_regs_user, lowest first; NULL for none */
    struct span stack;         /* from the stack pointer up; cut to a multiple of 8 and to what a record holds */
    struct span capture;       /* never written here: the facts in which runtimes have their frames of this sample */
};

/* Zeroes `attr` and sets what all events share. The caller may add ADDR, WEIGHT, REGS_USER and STACK_USER to its
 * sample_type, but not ID, STREAM_ID or CPU, which would change the trailer. */
void perf_attr_init(struct perf_event_attr *attr, uint32_t type, uint64_t config);

void perf_write_header(struct buffer *out);
/* At most PERF_ATTR_MAX_IDS ids. */
void perf_write_attr(struct buffer *out, const struct perf_event_attr *attr, const uint64_t *ids, size_t id_count);
/* The name that perf shows for the event with this id. */
void perf_write_event_name(struct buffer *out, uint64_t id, const char *name);
/* `exec` says that the process has just dropped all its mappings. */
void perf_write_comm(struct buffer *out, struct perf_origin origin, struct span name, bool exec);
/* A new thread where the pids are equal; else a new process, which starts with its parent's mappings. */
void perf_write_fork(struct buffer *out, struct perf_origin child, uint32_t parent_pid, uint32_t parent_tid);
void perf_write_exit(struct buffer *out, struct perf_origin origin);
void perf_write_mapping(struct buffer *out, struct perf_origin origin, const struct perf_mapping *mapping);
/* `text` is the address of `symbol`, at which the kernel's code starts. */
void perf_write_kernel_mapping(struct buffer *out, uint64_t text, const char *symbol);
/* A callchain too long for a record (about 8,000 entries) loses its root end. */
void perf_write_sample(struct buffer *out, const struct perf_event_attr *attr, const struct perf_sample_fields *sample);
void perf_write_lost(struct buffer *out, uint64_t time, uint64_t id, uint64_t count);
void perf_write_finished_round(struct buffer *out);

/* A fact is built in place: begin, add its keys, and end with what begin returned. A value is cut at 4096 bytes, and
 * a fact holds at most 15 such values. */
size_t perf_fact_begin(struct buffer *out, enum fact_kind kind, uint64_t time);
void perf_fact_text(struct buffer *out, const char *key, struct span value);
void perf_fact_number(struct buffer *out, const char *key, uint64_t value);
void perf_fact_end(struct buffer *out, size_t start);

/* Sets a one-bit field by its place, such as ATTR_BUILD_ID. */
void perf_attr_set_flag(struct perf_event_attr *attr, unsigned place, bool value);

void perf_write_label(struct buffer *out, uint64_t id, struct span text);
void perf_write_snapshot(struct buffer *out, uint64_t time, uint64_t number);
void perf_write_gap(struct buffer *out, struct perf_origin origin, uint64_t event, enum gap_kind kind,
                    struct span command, uint64_t ns);
/* As many facts as the image needs. */
void perf_write_vdso(struct buffer *out, struct span image);

/* Walks records that this process or the kernel wrote, which are whole and aligned. Not for input. */
#pragma once

#include "formats/recording/writer.h"

/* Takes the first record from `rest`; NULL at the end. */
static inline const struct perf_event_header *records_next(struct span *rest)
{
    if (rest->size == 0)
        return NULL;
    const struct perf_event_header *record = (const void *)rest->data;
    *rest = span_after(*rest, record->size);
    return record;
}

/* Of a record that is neither a sample nor one of perf's own types. */
static inline const struct perf_trailer *records_trailer(const struct perf_event_header *record)
{
    return (const struct perf_trailer *)((const char *)record + record->size) - 1;
}

/* The same record's thread and time. */
static inline struct perf_origin records_origin(const struct perf_event_header *record)
{
    const struct perf_trailer *trailer = records_trailer(record);
    return (struct perf_origin){trailer->pid, trailer->tid, trailer->time};
}

/* What every sample starts with. */
struct sample_head {
    struct perf_event_header header;
    uint64_t id, ip;
    uint32_t pid, tid;
    uint64_t time;
};

/* Where in a sample its period is; 0 if it has none. */
static inline size_t records_period_offset(const struct perf_event_attr *attr)
{
    if (!(attr->sample_type & PERF_SAMPLE_PERIOD))
        return 0;
    return sizeof(struct sample_head) + (attr->sample_type & PERF_SAMPLE_ADDR ? sizeof(uint64_t) : 0);
}

/* The kernel's limit for a thread's name, with its NUL. */
#define RECORDS_NAME_SIZE 16

struct comm_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

/* FORK and EXIT. */
struct task_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct mmap2_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor; /* with MISC_MMAP_BUILD_ID, a build-id takes the place of these four */
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

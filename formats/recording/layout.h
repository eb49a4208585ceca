/* The numbers of perf's file and pipe formats that <linux/perf_event.h> does not give, and flamepipe's own facts.
 * Readers and writers share this, and docs/reference/formats.md describes it. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_BUILD_ID_MAX_SIZE 20
/* The name of the kernel's mapping. */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"
/* The kind of RECORD_EVENT_UPDATE that names an event. */
#define EVENT_UPDATE_NAME 2

/* The kernel's, without their PERF_ and RECORD_, where the headers of Linux 5.10 lack them. */
#define FORMAT_LOST (1U << 4)
#define MISC_MMAP_BUILD_ID (1U << 14)
#define CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
/* The place of `build_id` among the one-bit fields of an attr. */
#define ATTR_BUILD_ID 34

enum perf_user_record {
    RECORD_HEADER_ATTR = 64,
    RECORD_HEADER_EVENT_TYPE = 65,
    RECORD_HEADER_TRACING_DATA = 66,
    RECORD_HEADER_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_HEADER_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

/* Facts travel in a type that perf has retired and passes over. Stored recordings may have them in HEADER_FEATURE. */
#define RECORD_FACT RECORD_HEADER_EVENT_TYPE
/* "flamepip", which tells a fact from perf's own records of either type. */
#define FACT_FEATURE_ID 0x706970656d616c66U
#define FACT_VERSION 1

/* A fact record is this, `size` bytes of payload, and zeros up to a multiple of 8. */
struct fact_header {
    struct perf_event_header header;
    uint64_t feature_id;
    uint16_t version; /* a reader refuses a higher one */
    uint16_t kind;    /* a reader skips one that it does not know */
    uint32_t size;
    uint64_t time; /* on the samples' clock: the fact takes effect in that order. 0: at once */
};

/* Payloads are "key=value" texts, each ending in NUL, with numbers in decimal. Unknown keys are ignored. */
enum fact_kind {
    /* First in the stream. command; engine; arch (uname -m); uid of the profiled user; stack_bytes, the size of a stack
     * copy; kernel_build_id in hex. */
    FACT_RUN = 1,
    /* After an event's HEADER_ATTR. id: one of its sample ids, or 0 in a stream of one event without ids; name; unit;
     * period, the nominal one. Events of one name are one event to fold. Optional, each as "=1":
     *   default    fold takes this event when none is asked for
     *   labelled   a sample's ADDR field is the id of a label, or 0
     *   counted    a sample's WEIGHT field says how many samples it stands for
     *   snapshots  a sample belongs to the latest FACT_SNAPSHOT; fold shows one snapshot, by default the last
     *   heap_changes  the default event once more, as it happened: a sample has the bytes that its stack allocated
     *              since its last one, and in ADDR those that it freed
     *   may_be_empty  no samples is a result, as after a clean leak check
     *   cpu_time   the weights are CPU time, and FACT_GAP gives what the samples leave out
     *   continues  a sample is a further part of the wait in its thread's last one
     *   wakers     a sample is no cost, but goes on top of the next wait of the thread whose id is its WEIGHT, after a
     *              frame that is the event's name. Its own thread is 0 where that is none of the target's.
     * A tracepoint also has format: the lines of its fields, as tracefs has them. */
    FACT_EVENT = 2,
    /* The payload is not text: a 64-bit offset, then those bytes of the vdso's image. */
    FACT_VDSO = 3,
    /* id, from 1; text, such as "[wait: futex]". A labelled sample's stack ends in a frame of that name. */
    FACT_LABEL = 4,
    /* number, from 1. */
    FACT_SNAPSHOT = 5,
    /* Last in a stream that ended normally. duration_ns; lost, which replaces the sum of the LOST records;
     * unseen_kernel_ns. In the last file of a launched program: ended, as "exit 0", "signal 11" or "running"; and
     * unless it is running, cpu_ns and elapsed_ns. */
    FACT_END = 6,
    /* CPU time that has no sample. id, of the event; pid; command, the process's name; kind, an enum gap_kind; ns. */
    FACT_GAP = 7,
    /* More about a process that a COMM or FORK record has shown. pid; and either parent and command, its arguments as a
     * shell would take them, or ended, as in FACT_END. */
    FACT_PROCESS = 10,
    /* A thread has been woken. tid. */
    FACT_WAKING = 11,
    /* What the kernel's sums for a thread have grown by since the last such fact. pid; tid; run_ns; queued_ns, spent
     * waiting for a processor; arrivals on one. */
    FACT_THREAD_CLOCKS = 12,
    /* The recording pauses or resumes, so the switches before and after do not fit together. */
    FACT_SCHEDULE_BREAK = 13,
    /* A paired recording is a row of ordinary ones. Before each, and after the last, stands a mark: the 16 bytes that
     * start a stream, and this fact. round, from 1; side, "before" and then "after"; pairing, "together" or "in-turn";
     * peak_rss_bytes; instructions. The last mark has none of these, and has failure if nothing may be concluded. */
    FACT_PAIR = 20,
    /* Begins an embedded file, before the first record that needs it. role, an enum file_role; key. */
    FACT_FILE = 21,
    /* The payload is not text: the next bytes of one zstd frame, which holds the latest FACT_FILE. */
    FACT_FILE_PIECE = 22,
    /* Last in a perf.data to which facts were added. The payload is not text: their size, in 64 bits. */
    FACT_APPENDIX = 23,
    /* These kinds are for the rows of the tables of runtimes. One with a time of 0 is a definition, which --last and
     * --rotate repeat in each file. */
    FACT_FIRST_OF_RUNTIMES = 30,
    FACT_PYTHON_CODE = 30, /* the payloads of these two are not text: see python_facts.h */
    FACT_PYTHON_STACK = 31,
    FACT_JIT_CODE = 32, /* nor is this one's: see jit_code.h */
    FACT_LAST_OF_RUNTIMES = 39,
};

enum file_role {
    FILE_MAPPED,   /* a program or library; the key is that of embedding_add_key */
    FILE_DEBUG,    /* the debug file for that key */
    FILE_KALLSYMS, /* without a key */
    FILE_PERF_MAP, /* the key is a pid. It comes last, since it grows while the process runs */
};

static inline bool fact_is_of_runtime(unsigned kind)
{
    return kind >= FACT_FIRST_OF_RUNTIMES && kind <= FACT_LAST_OF_RUNTIMES;
}

enum gap_kind {
    GAP_UNSAMPLED,
    GAP_KERNEL,
    GAP_LOST,
    GAP_KINDS,
};

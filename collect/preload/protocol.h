/* What the library and collect share: one block of memory with the settings and a ring of messages.
 *
 * Every process of the program writes to the same ring, and collect alone reads it. A message counts once `head` has
 * passed it, so a process that dies in mid-write costs nothing but that message. No descriptor stays open in the
 * program. This is private to one build: a library of another version refuses to attach. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* PATH:NAME. PATH is collect's descriptor under /proc. NAME is the memfd's, and guards against a reused pid. */
#define SHARED_VARIABLE "FLAMEPIPE_PRELOAD"
#define SHARED_VERSION 2
#define SHARED_RING_BYTES ((size_t)8 << 20)

/* What one sample record of the stream can hold. */
#define SHARED_MAX_FRAMES 8000
#define SHARED_MAX_STACK_BYTES 65528
#define SHARED_REGISTER_WORDS 34
#define SHARED_NAME_BYTES 16
#define SHARED_PATH_BYTES 4096

enum preload_mode {
    MODE_OFF,
    MODE_HEAP,
    MODE_LEAKS,
    MODE_TIMER,
};

enum preload_problem {
    PROBLEM_OWN_MALLOC = 1 << 0, /* the executable defines malloc, so the hooks are not called */
    PROBLEM_NO_MEMORY = 1 << 1,  /* a table could not grow */
    PROBLEM_NO_MAPS = 1 << 2,    /* /proc/self/maps could not be read */
    PROBLEM_NO_TIMER = 1 << 3,   /* a thread got no timer */
    PROBLEM_UNSTOPPED = 1 << 4,  /* a thread did not stop for the leak check */
    PROBLEM_OTHER_VERSION = 1 << 5,
    PROBLEM_SANITIZER = 1 << 6, /* the library stood aside in a process */
};

struct preload_settings {
    enum preload_mode mode;
    bool counts_mmap;
    uint32_t stack_bytes;
    uint64_t heap_rate; /* mean bytes between samples; 1 takes every block */
    uint64_t interval_ns;
};

struct shared { // NOLINT(clang-analyzer-optin.performance.Padding): writers and the reader keep to their cache lines
    uint32_t version;
    _Atomic uint32_t problems;
    struct preload_settings settings;
    char library_path[SHARED_PATH_BYTES]; /* as in LD_PRELOAD */
    _Atomic bool paused, closed;
    _Atomic uint32_t image_count;
    _Atomic uint64_t lost; /* timer samples that found the ring full */
    /* Both are robust. collect holds `reader` for as long as it lives. */
    pthread_mutex_t reader;
    _Alignas(64) pthread_mutex_t writer;
    _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
    _Alignas(64) char ring[SHARED_RING_BYTES];
};

enum message_kind {
    MESSAGE_START,    /* struct message_start */
    MESSAGE_MAPPINGS, /* one new line of /proc/self/maps */
    MESSAGE_STACK,    /* return addresses, innermost first. Defines `stack`; an image's stacks come in rising order */
    MESSAGE_ALLOCATE, /* struct message_block */
    MESSAGE_FREE,     /* struct message_block */
    MESSAGE_LEAK,     /* struct message_leak */
    MESSAGE_CHECKED,  /* nothing: all of the image's leaks have been sent */
    MESSAGE_EXEC,     /* struct message_exec */
    MESSAGE_EXEC_FAILED, /* the same: takes back the last one for that pid */
    MESSAGE_TICK,        /* struct message_tick, then a copy of the stack */
};

/* The payload follows, padded to a multiple of 8. */
struct message {
    uint32_t kind;
    uint32_t size;  /* of the payload */
    uint32_t image; /* from 1: one process, from its fork or exec to its exec or end */
    uint32_t stack; /* from 1, or 0 */
};

struct message_start {
    uint32_t pid;
    uint32_t forked; /* else it began with exec */
    char name[SHARED_NAME_BYTES];
};

/* An image with this pid and a higher number than `earlier_images` is to be expected. */
struct message_exec {
    uint32_t pid; /* 0 where it is not known, and no image will come */
    uint32_t earlier_images;
    char name[SHARED_NAME_BYTES];
};

enum block_share {
    SHARE_SAMPLED, /* stands for the blocks that were not sampled too */
    SHARE_EXACT,   /* one object */
    SHARE_PART,    /* bytes of a mapping, which is counted as an object elsewhere */
};

struct message_block {
    uint64_t size : 62;
    uint64_t share : 2;
};

struct message_leak {
    uint64_t address, size;
};

struct message_tick {
    uint64_t time, cpu_ns;
    uint32_t tid, unused;
    char name[SHARED_NAME_BYTES];
    uint64_t registers[SHARED_REGISTER_WORDS]; /* as in mcontext_t */
};

static inline size_t message_padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

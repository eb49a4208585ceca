/* CPython. Its frames are on the heap, so they are read from outside at each sample, while the engine has the thread
 * standing still. Nothing is loaded into the program, sent to it or added to its environment. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtimes/python/codes.h"
#include "collect/runtimes/runtime.h"
#include "collect/stream/records.h"
#include "collect/system/loop.h"
#include "formats/core/interner.h"
#include "formats/core/map.h"

/* A script that has run one Python program is likely to run another, whose start should not be missed. */
#define LINGER_NS NS_PER_SECOND
#define THREAD_GUESSES 1024
#define NO_CAPTURES "its frames are not read with --heap, --leaks, -a, the timer engine, a high rate or no stack copy"

struct python {
    pthread_mutex_t lock;    /* guards changes to `interpreters`, which only the main thread makes */
    struct map interpreters; /* by pid: struct interpreter * */
    struct map searched;     /* by pid, with or without success */
    struct map changed;      /* by pid: to be searched again at the end of the round */
    struct interner refusals;
    struct codes *codes;
    uint64_t last_seen;
    uint64_t guesses[THREAD_GUESSES]; /* by tid: the PyThreadState that it had last */
};

static void prepare(void *state, const struct runtime_run *run)
{
    (void)run;
    pthread_mutex_init(&((struct python *)state)->lock, NULL);
}

static void set_interpreter(struct python *python, pid_t pid, const struct interpreter *interpreter)
{
    pthread_mutex_lock(&python->lock);
    free((void *)map_get(&python->interpreters, (uint64_t)pid));
    if (interpreter)
        *map_slot(&python->interpreters, (uint64_t)pid) = (uintptr_t)memory_copy(interpreter, sizeof *interpreter);
    else
        map_remove(&python->interpreters, (uint64_t)pid);
    pthread_mutex_unlock(&python->lock);
}

static bool get_interpreter(struct python *python, pid_t pid, struct interpreter *copy)
{
    pthread_mutex_lock(&python->lock);
    const struct interpreter *interpreter = (const void *)map_get(&python->interpreters, (uint64_t)pid);
    if (interpreter)
        *copy = *interpreter;
    pthread_mutex_unlock(&python->lock);
    return interpreter;
}

static void note_refusal(struct python *python, const struct runtime_run *run, const char *reason)
{
    uint32_t known = interner_count(&python->refusals);
    if (interner_add(&python->refusals, span_of(reason)) >= known)
        diagnostics_note(run->diagnostics, "Python's stacks are native ones: %s", reason);
}

static void search(struct python *python, const struct runtime_run *run, pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer refusal = {0};
    struct interpreter interpreter;
    bool is_found = interpreter_find(&interpreter, pid, &refusal);
    const char *obstacle = is_found && !run->offers_captures ? NO_CAPTURES : NULL;
    if (refusal.size || obstacle)
        note_refusal(python, run, obstacle ?: buffer_text(&refusal));
    if (is_found && !python->codes)
        python->codes = codes_create();
    set_interpreter(python, pid, is_found && !obstacle ? &interpreter : NULL);
}

static bool is_of_interest(const struct python *python, uint32_t pid)
{
    return map_get(&python->interpreters, pid) || map_get(&python->changed, pid);
}

/* The records only say where to look. They may be out of order, and /proc has the truth. */
static void take_record(void *state, const struct perf_event_header *record)
{
    struct python *python = state;
    const struct task_record *task = (const void *)record;
    uint32_t pid = ((const struct comm_record *)record)->pid;
    bool has_changed;
    if (record->type == PERF_RECORD_MMAP2)
        has_changed = python_path_is_interpreter(span_of(((const struct mmap2_record *)record)->path));
    else if (record->type == PERF_RECORD_COMM)
        has_changed = record->misc & PERF_RECORD_MISC_COMM_EXEC && is_of_interest(python, pid);
    else
        has_changed =
            task->tid == pid && is_of_interest(python, record->type == PERF_RECORD_FORK ? task->parent_pid : pid);
    if (has_changed)
        *map_slot(&python->changed, pid) = 1;
    if (record->type == PERF_RECORD_EXIT && task->tid == pid)
        map_remove(&python->searched, pid);
}

static void drain(void *state, const struct runtime_run *run)
{
    struct python *python = state;
    struct map_entry entry;
    for (size_t position = 0; map_next(&python->changed, &position, &entry);)
        search(python, run, (pid_t)entry.key);
    map_deinit(&python->changed);
    if (python->interpreters.count)
        python->last_seen = loop_now();
    if (python->codes)
        codes_take_facts(python->codes, stream_buffer(run->stream));
}

static bool wants_captures(void *state)
{
    const struct python *python = state;
    return python->last_seen && loop_now() - python->last_seen < LINGER_NS;
}

/* glibc gives the kernel a list that is part of each thread's control block. */
static uint64_t inside_control_block(pid_t tid)
{
    void *head = NULL;
    size_t size;
    syscall(SYS_get_robust_list, tid, &head, &size);
    return (uintptr_t)head;
}

static bool read_frames(struct python *python, const struct interpreter *interpreter,
                        const struct runtime_thread *thread, struct frame_walk *walk)
{
    struct remote remote;
    remote_init(&remote, thread->tid);
    uint64_t *guess = &python->guesses[(uint32_t)thread->tid % THREAD_GUESSES];
    uint64_t inside = inside_control_block(thread->tid);
    uint64_t state =
        inside ? frames_find_thread(interpreter, &remote, inside, __atomic_load_n(guess, __ATOMIC_RELAXED)) : 0;
    __atomic_store_n(guess, state, __ATOMIC_RELAXED);
    return state && frames_walk(walk, &interpreter->layout, &remote, state) &&
           codes_identify(python->codes, interpreter, thread->pid, &remote, walk);
}

static void capture(void *state, const struct runtime_run *run, const struct runtime_thread *thread, struct buffer *out)
{
    struct python *python = state;
    if (thread->state == THREAD_HELD && !map_get(&python->searched, (uint64_t)thread->pid)) {
        *map_slot(&python->searched, (uint64_t)thread->pid) = 1;
        search(python, run, thread->pid);
    }
    struct interpreter interpreter;
    if (!get_interpreter(python, thread->pid, &interpreter))
        return;
    struct frame_walk walk;
    bool is_read = thread->state != THREAD_MOVED && read_frames(python, &interpreter, thread, &walk);
    struct python_stack_head head = {(uint32_t)thread->tid, is_read && walk.is_cut};
    size_t fact = perf_fact_begin(out, FACT_PYTHON_STACK, 0);
    buffer_append(out, &head, sizeof head);
    buffer_append(out, walk.frames, is_read ? walk.count * sizeof *walk.frames : 0);
    perf_fact_end(out, fact);
}

static void destroy(void *state)
{
    struct python *python = state;
    struct map_entry entry;
    for (size_t position = 0; map_next(&python->interpreters, &position, &entry);)
        free((void *)entry.value);
    map_deinit(&python->interpreters);
    map_deinit(&python->searched);
    map_deinit(&python->changed);
    interner_deinit(&python->refusals);
    codes_destroy(python->codes);
    pthread_mutex_destroy(&python->lock);
}

const struct runtime runtime_python = {
    .state_size = sizeof(struct python),
    .prepare = prepare,
    .take_record = take_record,
    .drain = drain,
    .wants_captures = wants_captures,
    .capture = capture,
    .destroy = destroy,
};

#include "collect/runtimes/python/frames.h"

enum {
    MAX_THREADS = 4096,
    CONTROL_BLOCK_SIZE = 2048,
    FIRST_NATIVE_OWNER = 3, /* FRAME_OWNED_BY_CSTACK, and in 3.14 FRAME_OWNED_BY_INTERPRETER */
    TAG_BITS = 3,           /* of a _PyStackRef */
};

static bool has_cframes(const struct layout *layout)
{
    return layout->at[CFRAME_CALLER];
}

static uint64_t current_frame(const struct layout *layout, struct remote *remote, uint64_t thread)
{
    uint64_t pointer = remote_word(remote, thread + layout->at[THREAD_FRAME]);
    return has_cframes(layout) && pointer ? remote_word(remote, pointer + layout->at[CFRAME_FRAME]) : pointer;
}

/* A pthread_t is the address of the thread's control block. Unlike a thread id, that stays right after a fork and in
 * another PID namespace. */
static bool runs_in(const struct layout *layout, struct remote *remote, uint64_t thread, uint64_t inside)
{
    return inside - remote_word(remote, thread + layout->at[THREAD_PTHREAD]) < CONTROL_BLOCK_SIZE &&
           current_frame(layout, remote, thread);
}

uint64_t frames_find_thread(const struct interpreter *interpreter, struct remote *remote, uint64_t inside,
                            uint64_t guess)
{
    const struct layout *layout = &interpreter->layout;
    if (guess && runs_in(layout, remote, guess, inside))
        return guess;
    remote->failed = false;
    int steps = 0;
    for (uint64_t state = remote_word(remote, interpreter->runtime + layout->at[RUNTIME_INTERPRETERS]);
         state && steps++ < MAX_THREADS; state = remote_word(remote, state + layout->at[INTERPRETER_NEXT]))
        for (uint64_t thread = remote_word(remote, state + layout->at[INTERPRETER_THREADS]);
             thread && steps++ < MAX_THREADS; thread = remote_word(remote, thread + layout->at[THREAD_NEXT]))
            if (runs_in(layout, remote, thread, inside))
                return thread;
    return 0;
}

static struct python_frame read_frame(const struct layout *layout, struct remote *remote, uint64_t frame)
{
    uint64_t code = remote_word(remote, frame + layout->at[FRAME_CODE]) & ~(uint64_t)TAG_BITS;
    uint64_t instruction = remote_word(remote, frame + layout->at[FRAME_INSTRUCTION]);
    int64_t offset = (int64_t)(instruction - code - layout->at[CODE_INSTRUCTIONS]);
    if (layout->minor_version < 11)
        offset = (int64_t)(int32_t)instruction * (layout->minor_version == 10 ? 2 : 1);
    return (struct python_frame){code, offset >= 0 && offset <= INT32_MAX ? (uint32_t)offset : PYTHON_NOT_STARTED,
                                 false};
}

static void add_anchor(struct frame_walk *walk, uint64_t address)
{
    walk->frames[walk->count++] = (struct python_frame){.value = address, .is_anchor = true};
}

/* A thread that runs changes its instruction all the time, so to read that twice tells. */
static bool has_stood_still(const struct layout *layout, struct remote *remote, uint64_t thread, uint64_t top,
                            struct python_frame first)
{
    remote_init(remote, remote->tid);
    struct python_frame again = read_frame(layout, remote, top);
    return current_frame(layout, remote, thread) == top && again.value == first.value && again.offset == first.offset &&
           !remote->failed;
}

/* Each call of the evaluation loop has something on the native stack. In 3.11 that is a _PyCFrame, and its first frame
 * is marked. From 3.12 on it is a frame without a function. */
bool frames_walk(struct frame_walk *walk, const struct layout *layout, struct remote *remote, uint64_t thread)
{
    unsigned version = layout->minor_version;
    uint64_t cframe = remote_word(remote, thread + layout->at[THREAD_FRAME]);
    uint64_t top = current_frame(layout, remote, thread), frame = top;
    struct python_frame first = read_frame(layout, remote, top);
    for (walk->count = 0; frame && walk->count + 2 <= PYTHON_MAX_FRAMES;
         frame = remote_word(remote, frame + layout->at[FRAME_CALLER])) {
        uint64_t owner = version >= 11 ? remote_number(remote, frame + layout->at[FRAME_OWNER], 1) : 0;
        if (version >= 12 && owner >= FIRST_NATIVE_OWNER)
            add_anchor(walk, frame);
        else
            walk->frames[walk->count++] = read_frame(layout, remote, frame);
        if (version == 11 && owner) {
            add_anchor(walk, cframe);
            cframe = remote_word(remote, cframe + layout->at[CFRAME_CALLER]);
        }
    }
    walk->is_cut = frame;
    if (remote->failed || walk->count == 0)
        return false;
    bool reaches_entry = walk->is_cut || version < 11 || walk->frames[walk->count - 1].is_anchor;
    return reaches_entry && has_stood_still(layout, remote, thread, top, first);
}

/* Walks the Python frames of one thread, which must stand still meanwhile. */
#pragma once

#include "collect/runtimes/python/interpreter.h"
#include "formats/recording/python_facts.h"

struct frame_walk {
    size_t count;
    bool is_cut;
    struct python_frame frames[PYTHON_MAX_FRAMES]; /* with each code's address in place of its id */
};

/* The address of the PyThreadState in which the thread with this control block runs Python, or 0. `inside` is any
 * address in that block, and `guess` is tried first. */
uint64_t frames_find_thread(const struct interpreter *interpreter, struct remote *remote, uint64_t inside,
                            uint64_t guess);
/* False if the frames make no sense, or the thread has moved. */
bool frames_walk(struct frame_walk *walk, const struct layout *layout, struct remote *remote, uint64_t thread);

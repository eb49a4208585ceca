/* Finds CPython in a process, by the names of its mapped files and the symbols that they export. */
#pragma once

#include "collect/runtimes/python/layout.h"
#include "formats/core/buffer.h"

struct interpreter {
    struct layout layout;
    uint64_t runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
};

/* False if the process has none that can be read. If it has one that cannot, `refusal` gets its path and the reason. */
bool interpreter_find(struct interpreter *interpreter, pid_t pid, struct buffer *refusal);

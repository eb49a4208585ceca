/* Where a 64-bit CPython keeps what we read: offsets in its structures, by version. */
#pragma once

#include "collect/runtimes/remote/memory.h"

#define LAYOUT_VERSIONS "3.9 to 3.14"
/* A code object's fields are within this many bytes of its start. */
#define LAYOUT_CODE_SIZE 160

enum layout_field {
    RUNTIME_INTERPRETERS,
    INTERPRETER_NEXT,
    INTERPRETER_THREADS,
    THREAD_NEXT,
    THREAD_PTHREAD,
    THREAD_FRAME, /* in 3.11 and 3.12 it points to a _PyCFrame, which points to the frame */
    FRAME_CALLER,
    FRAME_CODE,
    FRAME_INSTRUCTION, /* a 32-bit index before 3.11, and then a pointer */
    FRAME_OWNER,       /* is_entry in 3.11 */
    CODE_FILE,
    CODE_NAME,
    CODE_LINES,
    CODE_FIRST_LINE,
    CODE_INSTRUCTIONS,
    DESCRIBED_FIELDS, /* from 3.13 on, the interpreter itself gives those above */
    CFRAME_FRAME = DESCRIBED_FIELDS,
    CFRAME_CALLER,
    ASCII_TEXT,
    COMPACT_TEXT,
    LAYOUT_FIELDS,
};

struct layout {
    unsigned minor_version;
    uint32_t at[LAYOUT_FIELDS];
};

/* `version` is as in PY_VERSION_HEX, and `runtime` is the address of _PyRuntime. Returns NULL, or a clause that says
 * why this interpreter cannot be read. */
const char *layout_find(struct layout *layout, uint32_t version, struct remote *remote, uint64_t runtime);

/* What collect tells fold about CPython: the payloads of FACT_PYTHON_CODE and FACT_PYTHON_STACK. */
#pragma once

#include "formats/core/span.h"

/* A code object. Its name, its file and its table of lines follow, as the interpreter holds them. */
struct python_code_head {
    uint64_t id;
    uint32_t first_line;
    uint16_t name_size, file_size, lines_size; /* in bytes */
    uint8_t name_width, file_width;            /* bytes for each character: 1, 2 or 4 */
    uint32_t minor_version;
};

/* The frames of the sample that comes next, and has the same time and thread. They follow, the innermost first. With
 * none, the thread had none or they could not be read. */
struct python_stack_head {
    uint32_t tid;
    uint32_t is_cut; /* there were more than PYTHON_MAX_FRAMES */
};

#define PYTHON_MAX_FRAMES 2000
#define PYTHON_NOT_STARTED UINT32_MAX

struct python_frame {
    uint64_t value;  /* a code's id, or for an anchor an address */
    uint32_t offset; /* of the current instruction, in bytes; or PYTHON_NOT_STARTED */
    /* An anchor is no frame. It says that one native call of the evaluation loop runs the frames since the anchor
     * before it, and gives an address in that call's stack memory. Before 3.11 there are none: each frame is a call. */
    uint32_t is_anchor;
};

/* Whether a file is named as an interpreter is: python, python3.12, libpython3.12.so.1.0. */
static inline bool python_path_is_interpreter(struct span path)
{
    struct span name = span_basename(path);
    span_take(&name, SPAN("lib"));
    return span_take(&name, SPAN("python")) &&
           (name.size == 0 || name.data[0] == ' ' || (name.data[0] >= '0' && name.data[0] <= '9'));
}

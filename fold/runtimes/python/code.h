/* A Python code object of a recording: its name, its file, and the line of each instruction. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/recording/python_facts.h"

struct python_code {
    struct python_code_head head;
    struct buffer name; /* with its module, as in "decoder.JSONDecoder.decode" */
    struct buffer file, lines;
    bool is_hidden; /* the interpreter made it for itself, and no traceback shows it */
};

/* From the payload of a FACT_PYTHON_CODE; NULL if that is damaged. */
struct python_code *python_code_create(struct span payload);
void python_code_destroy(struct python_code *code);
/* The function's first line for an instruction that has none of its own, and 0 for one that the table does not reach.
 */
uint32_t python_code_line(const struct python_code *code, uint32_t offset);

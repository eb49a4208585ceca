/* A description of generated code, with what has been worked out from it. */
#pragma once

#include "fold/unwind/unwinder.h"
#include "formats/recording/jit_code.h"

struct code {
    struct generated_code generated;
    struct jit_code description;
    struct span text;    /* that the description points into */
    bool is_v8;          /* it has a frame at every call, and its callees take their arguments off the stack */
    bool borrows_frame;  /* V8's baseline code, whose first callee makes its frame */
    bool is_builtin;     /* V8's own, which no stack shows */
    bool is_interpreter; /* its frames point to the function that they run */
    struct tracer tracer;
    struct cfi_tables tables;
    struct binary *image; /* of its unwind tables, once they are needed */
    struct map names;     /* by scope: a list of sites that ends in NULL, the innermost first */
};

/* The offset of a site in an interpreter that has yet to enter a function. */
#define OFFSET_BETWEEN_FUNCTIONS UINT32_MAX

/* `text` is one whole description, and is copied. The code may have moved to `start` since. */
struct code *code_create(struct span text, uint64_t start);
void code_destroy(struct code *code);

static inline struct code *code_of(const struct site *site)
{
    return (struct code *)site->generated;
}

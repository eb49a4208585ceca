/* One piece of code that a runtime has generated, in terms that fit any runtime. A description is a head, and then the
 * places, scopes, texts, machine code and unwind tables whose sizes the head gives. Descriptions follow each other in
 * the payloads of FACT_JIT_CODE, and one may go on in the next fact. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/map.h"

#define JIT_LARGEST_PART (64U << 20)

enum jit_shape {
    JIT_PLAIN,       /* nothing is known beyond its machine code and tables */
    JIT_V8_BYTECODE, /* `start` is the word by which an interpreted frame points to it */
    /* HotSpot's code keeps no frame pointer. Its names are "package/Class.method". */
    JIT_JVM_COMPILED,    /* at a call, its frame has `frame_size` bytes with the return address */
    JIT_JVM_STUB,        /* many routines, of which none is a Java method */
    JIT_JVM_INTERPRETER, /* its frames point to their method and its current bytecode */
    JIT_JVM_METHOD,      /* what they point to. The offsets of its places count from its bytecodes at `base` */
    /* These two describe nothing. */
    JIT_MOVED, /* the code at `base` is now at `start` */
    JIT_ENDED, /* all of the process's code has gone */
};

static inline bool jit_shape_is_jvm(uint32_t shape)
{
    return shape >= JIT_JVM_COMPILED && shape <= JIT_JVM_METHOD;
}

struct jit_head {
    uint64_t start, base;
    uint64_t time; /* from which it replaces whatever it overlaps */
    uint32_t pid, size, shape;
    uint32_t entry; /* the offset at which a call arrives */
    uint32_t frame_size;
    /* A frame that awaits deoptimization returns to the offset `detour`, and keeps its true return address
     * `detour_slot` bytes above its stack pointer. */
    uint32_t detour, detour_slot;
    uint32_t places_size, scopes_size, texts_size, bytes_size;
    uint32_t tables_size; /* an .eh_frame that is meant to stand at the first multiple of 8 after the code */
};

/* From this offset up to the next place's. They rise, and before the first stands scope 0. */
struct jit_place {
    uint32_t offset, scope;
};

/* A line of a function. Scope 0 is the code's own function; an empty name is the runtime's own work. */
struct jit_scope {
    uint32_t caller; /* one more than the earlier scope into which it is inlined, or 0 */
    uint32_t line;
    uint32_t name, file; /* offsets of texts that end in NUL, spelled as the runtime does */
};

/* A description in the making. Starts zeroed. */
struct jit_draft {
    struct jit_head head; /* without the sizes of the parts */
    struct buffer places, scopes, texts, bytes, tables;
    struct map known_scopes;
};

#define JIT_NO_CALLER UINT32_MAX

/* Leaves it zeroed. */
void jit_draft_deinit(struct jit_draft *draft);
/* Returns the scope's number. `caller` is another's, or JIT_NO_CALLER. */
uint32_t jit_draft_add_scope(struct jit_draft *draft, uint32_t caller, struct span name, struct span file,
                             uint32_t line);
void jit_draft_add_place(struct jit_draft *draft, uint32_t offset, uint32_t scope);
/* Appends the description. */
void jit_draft_write(const struct jit_draft *draft, struct buffer *out);

/* A description that has been read. It points into the text that it was read from. */
struct jit_code {
    struct jit_head head;
    struct span places, scopes, texts, bytes, tables;
};

/* Takes the first description; false if `rest` ends before it does. */
bool jit_code_take(struct span *rest, struct jit_code *code);
/* The scope at an offset. */
uint32_t jit_code_place(const struct jit_code *code, uint64_t offset);
/* False if there is no such scope. */
bool jit_code_scope(const struct jit_code *code, uint32_t number, struct jit_scope *scope);
struct span jit_code_text(const struct jit_code *code, uint32_t offset);

/* Reads from V8's heap which function and line each instruction of optimized code comes from. The perf map names only
 * the outermost function. */
#pragma once

#include "collect/runtimes/node/perf_map.h"

#define NO_INLINING "Node's inlined functions count as their callers"

enum v8_export {
    V8_MAJOR,
    V8_MINOR,
    V8_STREAM_TYPE, /* since Node 20 */
    V8_INTERPRETER_DATA_TYPE,
    V8_FUNCTION_TYPE,
    V8_CODE_TYPE,
    V8_EXPORTS,
};

/* Starts zeroed. */
struct v8_heap {
    bool has_sought_layout;
    const struct v8_layout *layout; /* NULL for a version that we do not know */
    uint32_t values[V8_EXPORTS];
    struct map line_ends; /* copies of scripts' tables, by address and length: struct buffer * */
};

void v8_heap_deinit(struct v8_heap *heap);

/* Whether a file is named as Node or its library is. */
bool node_has_file(struct span path);
/* Adds scopes and places to a draft that has its own scope. Adds none where the heap does not make sense. */
void inlining_add(struct v8_heap *heap, struct followed *process, const struct perf_map *map,
                  const struct indexed_code *code, struct jit_draft *draft);

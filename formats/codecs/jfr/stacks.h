/* The stacks of one chunk, each made once. */
#pragma once

#include "formats/codecs/jfr/chunk.h"
#include "formats/model/transform.h"
#include "formats/reading/importer.h"

/* Starts zeroed but for the first three. */
struct jfr_stacks {
    struct importer *importer;
    struct jfr_chunk *chunk;
    bool has_native_frames; /* "Native" is C in async-profiler's files, and a Java method in the JDK's */
    struct map made;        /* root and trace -> stack */
    struct map names;       /* method -> string */
    struct frame_list path;
    struct buffer text;
};

void jfr_stacks_deinit(struct jfr_stacks *stacks);
/* `trace` is a jdk.types.StackTrace, or absent. */
stack_id jfr_stack(struct jfr_stacks *stacks, stack_id root, struct jfr_value trace);
/* Adds a frame such as "[new: byte[]]" for a java.lang.Class, unless that is absent. */
stack_id jfr_stack_add_class(struct jfr_stacks *stacks, stack_id parent, const char *verb, struct jfr_value class);

/* Puts mapped files into the recording: all with --embed, and otherwise those that have no name left. A file is opened
 * as soon as its mapping shows, while the process can still reach it. The queue's thread reads and compresses it. */
#pragma once

#include "collect/stream/write_queue.h"
#include "formats/core/diagnostics.h"

struct embedder;

struct embedder_options {
    bool embeds_all;
    bool is_saved;       /* the recording goes to a file, and so may outlive what it mentions */
    bool has_many_files; /* a mapping may be written again, or much later */
};

struct embedder *embedder_create(struct embedder_options options, struct write_queue *queue,
                                 const struct diagnostics *diagnostics);
void embedder_destroy(struct embedder *embedder);

/* Opens the files of new mappings. */
void embedder_note(struct embedder *embedder, struct span records);
/* Queues these records, after the files of their mappings that the present recording lacks. */
void embedder_write(struct embedder *embedder, struct span records);
/* A recording begins. One with kernel frames gets the kernel's symbols. */
void embedder_begin_file(struct embedder *embedder, bool has_kernel_stacks);
/* It ends: queues the perf maps, which grow until then, and closes the files that it did not need. */
void embedder_end_file(struct embedder *embedder);
/* Says which files should have been embedded and were not. */
void embedder_report(const struct embedder *embedder);

/* Records for what exists already, made from /proc. A process or thread that has gone yields false and no records. */
#pragma once

#include <sys/types.h>

#include "formats/recording/writer.h"

/* The thread's present name. `exec` as for perf_write_comm. */
bool synthesize_comm(struct buffer *out, struct perf_origin origin, bool exec);
/* Every thread's name; the executable mappings, with build-ids; and the other mappings of the same files. */
bool synthesize_process(struct buffer *out, pid_t pid, uint64_t time);

/* For an engine that polls for changes. Parses the next line of a /proc/PID/maps text; false at its end. The path
 * points into that text, and the build-id is left empty. */
bool synthesize_next_mapping(struct span *maps, struct perf_mapping *mapping);
/* Fills an empty `text` with /proc/PID/maps, in which code that was moved onto huge pages has its file again. */
bool synthesize_read_maps(struct buffer *text, uint32_t pid, uint32_t tid);
/* Writes one such mapping, with the build-id of its file as the process sees it. */
void synthesize_mapping(struct buffer *out, struct perf_origin origin, const struct perf_mapping *mapping);

/* Every recording starts with this. */
void synthesize_vdso(struct buffer *out);
/* Where the running kernel's code starts, and that place's symbol; 0 where its addresses are hidden from this user. */
uint64_t synthesize_kernel_text(const char **symbol);

/* A file or a pipe, read once from the front. gzip and zstd are undone, UTF-16 with a byte-order mark becomes UTF-8,
 * lines that end in CR alone end in LF, and the mark is dropped, so a reader sees none of them. A returned span is
 * valid until the next call on the same input that reads. A failure looks like the end of the input, so ask input_check
 * when done. One thread at a time. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/span.h"

struct input;

/* "-" is standard input. Long reads show progress through `diagnostics`, which may be NULL. */
struct input *input_open(const char *path, const struct diagnostics *diagnostics, struct error *error);
/* Over bytes that outlive the input. */
struct input *input_open_memory(const char *name, struct span bytes);
void input_close(struct input *input);

/* For messages: the path, or "standard input". */
const char *input_name(const struct input *input);
/* The modification time in seconds since 1970, or 0 for a pipe. */
int64_t input_modified(const struct input *input);
/* Bytes consumed so far, after decoding. */
uint64_t input_offset(const struct input *input);
/* The number, from 1, of the line that input_line gave last. */
uint64_t input_line_number(const struct input *input);

/* The unconsumed bytes at hand: at least `wanted` unless the input ends first, often more. Waits for no more. */
struct span input_peek(struct input *input, size_t wanted);
/* Whether the input lies in memory whole, so that what input_peek gives stays valid until it is closed. */
bool input_is_in_memory(const struct input *input);
/* Consumes `size` bytes, or as many as there are. Skipping bytes already peeked at leaves their span valid. */
uint64_t input_skip(struct input *input, uint64_t size);
/* The next line without its LF or CRLF; the last needs neither, unless input_was_cut. False at the end, or past
 * LIMIT_LINE_BYTES. */
bool input_line(struct input *input, struct span *line);
/* All the rest, in memory, up to LIMIT_WHOLE_INPUT_BYTES. */
bool input_whole(struct input *input, struct span *bytes, struct error *error);
/* All the rest, of any size, valid until the input is closed. A pipe is spooled to an unlinked private file. */
bool input_map(struct input *input, struct span *bytes, struct error *error);
/* Says that a part of what input_map gave will not be read soon, so that it need not stay in memory. */
void input_release(struct input *input, struct span part);

/* False if reading or decoding has failed. */
bool input_check(const struct input *input, struct error *error);
/* Whether the compressed stream ended early. All that it held before has been delivered. */
bool input_was_cut(const struct input *input);

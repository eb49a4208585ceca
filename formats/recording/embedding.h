/* Files inside a recording: see FACT_FILE in layout.h. This is the writing half, which collect and fold --pack share.
 */
#pragma once

#include "formats/core/buffer.h"
#include "formats/recording/layout.h"

/* What the kernel adds to the path of a mapped file that no longer has one. */
#define DELETED_SUFFIX SPAN(" (deleted)")

/* Appends the key under which a mapped file is embedded: its build-id, given in hex, or else all that a mapping says of
 * it. */
void embedding_add_key(struct buffer *out, const char *build_id, uint64_t inode, uint64_t generation, struct span path);

/* Takes whole records. False ends the writing. */
typedef bool embedding_sink(void *context, struct span records);

/* Reads the file to its end and hands over its facts, a few at a time. A file that cannot be read whole is left without
 * its end, so that a reader refuses it. False only if the sink was. */
bool embedding_write(int fd, enum file_role role, struct span key, embedding_sink *sink, void *context);

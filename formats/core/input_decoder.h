/* The wrappings that input.c undoes: gzip, zstd, and UTF-16 that has a byte-order mark. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/error.h"

#define DECODER_PREFIX 16

struct decoder;

/* The decoder for input that starts like this (DECODER_PREFIX bytes where there are that many), or NULL. */
struct decoder *decoder_create(struct span prefix);
/* For text whose lines end in CR alone. */
struct decoder *decoder_create_for_cr(void);
void decoder_destroy(struct decoder *decoder);
/* Consumes from `in` and appends to `out`, about `room` bytes at most. Doing neither means that it needs more. */
bool decoder_step(struct decoder *decoder, struct span *in, struct buffer *out, size_t room, struct error *error);
/* Whether the input may end here. */
bool decoder_is_at_boundary(const struct decoder *decoder);

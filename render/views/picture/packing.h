/* The two wrappings of a payload, which formats/codecs/svg/unpack.c takes off. */
#pragma once

#include "formats/core/buffer.h"

/* Appends a zlib stream of `bytes`. `stored` is empty, or a part of them that is not worth the time to compress. */
void packing_add_deflated(struct buffer *out, struct span bytes, struct span stored);
void packing_add_base64(struct buffer *out, struct span bytes);

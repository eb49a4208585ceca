/* Writes a gzipped Profile message in parts. Protobuf reads concatenated messages as one, so memory does not follow
 * the size of the file. */
#pragma once

#include <stdio.h>
#include <zlib.h>

#include "formats/core/buffer.h"
#include "formats/core/interner.h"
#include "pprof.pb-c.h"

/* It may not move after pprof_encoder_init. */
struct pprof_encoder {
    FILE *stream;
    z_stream zlib;
    struct buffer pending, scratch;
    struct interner strings;
};

void pprof_encoder_init(struct pprof_encoder *encoder, FILE *stream);
/* The index of the text, made printable, in the table of strings. */
int64_t pprof_encoder_string(struct pprof_encoder *encoder, struct span text);
void pprof_encoder_add(struct pprof_encoder *encoder, const Pprof__Profile *part);
/* Writes the strings and the end of the file, and releases the encoder. */
void pprof_encoder_finish(struct pprof_encoder *encoder);

#include "formats/codecs/pprof/encoder.h"

#include "formats/core/text.h"

enum {
    CHUNK_BYTES = 1 << 16,
    GZIP_WINDOW = 16 + MAX_WBITS,
    MEMORY_LEVEL = 8,
};

void pprof_encoder_init(struct pprof_encoder *encoder, FILE *stream)
{
    *encoder = (struct pprof_encoder){.stream = stream};
    if (deflateInit2(&encoder->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
}

static void compress_pending(struct pprof_encoder *encoder, int flush)
{
    z_stream *zlib = &encoder->zlib;
    zlib->next_in = (Bytef *)encoder->pending.data;
    zlib->avail_in = (uInt)encoder->pending.size;
    do {
        Bytef *chunk = (Bytef *)buffer_reserve(&encoder->scratch, CHUNK_BYTES);
        zlib->next_out = chunk;
        zlib->avail_out = CHUNK_BYTES;
        deflate(zlib, flush);
        fwrite(chunk, 1, CHUNK_BYTES - zlib->avail_out, encoder->stream);
    } while (zlib->avail_out == 0);
    encoder->pending.size = 0;
}

int64_t pprof_encoder_string(struct pprof_encoder *encoder, struct span text)
{
    encoder->scratch.size = 0;
    text_add_printable(&encoder->scratch, text);
    return interner_add(&encoder->strings, buffer_span(&encoder->scratch));
}

void pprof_encoder_add(struct pprof_encoder *encoder, const Pprof__Profile *part)
{
    char *room = buffer_reserve(&encoder->pending, pprof__profile__get_packed_size(part));
    encoder->pending.size += pprof__profile__pack(part, (uint8_t *)room);
    if (encoder->pending.size >= CHUNK_BYTES)
        compress_pending(encoder, Z_NO_FLUSH);
}

void pprof_encoder_finish(struct pprof_encoder *encoder)
{
    for (uint32_t id = 0; id < interner_count(&encoder->strings); id++) {
        struct span text = interner_text(&encoder->strings, id);
        ProtobufCBinaryData string = {text.size, (uint8_t *)text.data};
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = &string;
        pprof_encoder_add(encoder, &part);
    }
    compress_pending(encoder, Z_FINISH);
    deflateEnd(&encoder->zlib);
    buffer_deinit(&encoder->pending);
    buffer_deinit(&encoder->scratch);
    interner_deinit(&encoder->strings);
}

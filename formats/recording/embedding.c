#include "formats/recording/embedding.h"

#include <unistd.h>
#include <zstd.h>

#include "formats/recording/writer.h"

enum {
    COMPRESSION_LEVEL = 3,
    READ_SIZE = 1 << 20,
    PIECE_SIZE = 60 << 10,
};

void embedding_add_key(struct buffer *out, const char *build_id, uint64_t inode, uint64_t generation, struct span path)
{
    if (build_id[0])
        buffer_add(out, span_head(span_of(build_id), 2 * PERF_BUILD_ID_MAX_SIZE));
    else
        buffer_format(out, "%ju.%ju %.*s", (uintmax_t)inode, (uintmax_t)generation, SPAN_ARGS(path));
}

static void add_pieces(ZSTD_CCtx *compressor, struct span bytes, struct buffer *out)
{
    ZSTD_EndDirective directive = bytes.size ? ZSTD_e_continue : ZSTD_e_end;
    ZSTD_inBuffer from = {bytes.data, bytes.size, 0};
    for (bool is_done = false; !is_done;) {
        size_t start = perf_fact_begin(out, FACT_FILE_PIECE, 0);
        ZSTD_outBuffer to = {buffer_reserve(out, PIECE_SIZE), PIECE_SIZE, 0};
        size_t left = ZSTD_compressStream2(compressor, &to, &from, directive);
        if (ZSTD_isError(left))
            memory_exhausted();
        out->size += to.pos;
        perf_fact_end(out, start);
        is_done = bytes.size ? from.pos == from.size : left == 0;
    }
}

bool embedding_write(int fd, enum file_role role, struct span key, embedding_sink *sink, void *context)
{
    CLEANUP(buffer_deinit) struct buffer read = {0};
    CLEANUP(buffer_deinit) struct buffer out = {0};
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        memory_exhausted();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t start = perf_fact_begin(&out, FACT_FILE, 0);
    perf_fact_number(&out, "role", role);
    perf_fact_text(&out, "key", key);
    perf_fact_end(&out, start);
    bool is_taken = true;
    off_t offset = 0;
    for (ssize_t size = 1; is_taken && size > 0; offset += size) {
        size = pread(fd, buffer_reserve(&read, READ_SIZE), READ_SIZE, offset);
        if (size >= 0)
            add_pieces(compressor, (struct span){read.data, (size_t)size}, &out);
        is_taken = sink(context, buffer_span(&out));
        out.size = 0;
    }
    ZSTD_freeCCtx(compressor);
    return is_taken;
}

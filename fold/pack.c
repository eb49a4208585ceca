#include "fold/pack.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fold/replay/mappings.h"
#include "formats/core/cursor.h"
#include "formats/core/regular_file.h"
#include "formats/recording/embedding.h"
#include "formats/recording/pair_mark.h"
#include "formats/recording/writer.h"

struct packer {
    const struct symbolizer_options *symbols;
    struct symbolizer *symbolizer;
    struct mapper mapper;
    struct interner written; /* role and key */
    FILE *stream;
    uint64_t bytes;
};

static bool take_record(void *context, const struct record *record, struct error *error)
{
    (void)error;
    struct mapper *mapper = &((struct packer *)context)->mapper;
    if (record->kind == KIND_MAPPING)
        mapper_apply(mapper, record);
    else if (record->kind == KIND_SAMPLE && record->sample.in_kernel)
        mapper_kernel(mapper);
    return true;
}

static void take_file(void *context, const struct fact *fact)
{
    embedded_add(symbolizer_embedded(((struct packer *)context)->symbolizer), fact);
}

/* Makes the symbolizer know every binary of the recording that comes next. */
static bool scan_run(struct packer *packer, struct input *input, bool is_run_of_pair, int64_t profile_time,
                     const struct diagnostics *diagnostics, struct error *error)
{
    struct recording recording;
    struct processes processes = {0};
    recording_init(&recording);
    recording.is_run_of_pair = is_run_of_pair;
    packer->mapper =
        (struct mapper){&recording, packer->symbols, packer->symbolizer, &processes, .profile_time = profile_time};
    struct record_handler handler = {.take = take_record, .take_file = take_file, .context = packer};
    bool done = recording_read(&recording, input, &handler, diagnostics, error);
    if (done && recording.has_parts)
        done = error_set(error, "join this folder's files first, with `perf inject -i FOLDER -o FILE`");
    mapper_deinit(&packer->mapper);
    packer->mapper = (struct mapper){0};
    processes_deinit(&processes);
    recording_deinit(&recording);
    return done;
}

/* `*place` is set to where the files go: after the first stream's header, or at the end of a perf.data. */
static bool scan(struct packer *packer, const struct input *origin, struct span bytes, size_t *place,
                 const struct diagnostics *diagnostics, struct error *error)
{
    struct input *input = input_open_memory(input_name(origin), bytes);
    struct cursor header = cursor_over(span_after(bytes, sizeof(uint64_t)));
    struct pair_mark mark = {0};
    bool is_paired = pair_mark_peek(input, &mark);
    *place = cursor_u64(&header) == PERF_PIPE_HEADER_SIZE ? mark.size + PERF_PIPE_HEADER_SIZE : bytes.size;
    bool done = is_paired || scan_run(packer, input, false, input_modified(origin), diagnostics, error);
    while (done && is_paired && pair_mark_peek(input, &mark) && mark.round) {
        input_skip(input, mark.size);
        done = scan_run(packer, input, true, input_modified(origin), diagnostics, error);
    }
    input_close(input);
    return done;
}

static bool write_bytes(void *context, struct span bytes)
{
    struct packer *packer = context;
    packer->bytes += bytes.size;
    return fwrite(bytes.data, 1, bytes.size, packer->stream) == bytes.size;
}

static void add_file(struct packer *packer, int fd, enum file_role role, const char *key)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_format(&name, "%d %s", role, key);
    if (fd < 0 || embedded_has(symbolizer_embedded(packer->symbolizer), role, key) ||
        interner_find(&packer->written, buffer_span(&name)))
        return;
    interner_add(&packer->written, buffer_span(&name));
    embedding_write(fd, role, span_of(key), write_bytes, packer);
}

/* What dwz has moved out of a debug file. The section holds a path, a NUL and a build-id. */
static void add_shared_debug_file(struct packer *packer, const struct binary *binary, const struct elf_file *debug_file)
{
    struct span link = elf_file_section_bytes(debug_file, ".gnu_debugaltlink", NULL), name;
    if (!span_take_field(&link, '\0', &name) || !link.size)
        return;
    CLEANUP(buffer_deinit) struct buffer id = {0};
    buffer_add_hex_bytes(&id, link);
    struct elf_file *shared = search_shared_debug_file(binary->search, debug_file, name.data, buffer_text(&id));
    if (shared)
        add_file(packer, shared->fd, FILE_DEBUG, buffer_text(&id));
    elf_file_destroy(shared);
}

/* perf's recordings do not hold the vdso. */
static void add_image(struct packer *packer, const struct binary *binary)
{
    struct span image = binary->file->bytes;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0)
        return;
    if (write(fd, image.data, image.size) == (ssize_t)image.size)
        add_file(packer, fd, FILE_MAPPED, binary->key);
    close(fd);
}

static void add_binary(struct packer *packer, struct binary *binary)
{
    struct stat status;
    symbolizer_use(packer->symbolizer, binary);
    if (binary->kallsyms) {
        int fd = regular_file_open(binary->kallsyms, &status);
        add_file(packer, fd, FILE_KALLSYMS, "");
        if (fd >= 0)
            close(fd);
    } else if (binary->identity.kind == BINARY_JIT) {
        add_file(packer, binary->state == BINARY_FOUND ? binary->map_fd : -1, FILE_PERF_MAP, binary->key);
    } else if (binary->file && binary->file->image) {
        add_image(packer, binary);
    } else {
        const struct elf_file *debug_file = binary_debug_file(binary);
        add_file(packer, binary->file ? binary->file->fd : -1, FILE_MAPPED, binary->key);
        if (debug_file && debug_file != binary->file)
            add_file(packer, debug_file->fd, FILE_DEBUG, binary->key);
        if (debug_file)
            add_shared_debug_file(packer, binary, debug_file);
    }
}

/* perf reads a perf.data by the offsets in its header, so it does not mind what follows its end. */
static void add_footer(struct packer *packer, uint64_t size)
{
    CLEANUP(buffer_deinit) struct buffer footer = {0};
    size_t start = perf_fact_begin(&footer, FACT_APPENDIX, 0);
    buffer_append(&footer, &size, sizeof size);
    perf_fact_end(&footer, start);
    write_bytes(packer, buffer_span(&footer));
}

static void write_packed(struct packer *packer, struct span bytes, size_t place)
{
    write_bytes(packer, span_head(bytes, place));
    packer->bytes = 0;
    struct binary *binary;
    for (size_t i = 0; (binary = symbolizer_binary_at(packer->symbolizer, i)); i++)
        add_binary(packer, binary);
    if (place == bytes.size && packer->bytes)
        add_footer(packer, packer->bytes);
    uint64_t added = packer->bytes;
    write_bytes(packer, span_after(bytes, place));
    packer->bytes = added;
}

bool pack_recording(const char *path, const struct symbolizer_options *symbols, struct output *output,
                    const struct diagnostics *diagnostics, struct error *error)
{
    struct input *input = input_open(path, diagnostics, error);
    if (!input)
        return false;
    struct packer packer = {.symbols = symbols, .symbolizer = symbolizer_create(symbols), .stream = output->stream};
    struct span bytes;
    size_t place;
    bool done = input_map(input, &bytes, error) && (scan(&packer, input, bytes, &place, diagnostics, error) ||
                                                    error_prefix(error, "%s", input_name(input)));
    /* A recording holds stack memory. */
    if (done && output->path && fchmod(fileno(output->stream), S_IRUSR | S_IWUSR) != 0)
        done = error_system(error, errno, "cannot make %s private", output->name);
    if (done) {
        write_packed(&packer, bytes, place);
        symbolizer_warn(packer.symbolizer, input_name(input), diagnostics);
        done = output_commit(output, error);
    }
    if (done)
        diagnostics_note(diagnostics, "added %u files, which take %.2f MB", interner_count(&packer.written) - 1,
                         (double)packer.bytes / 1e6);
    interner_deinit(&packer.written);
    symbolizer_destroy(packer.symbolizer);
    input_close(input);
    return done;
}

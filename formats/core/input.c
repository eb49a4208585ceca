#include "formats/core/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "formats/core/input_decoder.h"
#include "formats/core/limits.h"

enum {
    CHUNK = 256 << 10,
    MAX_LAYERS = 4,
    RELEASE_STEP = 8 << 20,
    PIPE_SIZE = 1 << 20,
    LINE_END_PREFIX = 64 << 10,
};

/* Layer 0 is the file. Each further one decodes the layer below. */
struct layer {
    struct span rest;
    struct buffer storage; /* unused where `rest` points into a mapping or the caller's memory */
    struct decoder *decoder;
    bool ended;
};

struct input {
    char *name;
    int fd;
    bool owns_fd, failed, was_cut, showed_progress;
    int64_t modified;
    time_t started;
    struct span mapping;
    size_t released;
    struct layer layers[MAX_LAYERS];
    size_t top;
    uint64_t offset, line_number;
    struct error error;
    const struct diagnostics *diagnostics;
};

static void make_room(struct layer *layer)
{
    struct buffer *storage = &layer->storage;
    if (layer->rest.size && layer->rest.data != storage->data)
        memmove(storage->data, layer->rest.data, layer->rest.size);
    storage->size = layer->rest.size;
    buffer_reserve(storage, CHUNK);
}

static void read_file(struct input *input, struct layer *layer)
{
    ssize_t size = TEMP_FAILURE_RETRY(read(input->fd, buffer_reserve(&layer->storage, CHUNK), CHUNK));
    if (size < 0)
        input->failed = !error_system(&input->error, errno, "cannot read");
    if (size > 0)
        layer->storage.size += (size_t)size;
    layer->ended = size <= 0;
}

/* False if the layer below must deliver more first. */
static bool decode(struct input *input, struct layer *layer, struct layer *below)
{
    size_t had = layer->storage.size, offered = below->rest.size;
    if (!decoder_step(layer->decoder, &below->rest, &layer->storage, CHUNK, &input->error)) {
        input->failed = layer->ended = true;
    } else if (layer->storage.size == had && below->rest.size == offered) {
        if (!below->ended)
            return false;
        layer->ended = true;
        input->was_cut |= !decoder_is_at_boundary(layer->decoder);
    }
    return true;
}

/* One step of progress in the highest layer that can make any. */
static void advance(struct input *input)
{
    for (size_t level = input->top;; level--) {
        struct layer *layer = &input->layers[level];
        bool done = true;
        make_room(layer);
        if (level == 0)
            read_file(input, layer);
        else
            done = decode(input, layer, layer - 1);
        layer->rest = buffer_span(&layer->storage);
        if (done)
            return;
    }
}

struct span input_peek(struct input *input, size_t wanted)
{
    struct layer *top = &input->layers[input->top];
    while (top->rest.size < wanted && !top->ended)
        advance(input);
    return top->rest;
}

bool input_is_in_memory(const struct input *input)
{
    return input->top == 0 && !input->layers[0].storage.data;
}

void input_release(struct input *input, struct span part)
{
    uintptr_t page = (uintptr_t)getpagesize(), base = (uintptr_t)input->mapping.data;
    uintptr_t start = (uintptr_t)part.data, end = start + part.size;
    if (input->mapping.size && start >= base && end <= base + input->mapping.size && (end & -page) > (start & -page))
        madvise((void *)(start & -page), (end & -page) - (start & -page), MADV_DONTNEED);
}

/* Keeps the resident part of a mapped file small, and shows how far it has been read. Other threads may still be at
 * work on the last step, so that stays. */
static void leave_behind(struct input *input)
{
    size_t used = input->mapping.size - input->layers[0].rest.size;
    if (input->mapping.size == 0 || used < input->released + 2 * (size_t)RELEASE_STEP)
        return;
    used -= RELEASE_STEP;
    input_release(input, span_after(span_head(input->mapping, used), input->released));
    input->released = used;
    if (time(NULL) > input->started + 1) {
        char text[32];
        snprintf(text, sizeof text, "read %.0f%%", 100.0 * (double)used / (double)input->mapping.size);
        diagnostics_progress(input->diagnostics, text);
        input->showed_progress = true;
    }
}

uint64_t input_skip(struct input *input, uint64_t size)
{
    struct layer *top = &input->layers[input->top];
    uint64_t left = size;
    leave_behind(input);
    while (left && input_peek(input, 1).size) {
        size_t step = span_head(top->rest, left).size;
        top->rest = span_after(top->rest, step);
        left -= step;
    }
    input->offset += size - left;
    return size - left;
}

/* Stops at the first LF or binary byte, so that it keeps no live stream waiting. */
static bool ends_lines_with_cr(struct input *input)
{
    bool has_cr = false;
    struct span bytes;
    for (size_t at = 0; at < LINE_END_PREFIX && (bytes = input_peek(input, at + 1)).size > at; at++) {
        if (bytes.data[at] == '\n' || (uint8_t)bytes.data[at] < '\t')
            return false;
        has_cr |= bytes.data[at] == '\r';
    }
    return has_cr;
}

/* Such text has a zero beside each ASCII character. Read as it is, it would only be refused as an unknown format. */
static void refuse_unmarked_utf16(struct input *input)
{
    struct span start = span_head(input_peek(input, DECODER_PREFIX), DECODER_PREFIX);
    size_t zero_at = start.size && start.data[0];
    for (size_t i = 0; i < start.size; i++)
        if (i % 2 == zero_at ? start.data[i] != 0 : start.data[i] < '\t' || start.data[i] > '~')
            return;
    if (start.size < DECODER_PREFIX / 2)
        return;
    input->failed = !error_set(
        &input->error, "this looks like UTF-16 without a byte-order mark; convert it with: iconv -f UTF-16%s -t UTF-8",
        zero_at ? "LE" : "BE");
    input->layers[input->top].rest.size = 0;
    input->layers[input->top].ended = true;
}

static struct input *unwrap(struct input *input)
{
    for (struct decoder *decoder;
         input->top + 1 < MAX_LAYERS && (decoder = decoder_create(input_peek(input, DECODER_PREFIX)));)
        input->layers[++input->top] = (struct layer){.rest = SPAN(""), .decoder = decoder};
    refuse_unmarked_utf16(input);
    if (span_starts_with(input_peek(input, 3), SPAN("\xef\xbb\xbf")))
        input_skip(input, 3);
    if (input->top + 1 < MAX_LAYERS && ends_lines_with_cr(input))
        input->layers[++input->top] = (struct layer){.rest = SPAN(""), .decoder = decoder_create_for_cr()};
    input->offset = 0;
    return input;
}

static struct input *create(const char *name, int fd)
{
    struct input *input = memory_alloc(1, sizeof *input);
    input->name = memory_copy(name, strlen(name));
    input->fd = fd;
    input->started = time(NULL);
    input->layers[0].rest = SPAN("");
    return input;
}

static bool map_file(int fd, size_t size, struct span *mapping)
{
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (data != MAP_FAILED)
        *mapping = (struct span){data, size};
    return data != MAP_FAILED;
}

struct input *input_open(const char *path, const struct diagnostics *diagnostics, struct error *error)
{
    bool standard = strcmp(path, "-") == 0;
    int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct input *input = create(standard ? "standard input" : path, fd);
    input->owns_fd = !standard && fd >= 0;
    input->diagnostics = diagnostics;
    struct stat status;
    int failure = fd < 0 || fstat(fd, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    if (failure || fd < 0) {
        error_system(error, failure, "%s: cannot open", input->name);
        input_close(input);
        return NULL;
    }
    if (S_ISFIFO(status.st_mode) && fcntl(fd, F_GETPIPE_SZ) < PIPE_SIZE)
        fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
    if (S_ISREG(status.st_mode)) {
        input->modified = status.st_mtime;
        if (lseek(fd, 0, SEEK_CUR) == 0 && map_file(fd, (size_t)status.st_size, &input->mapping))
            input->layers[0] = (struct layer){.rest = input->mapping, .ended = true};
    }
    return unwrap(input);
}

struct input *input_open_memory(const char *name, struct span bytes)
{
    struct input *input = create(name, -1);
    input->layers[0] = (struct layer){.rest = bytes.size ? bytes : SPAN(""), .ended = true};
    return unwrap(input);
}

static void unmap(struct input *input)
{
    if (input->mapping.size)
        munmap((void *)input->mapping.data, input->mapping.size);
    input->mapping = (struct span){0};
}

void input_close(struct input *input)
{
    if (!input)
        return;
    if (input->showed_progress)
        diagnostics_progress(input->diagnostics, "");
    for (size_t i = 0; i < MAX_LAYERS; i++) {
        buffer_deinit(&input->layers[i].storage);
        decoder_destroy(input->layers[i].decoder);
    }
    unmap(input);
    if (input->owns_fd)
        close(input->fd);
    free(input->name);
    free(input);
}

bool input_line(struct input *input, struct span *line)
{
    struct span rest = input_peek(input, 1);
    const char *end = NULL;
    for (size_t searched = 0; searched < rest.size && searched <= LIMIT_LINE_BYTES;
         rest = input_peek(input, searched + 1)) {
        end = memchr(rest.data + searched, '\n', rest.size - searched);
        if (end)
            break;
        searched = rest.size;
    }
    if (rest.size == 0 || (!end && rest.size <= LIMIT_LINE_BYTES && input_was_cut(input)))
        return false;
    *line = end ? span_between(rest.data, end) : rest;
    input->line_number++;
    if (line->size > LIMIT_LINE_BYTES) {
        input->failed = !error_set(&input->error, "line %ju is longer than the limit of %zu MiB",
                                   (uintmax_t)input->line_number, LIMIT_LINE_BYTES >> 20);
        return false;
    }
    input_skip(input, line->size + (end != NULL));
    line->size -= line->size && line->data[line->size - 1] == '\r';
    return true;
}

bool input_whole(struct input *input, struct span *bytes, struct error *error)
{
    *bytes = input_peek(input, LIMIT_WHOLE_INPUT_BYTES + 1);
    if (bytes->size > LIMIT_WHOLE_INPUT_BYTES)
        return error_set(error, "this format is held in memory, and the input passes the limit of %zu MiB",
                         LIMIT_WHOLE_INPUT_BYTES >> 20);
    return input_check(input, error);
}

static bool spool(struct input *input, FILE *file, struct error *error)
{
    uint64_t offset = input->offset;
    size_t size = 0;
    for (struct span part; (part = input_peek(input, 1)).size; size += input_skip(input, part.size))
        if (fwrite(part.data, 1, part.size, file) != part.size)
            break;
    if (ferror(file) || fflush(file) != 0)
        return error_system(error, errno, "cannot spool the input; give it as a plain file, or set TMPDIR");
    unmap(input);
    if (size && !map_file(fileno(file), size, &input->mapping))
        return error_system(error, errno, "cannot map the spooled input");
    input->top = input->released = 0;
    input->offset = offset;
    input->layers[0].rest = size ? input->mapping : SPAN("");
    input->layers[0].ended = true;
    return input_check(input, error);
}

bool input_map(struct input *input, struct span *bytes, struct error *error)
{
    if (!input->layers[input->top].ended) {
        const char *folder = getenv("TMPDIR");
        char *path = memory_format("%s/flamepipe-XXXXXX", folder && folder[0] ? folder : "/tmp");
        int fd = mkostemp(path, O_CLOEXEC);
        FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;
        bool done = file ? spool(input, file, error)
                         : error_system(error, errno, "cannot make %s to spool the input; set TMPDIR", path);
        free(path);
        if (file)
            fclose(file);
        if (!done)
            return false;
    }
    *bytes = input->layers[input->top].rest;
    return true;
}

bool input_check(const struct input *input, struct error *error)
{
    if (input->failed)
        *error = input->error;
    return !input->failed;
}

bool input_was_cut(const struct input *input)
{
    return input->was_cut;
}

const char *input_name(const struct input *input)
{
    return input->name;
}

int64_t input_modified(const struct input *input)
{
    return input->modified;
}

uint64_t input_offset(const struct input *input)
{
    return input->offset;
}

uint64_t input_line_number(const struct input *input)
{
    return input->line_number;
}

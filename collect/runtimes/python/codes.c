#include "collect/runtimes/python/codes.h"

#include <pthread.h>
#include <stdlib.h>

#include "formats/core/cursor.h"
#include "formats/core/map.h"
#include "formats/recording/writer.h"

enum {
    CACHE_SIZE = 16384,
    MAX_CODES = 1 << 20,
    MAX_TEXT_SIZE = 1024,
    MAX_LINES_SIZE = 60000,
    BATCH = 32,
    /* In every version. */
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    STRING_STATE = 32,
    BYTES_DATA = 32,
    STATE_COMPACT = 1 << 5,
    STATE_ASCII = 1 << 6,
};

enum part {
    PART_OBJECT,
    PART_NAME,
    PART_FILE,
    PARTS,
};

#define MOST_BYTES_OF_PARTS (LAYOUT_CODE_SIZE + 2 * MAX_TEXT_SIZE)

struct known_code {
    pid_t pid;
    uint64_t id, fingerprint;
    struct iovec parts[PARTS];
};

struct codes {
    pthread_mutex_t lock; /* never held over a system call */
    struct map written;   /* by id */
    struct buffer facts;
    struct known_code cache[CACHE_SIZE];
};

struct codes *codes_create(void)
{
    struct codes *codes = memory_alloc(1, sizeof *codes);
    pthread_mutex_init(&codes->lock, NULL);
    return codes;
}

void codes_destroy(struct codes *codes)
{
    if (!codes)
        return;
    pthread_mutex_destroy(&codes->lock);
    map_deinit(&codes->written);
    buffer_deinit(&codes->facts);
    free(codes);
}

void codes_take_facts(struct codes *codes, struct buffer *out)
{
    pthread_mutex_lock(&codes->lock);
    buffer_add(out, buffer_span(&codes->facts));
    codes->facts.size = 0;
    pthread_mutex_unlock(&codes->lock);
}

static uint64_t hash_bytes(uint64_t hash, struct span bytes)
{
    for (struct cursor cursor = cursor_over(bytes); cursor_left(&cursor);)
        hash = map_hash(hash) + cursor_unsigned(&cursor, cursor_left(&cursor) < 8 ? cursor_left(&cursor) : 8);
    return map_hash(hash);
}

static size_t size_of_parts(const struct known_code *code)
{
    return LAYOUT_CODE_SIZE + code->parts[PART_NAME].iov_len + code->parts[PART_FILE].iov_len;
}

/* Of the fields that never change in a code object, and of the texts after it. */
static uint64_t fingerprint_of(const struct layout *layout, struct span parts)
{
    uint64_t hash = hash_bytes(0, (struct span){parts.data + OBJECT_TYPE, sizeof(uint64_t)});
    for (size_t field = CODE_FILE; field <= CODE_FIRST_LINE; field++)
        hash = hash_bytes(hash, (struct span){parts.data + layout->at[field], field == CODE_FIRST_LINE ? 4 : 8});
    return hash_bytes(hash, span_after(parts, LAYOUT_CODE_SIZE));
}

/* Where a string's characters are. A long one is cut, and one of a subclass, which keeps them elsewhere, is empty. */
static struct iovec find_text(const struct layout *layout, struct remote *remote, uint64_t string, uint8_t *width)
{
    uint64_t length = remote_word(remote, string + OBJECT_LENGTH),
             state = remote_number(remote, string + STRING_STATE, 1);
    *width = state >> 2 & 7;
    remote->failed |= *width != 1 && *width != 2 && *width != 4;
    uint64_t size = length < MAX_TEXT_SIZE && length * *width < MAX_TEXT_SIZE ? length * *width : MAX_TEXT_SIZE;
    return (struct iovec){(void *)(string + layout->at[state & STATE_ASCII ? ASCII_TEXT : COMPACT_TEXT]),
                          state & STATE_COMPACT ? size : 0};
}

static bool write_once(struct codes *codes, const struct python_code_head *head, struct span rest)
{
    if (map_get(&codes->written, head->id))
        return true;
    if (codes->written.count >= MAX_CODES)
        return false;
    *map_slot(&codes->written, head->id) = 1;
    size_t fact = perf_fact_begin(&codes->facts, FACT_PYTHON_CODE, 0);
    buffer_append(&codes->facts, head, sizeof *head);
    buffer_add(&codes->facts, rest);
    perf_fact_end(&codes->facts, fact);
    return true;
}

static struct known_code *cache_slot(struct codes *codes, pid_t pid, uint64_t address)
{
    return &codes->cache[map_hash(address ^ (uint64_t)pid << 40) % CACHE_SIZE];
}

static bool learn(struct codes *codes, const struct interpreter *interpreter, pid_t pid, struct remote *remote,
                  uint64_t *value)
{
    const struct layout *layout = &interpreter->layout;
    uint64_t address = *value, lines = remote_word(remote, address + layout->at[CODE_LINES]);
    if (remote_word(remote, address + OBJECT_TYPE) != interpreter->code_type)
        return false;
    struct python_code_head head = {.first_line = (uint32_t)remote_word(remote, address + layout->at[CODE_FIRST_LINE]),
                                    .minor_version = layout->minor_version};
    struct known_code code = {.pid = pid, .parts = {{(void *)address, LAYOUT_CODE_SIZE}}};
    code.parts[PART_NAME] =
        find_text(layout, remote, remote_word(remote, address + layout->at[CODE_NAME]), &head.name_width);
    code.parts[PART_FILE] =
        find_text(layout, remote, remote_word(remote, address + layout->at[CODE_FILE]), &head.file_width);
    uint64_t lines_size = remote_word(remote, lines + OBJECT_LENGTH);
    head.name_size = (uint16_t)code.parts[PART_NAME].iov_len;
    head.file_size = (uint16_t)code.parts[PART_FILE].iov_len;
    head.lines_size = lines_size < MAX_LINES_SIZE ? (uint16_t)lines_size : MAX_LINES_SIZE;

    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    for (size_t part = 0; part < PARTS; part++)
        remote_append(remote, (uintptr_t)code.parts[part].iov_base, code.parts[part].iov_len, &bytes);
    code.fingerprint = fingerprint_of(layout, buffer_span(&bytes));
    remote_append(remote, lines + BYTES_DATA, head.lines_size, &bytes);
    if (remote->failed)
        return false;
    struct span rest = span_after(buffer_span(&bytes), LAYOUT_CODE_SIZE);
    *value = code.id = head.id = hash_bytes(hash_bytes(0, (struct span){(const char *)&head, sizeof head}), rest);
    pthread_mutex_lock(&codes->lock);
    bool is_written = write_once(codes, &head, rest);
    if (is_written)
        *cache_slot(codes, pid, address) = code;
    pthread_mutex_unlock(&codes->lock);
    return is_written;
}

/* The distinct codes of some frames, which one system call checks. */
struct batch {
    size_t count;
    struct known_code codes[BATCH];
};

static const struct known_code *batch_find(const struct batch *batch, uint64_t address)
{
    for (size_t i = 0; i < batch->count; i++)
        if ((uintptr_t)batch->codes[i].parts[PART_OBJECT].iov_base == address)
            return &batch->codes[i];
    return NULL;
}

/* Returns the index of the first frame that is left for the next batch. */
static size_t batch_fill(struct batch *batch, struct codes *codes, pid_t pid, const struct frame_walk *walk, size_t at)
{
    pthread_mutex_lock(&codes->lock);
    for (batch->count = 0; at < walk->count && batch->count < BATCH; at++) {
        uint64_t address = walk->frames[at].value;
        const struct known_code *code = cache_slot(codes, pid, address);
        if (code->pid == pid && (uintptr_t)code->parts[PART_OBJECT].iov_base == address && !batch_find(batch, address))
            batch->codes[batch->count++] = *code;
    }
    pthread_mutex_unlock(&codes->lock);
    return at;
}

static void batch_keep_unchanged(struct batch *batch, const struct layout *layout, const struct remote *remote)
{
    struct iovec ranges[BATCH * PARTS];
    char bytes[BATCH * MOST_BYTES_OF_PARTS];
    for (size_t i = 0; i < batch->count; i++)
        memcpy(&ranges[i * PARTS], batch->codes[i].parts, sizeof batch->codes[i].parts);
    struct cursor cursor =
        cursor_over((struct span){bytes, remote_gather(remote, ranges, batch->count * PARTS, bytes, sizeof bytes)});
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct span parts = cursor_bytes(&cursor, size_of_parts(&batch->codes[i]));
        if (!cursor.failed && fingerprint_of(layout, parts) == batch->codes[i].fingerprint)
            batch->codes[kept++] = batch->codes[i];
    }
    batch->count = kept;
}

bool codes_identify(struct codes *codes, const struct interpreter *interpreter, pid_t pid, struct remote *remote,
                    struct frame_walk *walk)
{
    struct batch batch;
    for (size_t at = 0; at < walk->count;) {
        size_t end = batch_fill(&batch, codes, pid, walk, at);
        batch_keep_unchanged(&batch, &interpreter->layout, remote);
        for (; at < end; at++) {
            struct python_frame *frame = &walk->frames[at];
            if (frame->is_anchor)
                continue;
            const struct known_code *known = batch_find(&batch, frame->value);
            if (known)
                frame->value = known->id;
            else if (!learn(codes, interpreter, pid, remote, &frame->value))
                return false;
        }
    }
    return true;
}

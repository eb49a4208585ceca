/* The format is that of tools/perf/Documentation/jitdump-specification.txt in Linux. */
#include "formats/recording/jitdump.h"

#include <unistd.h>

#include "formats/core/cursor.h"

enum {
    MAGIC = 0x4a695444,
    HEADER_SIZE = 40,
    RECORD_HEAD_SIZE = 16,
    READ_STEP = 64 << 10,
};

enum record_type {
    CODE_LOAD,
    CODE_MOVE,
    CODE_DEBUG_INFO,
    CODE_CLOSE,
    CODE_UNWINDING_INFO,
};

bool jitdump_has_name(struct span path)
{
    struct span name = span_basename(path);
    uint64_t pid;
    return span_take(&name, SPAN("jit-")) && span_take_decimal(&name, &pid) && span_equal(name, SPAN(".dump"));
}

void jitdump_deinit(struct jitdump *dump)
{
    buffer_deinit(&dump->lines);
    buffer_deinit(&dump->unwinding);
}

static struct span take_text(struct cursor *cursor)
{
    size_t size = strnlen(cursor->bytes.data + cursor->offset, cursor_left(cursor));
    return span_head(cursor_bytes(cursor, size + 1), size);
}

static void add_lines(struct jit_draft *draft, struct span name, struct span record)
{
    struct cursor cursor = cursor_over(record);
    struct span file = SPAN("");
    bool is_for_this_code = cursor_u64(&cursor) == draft->head.start;
    for (uint64_t left = cursor_u64(&cursor); is_for_this_code && left; left--) {
        uint64_t offset = cursor_u64(&cursor) - draft->head.start;
        uint32_t line = cursor_u32(&cursor);
        cursor_u32(&cursor);
        struct span text = take_text(&cursor);
        file = span_equal(text, SPAN("\xff")) ? file : text;
        if (cursor.failed || offset >= draft->head.size)
            return;
        jit_draft_add_place(draft, (uint32_t)offset, jit_draft_add_scope(draft, JIT_NO_CALLER, name, file, line));
    }
}

/* An index follows the tables. */
static void add_tables(struct jit_draft *draft, struct span record)
{
    struct cursor cursor = cursor_over(record);
    uint64_t size = cursor_u64(&cursor), index_size = cursor_u64(&cursor);
    cursor_u64(&cursor);
    buffer_add(&draft->tables, cursor_bytes(&cursor, size - index_size));
}

static void take_record(struct jitdump *dump, struct cursor record, jitdump_taker *take, void *context)
{
    CLEANUP(jit_draft_deinit) struct jit_draft draft = {0};
    uint32_t type = cursor_u32(&record);
    cursor_u32(&record);
    draft.head.time = cursor_u64(&record);
    if (type == CODE_DEBUG_INFO || type == CODE_UNWINDING_INFO) {
        struct buffer *waiting = type == CODE_DEBUG_INFO ? &dump->lines : &dump->unwinding;
        waiting->size = 0;
        buffer_add(waiting, cursor_bytes(&record, cursor_left(&record)));
    }
    if (type != CODE_LOAD && type != CODE_MOVE)
        return;
    cursor_bytes(&record, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and vma */
    draft.head.shape = type == CODE_MOVE ? JIT_MOVED : JIT_PLAIN;
    draft.head.base = type == CODE_MOVE ? cursor_u64(&record) : 0;
    draft.head.start = cursor_u64(&record);
    uint64_t size = cursor_u64(&record);
    draft.head.size = (uint32_t)size;
    cursor_u64(&record); /* the code's number */
    if (type == CODE_LOAD) {
        struct span name = take_text(&record);
        buffer_add(&draft.bytes, cursor_bytes(&record, size));
        jit_draft_add_scope(&draft, JIT_NO_CALLER, name, SPAN(""), 0);
        add_lines(&draft, name, buffer_span(&dump->lines));
        add_tables(&draft, buffer_span(&dump->unwinding));
        dump->lines.size = dump->unwinding.size = 0;
    }
    if (!record.failed && size && size <= JIT_LARGEST_PART)
        take(context, &draft);
}

/* The size of the header or record at the front; 0 if that is not all there yet. */
static size_t next_size(struct jitdump *dump, struct span rest)
{
    struct cursor cursor = cursor_over(rest);
    bool is_header = dump->offset == 0;
    uint32_t first = cursor_u32(&cursor);
    cursor_bytes(&cursor, is_header ? sizeof(uint32_t) : 0);
    uint32_t size = cursor_u32(&cursor);
    if (cursor.failed)
        return 0;
    dump->is_broken =
        (is_header && first != MAGIC) || size < (is_header ? HEADER_SIZE : RECORD_HEAD_SIZE) || size > JIT_LARGEST_PART;
    return dump->is_broken || size > rest.size ? 0 : size;
}

void jitdump_read(struct jitdump *dump, int fd, jitdump_taker *take, void *context)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (ssize_t got; !dump->is_broken && (got = pread(fd, buffer_reserve(&text, READ_STEP), READ_STEP,
                                                       (off_t)(dump->offset + text.size))) > 0;) {
        text.size += (size_t)got;
        struct span rest = buffer_span(&text);
        for (size_t size; (size = next_size(dump, rest)); dump->offset += size, rest = span_after(rest, size))
            if (dump->offset)
                take_record(dump, cursor_over(span_head(rest, size)), take, context);
        memmove(text.data, rest.data, rest.size);
        text.size = rest.size;
    }
}

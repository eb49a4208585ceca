/*     instructions <- their header -> Code -> positions:  offset in the code -> (inlining, offset in the script)
 *                                          -> deoptimization data -> inlinings: (the call's position, literal)
 *                                                                 -> literals:  SharedFunctionInfo
 *
 * A function's name is that of its own unoptimized code in the perf map, so no string of the heap is read. */
#include "collect/runtimes/node/inlining.h"

#include <stdlib.h>

#include "collect/runtimes/remote/exports.h"
#include "formats/core/bisect.h"
#include "formats/core/cursor.h"

#define UNNAMED "JS:[unread JavaScript function]"

enum {
    WORD = 8,
    MAP_TYPE_AT = 12,
    ARRAY_ITEMS_AT = 16,
    FUNCTION_DATA_AT = 8,
    TRAMPOLINE_AT = 16,
    LINE_ENDS_AT = 56,
    LARGEST_HEADER = 128,
    CODE_WORDS = 8,
    INLINING_SIZE = 16,
    LARGEST_TABLE = 1 << 20,
    MOST_LINES = 1 << 22,
    MOST_SCRIPTS = 4096,
    DEEPEST_INLINING = 64,
};

struct v8_layout {
    uint32_t major, minor;
    uint32_t deoptimization_at;             /* in a Code; its positions follow */
    uint32_t literals, function, inlinings; /* indexes in the deoptimization data */
    uint32_t script_at;                     /* in a SharedFunctionInfo */
};

/* Node 18, 20, 22 and 24. Each release of Node keeps one V8. */
static const struct v8_layout layouts[] = {
    {10, 2, 16, 2, 6, 7, 32},
    {11, 3, 16, 2, 6, 7, 32},
    {12, 4, 8, 2, 6, 7, 32},
    {13, 6, 8, 3, 7, 8, 40},
};

static const char *const export_names[V8_EXPORTS] = {
    "_ZN2v88internal7Version6major_E",
    "_ZN2v88internal7Version6minor_E",
    "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE",
    "v8dbg_type_InterpreterData__INTERPRETER_DATA_TYPE",
    "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
    "v8dbg_type_Code__CODE_TYPE",
};

struct reading {
    struct v8_heap *heap;
    struct remote *remote;
    const struct perf_map *map;
    struct jit_draft *draft;
    struct span own_name;
    uint64_t header_size, own_function, literals, inlinings;
    struct map scopes; /* by position: its number + 1 */
};

bool node_has_file(struct span path)
{
    struct span name = span_basename(path);
    span_take(&name, SPAN("lib"));
    return span_starts_with(name, SPAN("node"));
}

static void find_layout(struct v8_heap *heap, struct followed *process)
{
    static const struct export_list exports = {node_has_file, export_names, V8_EXPORTS};
    CLEANUP(buffer_deinit) struct buffer path = {0};
    uint64_t addresses[V8_EXPORTS] = {0};
    const char *reason = exports_find(process->pid, &exports, addresses, &path);
    for (size_t i = 0; i < V8_EXPORTS; i++)
        if (addresses[i])
            heap->values[i] = (uint32_t)remote_number(&process->remote, addresses[i], sizeof(uint32_t));
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].major == heap->values[V8_MAJOR] && layouts[i].minor == heap->values[V8_MINOR])
            heap->layout = &layouts[i];
    heap->has_sought_layout = true;
    if (!heap->layout && !process->remote.failed && path.size)
        followed_note(process, NO_INLINING, reason ?: "its version is not 18, 20, 22 or 24");
}

/* The lowest bit marks a pointer, and the next one a weak one. */
static uint64_t object_at(struct remote *remote, uint64_t address)
{
    uint64_t word = remote_word(remote, address);
    return word & 1 ? word & ~UINT64_C(3) : 0;
}

static uint32_t small_integer_at(struct remote *remote, uint64_t address)
{
    return (uint32_t)(remote_word(remote, address) >> 32);
}

static uint32_t length_of(struct remote *remote, uint64_t array)
{
    return small_integer_at(remote, array + WORD);
}

static uint64_t item_of(struct remote *remote, uint64_t array, uint32_t index)
{
    return index < length_of(remote, array) ? object_at(remote, array + ARRAY_ITEMS_AT + (uint64_t)index * WORD) : 0;
}

/* An address that cannot be read is no failure here. */
static bool has_type(const struct reading *reading, uint64_t object, enum v8_export type)
{
    struct remote *remote = reading->remote;
    bool had_failed = remote->failed;
    uint64_t map = object ? object_at(remote, object) : 0;
    bool has = map && remote_number(remote, map + MAP_TYPE_AT, 2) == reading->heap->values[type] && !remote->failed;
    remote->failed = had_failed;
    return has;
}

static uint64_t code_object_of(struct reading *reading, uint64_t start)
{
    bool has_streams = reading->heap->values[V8_STREAM_TYPE];
    for (reading->header_size = WORD; reading->header_size <= LARGEST_HEADER; reading->header_size += WORD) {
        uint64_t header = start - reading->header_size;
        if (has_type(reading, header, has_streams ? V8_STREAM_TYPE : V8_CODE_TYPE))
            return has_streams ? object_at(reading->remote, header + WORD) : header;
    }
    return 0;
}

static struct span name_of(const struct reading *reading, uint64_t function)
{
    struct remote *remote = reading->remote;
    if (function == reading->own_function)
        return reading->own_name;
    uint64_t code = object_at(remote, function + FUNCTION_DATA_AT);
    const struct indexed_code *bytecodes = perf_map_find_bytecodes(reading->map, remote, code + 1);
    if (bytecodes)
        return span_of(bytecodes->name);
    if (has_type(reading, code, V8_INTERPRETER_DATA_TYPE))
        code = object_at(remote, code + TRAMPOLINE_AT);
    for (size_t i = 0; i < CODE_WORDS && has_type(reading, code, V8_CODE_TYPE); i++) {
        uint64_t start =
            reading->heap->values[V8_STREAM_TYPE] ? remote_word(remote, code + i * WORD) : code + reading->header_size;
        const struct indexed_code *named = code_index_find(&reading->map->codes, start);
        if (named && named->start == start)
            return span_of(named->name);
    }
    return SPAN(UNNAMED);
}

void v8_heap_deinit(struct v8_heap *heap)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&heap->line_ends, &position, &entry);) {
        buffer_deinit((struct buffer *)entry.value);
        free((void *)entry.value);
    }
    map_deinit(&heap->line_ends);
}

static const struct buffer *copy_of_line_ends(struct v8_heap *heap, const struct remote *remote, uint64_t ends,
                                              uint32_t count)
{
    if (heap->line_ends.count > MOST_SCRIPTS)
        v8_heap_deinit(heap);
    uint64_t *slot = map_slot(&heap->line_ends, ends ^ (uint64_t)count << 42);
    if (!*slot) {
        *slot = (uintptr_t)memory_alloc(1, sizeof(struct buffer));
        remote_copy(remote, ends + ARRAY_ITEMS_AT, (size_t)count * WORD, (struct buffer *)*slot);
    }
    return (const struct buffer *)*slot;
}

/* 0 if the script has no table of its lines. */
static uint32_t line_of(const struct reading *reading, uint64_t function, uint32_t offset)
{
    struct remote *remote = reading->remote;
    uint64_t script = object_at(remote, function + reading->heap->layout->script_at);
    uint64_t ends = script && !remote->failed ? object_at(remote, script + LINE_ENDS_AT) : 0;
    bool had_failed = remote->failed;
    uint32_t count = ends ? length_of(remote, ends) : 0;
    count = remote->failed || count > MOST_LINES ? 0 : count;
    remote->failed = had_failed;
    const struct buffer *table = copy_of_line_ends(reading->heap, remote, ends, count);
    const uint64_t *items = (const uint64_t *)table->data;
    size_t before = BISECT(table->size / WORD, i, items[i] >> 32 < offset);
    return before < table->size / WORD ? (uint32_t)before + 1 : 0;
}

/* A position has one more than the offset in the script in its bits 1 to 30, and one more than the inlining above. */
static uint32_t scope_of(struct reading *reading, uint64_t position, size_t depth) /* NOLINT(misc-no-recursion) */
{
    struct remote *remote = reading->remote;
    uint64_t known = map_get(&reading->scopes, position), function = reading->own_function;
    uint32_t offset = position >> 1 & ((1U << 30) - 1), inlining = position >> 31 & 0xffff, caller = JIT_NO_CALLER;
    if (known)
        return (uint32_t)known - 1;
    remote->failed |= depth > DEEPEST_INLINING || inlining * INLINING_SIZE > length_of(remote, reading->inlinings);
    if (inlining && !remote->failed) {
        uint64_t entry = reading->inlinings + ARRAY_ITEMS_AT + (uint64_t)(inlining - 1) * INLINING_SIZE;
        uint32_t literal = (uint32_t)remote_number(remote, entry + WORD, sizeof literal);
        function = literal == UINT32_MAX ? function : item_of(remote, reading->literals, literal);
        caller = scope_of(reading, remote_word(remote, entry), depth + 1);
    }
    remote->failed |= !has_type(reading, function, V8_FUNCTION_TYPE);
    uint32_t line = offset && !(position & 1) ? line_of(reading, function, offset - 1) : 0;
    uint32_t scope = jit_draft_add_scope(reading->draft, caller, name_of(reading, function), SPAN(""), line);
    *map_slot(&reading->scopes, position) = scope + 1;
    return scope;
}

static int64_t take_signed(struct cursor *cursor)
{
    uint64_t value = cursor_varint(cursor);
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

/* Each entry is the steps of the offset and the position. The first one's sign says whether a statement starts. */
static void add_places(struct reading *reading, struct span table)
{
    uint64_t offset = 0, position = 0;
    for (struct cursor cursor = cursor_over(table); cursor_left(&cursor) && !reading->remote->failed;) {
        int64_t step = take_signed(&cursor);
        offset += (uint64_t)(step < 0 ? ~step : step);
        position += (uint64_t)take_signed(&cursor);
        reading->remote->failed |= cursor.failed || offset > reading->draft->head.size;
        jit_draft_add_place(reading->draft, (uint32_t)offset, scope_of(reading, position, 0));
    }
}

void inlining_add(struct v8_heap *heap, struct followed *process, const struct perf_map *map,
                  const struct indexed_code *code, struct jit_draft *draft)
{
    struct remote *remote = &process->remote;
    remote_init(remote, process->pid);
    if (!heap->has_sought_layout)
        find_layout(heap, process);
    const struct v8_layout *layout = heap->layout;
    struct reading reading = {heap, remote, map, draft, .own_name = span_of(code->name)};
    uint64_t object = layout ? code_object_of(&reading, code->start) : 0;
    if (!layout || !has_type(&reading, object, V8_CODE_TYPE))
        return;
    uint64_t data = object_at(remote, object + layout->deoptimization_at);
    uint64_t positions = object_at(remote, object + layout->deoptimization_at + WORD);
    reading.literals = item_of(remote, data, layout->literals);
    reading.inlinings = item_of(remote, data, layout->inlinings);
    reading.own_function = item_of(remote, data, layout->function);
    if (!has_type(&reading, reading.own_function, V8_FUNCTION_TYPE)) /* newer versions wrap it */
        reading.own_function = object_at(remote, reading.own_function + WORD);
    CLEANUP(buffer_deinit) struct buffer table = {0};
    uint32_t size = length_of(remote, positions);
    if (size <= LARGEST_TABLE && remote_copy(remote, positions + ARRAY_ITEMS_AT, size, &table))
        add_places(&reading, buffer_span(&table));
    if (remote->failed)
        draft->places.size = 0;
    map_deinit(&reading.scopes);
}

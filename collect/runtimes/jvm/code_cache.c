#include "collect/runtimes/jvm/code_cache.h"

#include <stdlib.h>

#include "collect/runtimes/jvm/method.h"
#include "formats/core/cursor.h"

enum {
    MOST_HEAPS = 8,
    FREE_SEGMENT = 0xff,
    MOST_HOPS = 1 << 16,
    DEEPEST_INLINING = 256,
    LARGEST_FRAME_WORDS = 1 << 20,
};

struct compiled {
    const struct jvm_layout *layout;
    struct remote *remote;
    struct jit_draft *draft;
    uint64_t metadata, scopes;
    struct map methods; /* by address: struct method * */
    struct map known;   /* by the offset of a scope: its number + 1 */
};

static uint32_t field_32(const struct jvm_layout *layout, struct remote *remote, uint64_t object, enum jvm_field field)
{
    return (uint32_t)remote_number(remote, object + layout->at[field], sizeof(uint32_t));
}

/* A heap has a byte for each segment, which says how far back to look for the start of its block. */
static uint64_t block_in_heap(const struct jvm_layout *layout, struct remote *remote, uint64_t heap, uint64_t address)
{
    const uint64_t *at = layout->at;
    uint64_t start = remote_word(remote, heap + at[HEAP_MEMORY] + at[SPACE_START]);
    if (address < start || address >= remote_word(remote, heap + at[HEAP_MEMORY] + at[SPACE_END]))
        return 0;
    uint64_t segments = remote_word(remote, heap + at[HEAP_SEGMENTS] + at[SPACE_START]);
    unsigned bits = field_32(layout, remote, heap, HEAP_SEGMENT_BITS) % 32;
    uint64_t segment = (address - start) >> bits;
    for (size_t hops = 0; hops < MOST_HOPS; hops++) {
        uint64_t back = remote_number(remote, segments + segment, 1);
        if (back == 0 || back == FREE_SEGMENT || back > segment)
            return back ? 0 : start + (segment << bits);
        segment -= back;
    }
    return 0;
}

uint64_t code_cache_find(const struct jvm_layout *layout, struct remote *remote, uint64_t address)
{
    uint64_t list = remote_word(remote, layout->at[CACHE_HEAPS]), block = 0;
    uint64_t heaps = remote_word(remote, list + layout->at[LIST_ITEMS]);
    for (size_t i = 0; !block && i < MOST_HEAPS && i < field_32(layout, remote, list, LIST_LENGTH); i++)
        block = block_in_heap(layout, remote, remote_word(remote, heaps + i * sizeof heaps), address);
    return block && remote_number(remote, block + layout->at[BLOCK_IS_USED], 1) ? block + layout->at[BLOCK_SIZE] : 0;
}

uint64_t code_cache_stamp(const struct jvm_layout *layout, const struct remote *remote, uint64_t blob)
{
    const uint64_t *at = layout->at;
    struct iovec ranges[] = {{(void *)(blob + at[COMPILED_ID]), sizeof(uint32_t)},
                             {(void *)(blob + at[BLOB_END]), sizeof(uint16_t)},
                             {(void *)(blob - at[BLOCK_SIZE] + at[BLOCK_IS_USED]), 1}};
    uint64_t stamp = 0;
    return remote_gather(remote, ranges, COUNT_OF(ranges), &stamp, sizeof stamp) ? stamp | UINT64_C(1) << 63 : 0;
}

static uint32_t add_scope(struct compiled *compiled, uint32_t caller, uint64_t address, uint32_t bytecode)
{
    uint64_t *slot = map_slot(&compiled->methods, address);
    if (!*slot) {
        *slot = (uintptr_t)memory_alloc(1, sizeof(struct method));
        method_read((struct method *)*slot, compiled->layout, compiled->remote, address);
    }
    const struct method *method = (const struct method *)*slot;
    return jit_draft_add_scope(compiled->draft, caller, buffer_span(&method->name), buffer_span(&method->file),
                               method_line_at(method, bytecode));
}

/* A scope starts with its caller's offset, and then its method's index and its bytecode, each counted from 1. */
static uint32_t scope_at(struct compiled *compiled, uint32_t offset, size_t depth) /* NOLINT(misc-no-recursion) */
{
    struct remote *remote = compiled->remote;
    remote->failed |= depth > DEEPEST_INLINING;
    if (offset == 0 || remote->failed)
        return JIT_NO_CALLER;
    uint64_t known = map_get(&compiled->known, offset), address = compiled->scopes + offset;
    if (known)
        return (uint32_t)known - 1;
    uint32_t caller = structures_take_number(compiled->layout, remote, &address);
    uint64_t index = structures_take_number(compiled->layout, remote, &address);
    uint32_t bytecode = structures_take_number(compiled->layout, remote, &address);
    uint64_t method = remote_word(remote, compiled->metadata + (index - 1) * sizeof method);
    uint32_t scope = add_scope(compiled, scope_at(compiled, caller, depth + 1), method, bytecode ? bytecode - 1 : 0);
    *map_slot(&compiled->known, offset) = scope + 1;
    return scope;
}

/* HotSpot gives the offset at which a scope's instructions end. */
static void add_places(struct compiled *compiled, struct span table)
{
    const uint64_t *at = compiled->layout->at;
    uint32_t start = 0;
    for (; at[PLACE_SIZE] && table.size >= at[PLACE_SIZE]; table = span_after(table, at[PLACE_SIZE])) {
        struct cursor cursor = cursor_over(table);
        cursor_seek(&cursor, at[PLACE_OFFSET]);
        uint32_t end = cursor_u32(&cursor);
        cursor_seek(&cursor, at[PLACE_SCOPE]);
        uint32_t scope = scope_at(compiled, cursor_u32(&cursor), 0);
        if (scope == JIT_NO_CALLER)
            continue;
        jit_draft_add_place(compiled->draft, start, scope);
        start = end;
    }
    jit_draft_add_place(compiled->draft, start, 0);
}

static void describe_method(const struct jvm_layout *layout, struct remote *remote, uint64_t blob,
                            struct jit_draft *draft)
{
    const uint64_t *at = layout->at;
    struct jit_head *head = &draft->head;
    bool replaces_frame = field_32(layout, remote, blob, COMPILED_OSR_BYTECODE) != UINT32_MAX;
    head->entry =
        (uint32_t)(remote_word(remote, blob + at[replaces_frame ? COMPILED_OSR_ENTRY : COMPILED_ENTRY]) - head->start);
    uint64_t detour = remote_word(remote, blob + at[COMPILED_DETOUR]) - head->start;
    head->detour = detour < head->size ? (uint32_t)detour : 0;
    head->detour_slot = field_32(layout, remote, blob, COMPILED_DETOUR_SLOT);
    struct compiled compiled = {layout, remote, draft, blob + field_32(layout, remote, blob, COMPILED_METADATA),
                                .scopes = remote_word(remote, blob + at[COMPILED_SCOPES])};
    uint32_t places = field_32(layout, remote, blob, COMPILED_PLACES);
    uint32_t size = field_32(layout, remote, blob, COMPILED_PLACES_END) - places;
    CLEANUP(buffer_deinit) struct buffer table = {0};
    remote->failed |= size > JIT_LARGEST_PART || !remote_copy(remote, blob + places, size, &table);
    add_scope(&compiled, JIT_NO_CALLER, remote_word(remote, blob + at[COMPILED_METHOD]), 0);
    add_places(&compiled, buffer_span(&table));
    struct map_entry entry;
    for (size_t position = 0; map_next(&compiled.methods, &position, &entry);) {
        method_deinit((struct method *)entry.value);
        free((void *)entry.value);
    }
    map_deinit(&compiled.methods);
    map_deinit(&compiled.known);
}

bool code_cache_describe(const struct jvm_layout *layout, struct remote *remote, uint64_t blob, struct jit_draft *draft)
{
    struct jit_head *head = &draft->head;
    head->start = remote_word(remote, blob + layout->at[BLOB_START]);
    uint64_t size = remote_word(remote, blob + layout->at[BLOB_END]) - head->start;
    uint32_t frame_words = field_32(layout, remote, blob, BLOB_FRAME_WORDS);
    char name[sizeof "native nmethod"] = "";
    remote_read(remote, remote_word(remote, blob + layout->at[BLOB_NAME]), name, sizeof name - 1);
    /* The compilers' threads point into the buffers in which they work. */
    bool is_buffer = span_starts_with(span_of(name), SPAN("Compile::")) || strcmp(name, "C1 temporary C") == 0;
    if (is_buffer || size > JIT_LARGEST_PART || head->start - blob > JIT_LARGEST_PART)
        return false;
    head->size = (uint32_t)size;
    head->frame_size = frame_words < LARGEST_FRAME_WORDS ? frame_words * (uint32_t)sizeof(uint64_t) : 0;
    head->shape = strcmp(name, "Interpreter") == 0 ? JIT_JVM_INTERPRETER
                  : head->frame_size               ? JIT_JVM_COMPILED
                                                   : JIT_JVM_STUB;
    if (strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0)
        describe_method(layout, remote, blob, draft);
    return !remote->failed &&
           (head->shape == JIT_JVM_INTERPRETER || remote_copy(remote, head->start, size, &draft->bytes));
}

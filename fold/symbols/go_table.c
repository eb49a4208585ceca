/* The layout is that of pcHeader, functab and _func in Go's runtime/symtab.go and runtime2.go. */
#include "fold/symbols/go_table.h"

#include "formats/core/bisect.h"
#include "formats/core/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    ENTRY_SIZE = 8,
    LARGEST_FRAME = 1 << 30
};

struct go_function {
    uint64_t start, end;
    uint32_t name, frame_sizes; /* offsets in `names` and `pc_values` */
};

struct go_table go_table_of(const struct elf_file *file)
{
    struct span bytes = elf_file_section_bytes(file, ".gopclntab", NULL);
    if (bytes.size == 0)
        bytes = elf_file_section_bytes(file, ".data.rel.ro.gopclntab", NULL);
    struct cursor cursor = cursor_over(bytes);
    uint32_t magic = cursor_u32(&cursor), sizes = cursor_u32(&cursor), word = sizes >> 24;
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || (word != 4 && word != 8))
        return (struct go_table){0};
    enum {
        FUNCTIONS,
        FILES,
        TEXT,
        NAMES,
        UNITS,
        FILE_NAMES,
        PC_VALUES,
        ENTRIES,
        FIELDS
    };
    uint64_t header[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        header[i] = cursor_unsigned(&cursor, word);
    if (header[TEXT] == 0)
        elf_file_section_bytes(file, ".text", &header[TEXT]);
    struct span entries = span_after(bytes, header[ENTRIES]);
    return (struct go_table){
        .entries = entries,
        .names = span_after(bytes, header[NAMES]),
        .pc_values = span_after(bytes, header[PC_VALUES]),
        .count = header[FUNCTIONS] <= entries.size / ENTRY_SIZE ? header[FUNCTIONS] : 0,
        .text = header[TEXT],
        .instruction_size = sizes >> 16 & 0xff,
    };
}

static struct go_function function_at(const struct go_table *go, uint64_t index)
{
    struct cursor entry = cursor_over(span_after(go->entries, index * ENTRY_SIZE));
    struct go_function function = {.start = go->text + cursor_u32(&entry)};
    struct cursor fields = cursor_over(span_after(go->entries, cursor_u32(&entry)));
    function.end = go->text + cursor_u32(&entry);
    cursor_u32(&fields);
    function.name = cursor_u32(&fields);
    cursor_u64(&fields); /* the size of the arguments, and where deferred calls run */
    function.frame_sizes = cursor_u32(&fields);
    return entry.failed || fields.failed ? (struct go_function){0} : function;
}

void go_table_add_symbols(const struct go_table *go, struct symbol_table *table)
{
    for (uint64_t i = 0; i < go->count; i++) {
        struct go_function function = function_at(go, i);
        struct span name = span_after(go->names, function.name);
        if (function.end > function.start && name.size && memchr(name.data, '\0', name.size))
            ARRAY_PUSH(
                &table->symbols,
                (struct symbol){.start = function.start, .size = function.end - function.start, .name = name.data});
    }
}

bool go_table_frame_size(const struct go_table *go, uint64_t address, uint32_t *size)
{
    size_t low = BISECT(go->count, i, function_at(go, i).start <= address);
    struct go_function function = low ? function_at(go, low - 1) : (struct go_function){0};
    if (address >= function.end || function.frame_sizes == 0)
        return false;
    /* Pairs of a signed change of the value, which starts at -1, and the length of code that it holds for. */
    struct cursor cursor = cursor_over(span_after(go->pc_values, function.frame_sizes));
    *size = UINT32_MAX;
    for (uint64_t end = function.start; end <= address; end += cursor_varint(&cursor) * go->instruction_size) {
        uint32_t change = (uint32_t)cursor_varint(&cursor);
        if (cursor.failed || (change == 0 && end > function.start))
            return false;
        *size += change & 1 ? ~(change >> 1) : change >> 1;
    }
    return *size < LARGEST_FRAME;
}

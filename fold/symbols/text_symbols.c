#include "fold/symbols/text_symbols.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "fold/symbols/elf_file.h"
#include "formats/core/buffer.h"
#include "formats/core/input.h"

enum {
    LARGEST_KERNEL_FUNCTION = 1 << 20,
    READ_STEP = 256 << 10
};

uint64_t kallsyms_read(struct symbol_table *table, const char *path, const char *reference)
{
    struct error ignored;
    struct input *input = input_open(path, NULL, &ignored);
    uint64_t found = 0, address;
    size_t hidden = 0;
    for (struct span line, type, name; input && input_line(input, &line);) {
        if (!span_take_hex(&line, &address) || !span_take(&line, SPAN(" ")) || !span_take_field(&line, ' ', &type) ||
            !span_take_field(&line, '\t', &name))
            continue;
        /* Per-CPU variables have small addresses, but text is at 0 only where all addresses are hidden. */
        bool is_text = type.size == 1 && type.data[0] && strchr("tTwW", type.data[0]);
        if (is_text && address == 0 && ++hidden > 16)
            break;
        if (span_equal(name, span_of(reference)))
            found = address;
        if (is_text && address)
            ARRAY_PUSH(&table->symbols, (struct symbol){address, LARGEST_KERNEL_FUNCTION,
                                                        arena_copy(&table->names, name), type.data[0] != 'T', true});
    }
    input_close(input);
    return found;
}

static void read_all(int fd, struct buffer *out)
{
    for (ssize_t size; (size = pread(fd, buffer_reserve(out, READ_STEP), READ_STEP, (off_t)out->size)) > 0;)
        out->size += (size_t)size;
}

static bool take_map_number(struct span *line, uint64_t *value)
{
    span_take(line, SPAN("0x"));
    return span_take_hex(line, value) && span_take(line, SPAN(" "));
}

/* The table is sorted, and a lower rank is a later line. */
static void drop_replaced(struct symbol_table *table)
{
    struct symbol *symbols = table->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        bool overlaps = kept && symbols[i].start - symbols[kept - 1].start < symbols[kept - 1].size;
        if (!overlaps)
            symbols[kept++] = symbols[i];
        else if (symbols[i].rank < symbols[kept - 1].rank)
            symbols[kept - 1] = symbols[i];
    }
    table->symbols.count = kept;
}

void perf_map_read(struct symbol_table *table, int fd)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    read_all(fd, &text);
    /* The JIT may be in the middle of its last line. */
    while (text.size && text.data[text.size - 1] != '\n')
        text.size--;
    uint32_t rank = UINT32_MAX;
    uint64_t start, size;
    for (struct span rest = buffer_span(&text), line; span_take_field(&rest, '\n', &line);)
        if (take_map_number(&line, &start) && take_map_number(&line, &size) && size && span_trim(line).size)
            ARRAY_PUSH(&table->symbols, (struct symbol){.start = start,
                                                        .size = size,
                                                        .name = arena_copy(&table->names, span_trim(line)),
                                                        .rank = rank--});
    symbol_table_sort(table);
    drop_replaced(table);
}

#include "fold/symbols/symbol_table.h"

#include <stdlib.h>

#include "formats/core/bisect.h"

/* How far back to look for a function that encloses smaller ones. */
enum {
    MAX_NESTED = 8,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

void symbol_table_deinit(struct symbol_table *table)
{
    free(table->symbols.items);
    arena_deinit(&table->names);
    *table = (struct symbol_table){0};
}

/* A stable radix sort over the bits in which the starts differ: large programs have 100,000 symbols and more. */
static void sort_by_start(struct symbol_table *table)
{
    size_t count = table->symbols.count;
    struct symbol *from = table->symbols.items;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= from[i].start ^ from[0].start;
        sorted &= from[i - 1].start <= from[i].start;
    }
    if (sorted)
        return;
    struct symbol *to = memory_resize(NULL, count, sizeof *to);
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        size_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(from[i].start >> shift) % DIGITS + 1]++;
        for (size_t i = 1; i < DIGITS; i++)
            places[i] += places[i - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
        struct symbol *filled = to;
        to = from;
        from = filled;
    }
    free(to);
    table->symbols.items = from;
    table->symbols.capacity = count;
}

/* Among aliases, the one a programmer would have written: malloc, not __libc_malloc. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    if (a->is_open != b->is_open)
        return b->is_open;
    if (a->rank != b->rank)
        return a->rank < b->rank;
    int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

void symbol_table_sort(struct symbol_table *table)
{
    sort_by_start(table);
    struct symbol *symbols = table->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        struct symbol *last = kept ? &symbols[kept - 1] : NULL;
        if (last && last->start == symbols[i].start) {
            if (is_better(&symbols[i], last))
                *last = symbols[i];
            continue;
        }
        if (last && symbols[i].start - last->start < last->size) {
            if (last->is_open)
                last->size = symbols[i].start - last->start;
            else if (symbols[i].is_open)
                continue; /* a label inside a function */
        }
        symbols[kept++] = symbols[i];
    }
    table->symbols.count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbols = table->symbols.items;
    size_t low = BISECT(table->symbols.count, i, symbols[i].start <= address);
    for (size_t back = 1; back <= low && back <= MAX_NESTED; back++)
        if (address - symbols[low - back].start < symbols[low - back].size)
            return &symbols[low - back];
    return NULL;
}

#include "fold/symbols/name_index.h"

#include <stdlib.h>

#include "formats/core/names/name.h"
#include "formats/core/text/words.h"

enum {
    SMALLEST_PAGE = 4096,
    MOST_WORDS_OF_RETURN_TYPE = 64
};

void name_index_deinit(struct name_index *index)
{
    interner_deinit(&index->keys);
    free(index->starts.items);
}

static struct span key_of(struct buffer *key, struct span name, uint64_t start)
{
    key->size = 0;
    name_clean(key, text_before(name, SPAN("@")), 0);
    buffer_format(key, " %u", (unsigned)(start % SMALLEST_PAGE));
    return buffer_span(key);
}

uint64_t name_index_find(struct name_index *index, struct binary *binary, struct span name, uint64_t loaded)
{
    CLEANUP(buffer_deinit) struct buffer key = {0};
    if (index->starts.count == 0) {
        ARRAY_PUSH(&index->starts, 0);
        const struct symbol_table *table = binary_symbols(binary);
        for (size_t i = 0; i < table->symbols.count; i++) {
            const struct symbol *symbol = &table->symbols.items[i];
            uint32_t id = interner_add(&index->keys, key_of(&key, span_of(symbol->name), symbol->start));
            if (id == index->starts.count)
                ARRAY_PUSH(&index->starts, symbol->start);
            else
                index->starts.items[id] = 0;
        }
    }
    uint32_t id = 0;
    struct span rest = key_of(&key, name, loaded), word;
    for (int i = 0; i < MOST_WORDS_OF_RETURN_TYPE && !id; i++, span_take_field(&rest, ' ', &word))
        id = interner_find(&index->keys, rest);
    return index->starts.items[id];
}

#include "formats/text/text_cache.h"

#include <stdlib.h>

void text_cache_deinit(struct text_cache *cache)
{
    id_table_deinit(&cache->table);
    free(cache->records.items);
    *cache = (struct text_cache){0};
}

size_t text_cache_bytes(const struct text_cache *cache)
{
    return (cache->records.count + cache->table.mask) * sizeof(uint64_t);
}

void *text_cache_insert(struct text_cache *cache, struct span text, uint32_t hash, size_t value_words)
{
    size_t start = cache->records.count ? cache->records.count : 1; /* 0 is no id */
    size_t words = 1 + value_words + (text.size / TEXT_CACHE_BLOCK + 1) * (TEXT_CACHE_BLOCK / sizeof(uint64_t));
    if (start > UINT32_MAX)
        memory_exhausted();
    ARRAY_RESERVE(&cache->records, start + words);
    cache->records.count = start + words;
    uint64_t *record = memset(cache->records.items + start, 0, words * sizeof *record);
    record[0] = text.size;
    memcpy(record + 1 + value_words, text.data, text.size);
    id_table_add(&cache->table, hash, (uint32_t)start);
    return record + 1;
}

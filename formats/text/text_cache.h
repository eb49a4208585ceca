/* Remembers what a reader made of a piece of text, so that each distinct line or frame is parsed once. Starts zeroed.
 * One thread at a time.
 *
 * Texts are hashed and compared in whole blocks, with no branch on their last bytes: that is where a general string
 * table spends its time on short keys of mixed length. So TEXT_CACHE_OVERREAD bytes after a text must be readable. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/id_table.h"

enum {
    TEXT_CACHE_BLOCK = 32,
    TEXT_CACHE_OVERREAD = TEXT_CACHE_BLOCK,
};

struct text_cache {
    struct id_table table;   /* an id is an index in `records` */
    ARRAY(uint64_t) records; /* for each text: its size, its value, and its blocks, padded with zeros */
};

typedef uint64_t text_block __attribute__((vector_size(16)));

void text_cache_deinit(struct text_cache *cache);
size_t text_cache_bytes(const struct text_cache *cache);
void *text_cache_insert(struct text_cache *cache, struct span text, uint32_t hash, size_t value_words)
    __attribute__((returns_nonnull));

static inline text_block text_block_at(const void *bytes)
{
    text_block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

static inline uint64_t text_block_mix(uint64_t hash, text_block low, text_block high)
{
    __uint128_t a = (__uint128_t)(low[0] ^ 0x9e3779b97f4a7c15U) * (low[1] ^ 0xc2b2ae3d27d4eb4fU ^ hash);
    __uint128_t b = (__uint128_t)(high[0] ^ 0xa0761d6478bd642fU) * (high[1] ^ 0xe7037ed1a0b428dbU);
    return (uint64_t)a ^ (uint64_t)(a >> 64) ^ (uint64_t)b ^ (uint64_t)(b >> 64);
}

/* The value kept for `text`, valid until the next call. It is zeroed and `*is_new` is set the first time. All values of
 * one cache have the same size. */
static inline __attribute__((always_inline)) void *text_cache_get(struct text_cache *cache, struct span text,
                                                                  size_t value_size, bool *is_new)
{
    static const uint64_t ones_then_zeros[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    size_t value_words = (value_size + 7) / 8, whole = text.size & -(size_t)TEXT_CACHE_BLOCK;
    const char *mask = (const char *)ones_then_zeros + TEXT_CACHE_BLOCK - (text.size - whole);
    text_block low = text_block_at(text.data + whole) & text_block_at(mask);
    text_block high = text_block_at(text.data + whole + 16) & text_block_at(mask + 16);
    uint64_t mixed = text_block_mix(text.size, low, high);
    for (size_t at = 0; at < whole; at += TEXT_CACHE_BLOCK)
        mixed = text_block_mix(mixed, text_block_at(text.data + at), text_block_at(text.data + at + 16));
    uint32_t hash = (uint32_t)(mixed ^ mixed >> 32), id;

    for (struct id_search search = id_table_search(&cache->table, hash); (id = id_search_next(&search));) {
        uint64_t *record = cache->records.items + id;
        if (record[0] != text.size)
            continue;
        const char *kept = (const char *)(record + 1 + value_words);
        text_block differs = (low ^ text_block_at(kept + whole)) | (high ^ text_block_at(kept + whole + 16));
        for (size_t at = 0; at < whole; at += TEXT_CACHE_BLOCK)
            differs |= (text_block_at(text.data + at) ^ text_block_at(kept + at)) |
                       (text_block_at(text.data + at + 16) ^ text_block_at(kept + at + 16));
        if ((differs[0] | differs[1]) == 0) {
            *is_new = false;
            return record + 1;
        }
    }
    *is_new = true;
    return text_cache_insert(cache, text, hash, value_words);
}

#include "formats/core/text/text_cache.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    BLOCK = TEXT_CACHE_OVERREAD,
    HINTS_PER_TEXT = 8,
    FEWEST_HINTS = 1 << 8,
    MOST_HINTS = 1 << 20,
    FETCHED_AHEAD = 12,
};

/* The compiler makes of these whatever vectors the function's target has. */
typedef uint64_t block __attribute__((vector_size(BLOCK), aligned(1), may_alias));

#define BLOCK_AT(bytes) (*(const block *)(bytes))

static const uint64_t ones_then_zeros[2 * BLOCK / 8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};

static ALWAYS_INLINE size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Keeps the bytes of a block that a text of this size fills. */
static ALWAYS_INLINE const char *mask_for(size_t size)
{
    return (const char *)ones_then_zeros + BLOCK - least(size, BLOCK);
}

static ALWAYS_INLINE uint32_t quick_hash(const char *text, size_t size)
{
    block first = BLOCK_AT(text), last = BLOCK_AT(text + size - least(size, BLOCK)), mask = BLOCK_AT(mask_for(size));
    block ends = (first & mask) + ((last & mask) << 3);
    uint64_t low = ends[0] + (ends[2] << 17 | ends[2] >> 47), high = ends[1] + (ends[3] << 17 | ends[3] >> 47);
    uint64_t mixed = (low ^ low >> 29 ^ size) * 0x9e3779b97f4a7c15U + (high ^ high >> 29) * 0xc2b2ae3d27d4eb4fU;
    return (uint32_t)(mixed >> 44);
}

/* Has no branch on the size up to four blocks: such a branch would go wrong on most texts. */
static ALWAYS_INLINE bool is_same(const char *a, const char *b, size_t size)
{
    size_t last = size - least(size, BLOCK), second = least(BLOCK, last), third = least(2 * (size_t)BLOCK, last);
    block differs = (BLOCK_AT(a) ^ BLOCK_AT(b)) | (BLOCK_AT(a + second) ^ BLOCK_AT(b + second)) |
                    (BLOCK_AT(a + third) ^ BLOCK_AT(b + third)) | (BLOCK_AT(a + last) ^ BLOCK_AT(b + last));
    for (size_t at = 3 * (size_t)BLOCK; at < last; at += BLOCK)
        differs |= BLOCK_AT(a + at) ^ BLOCK_AT(b + at);
    differs &= BLOCK_AT(mask_for(size));
    return (differs[0] | differs[1] | differs[2] | differs[3]) == 0;
}

static ALWAYS_INLINE void guess(const struct text_cache *cache, const char *text, const struct text_place *places,
                                size_t count, uint32_t *ids)
{
    const uint32_t *hints = cache->hints, *records = cache->records.items, mask = cache->hint_mask;
    for (size_t i = 0; i < count; i++) {
        ids[i] = quick_hash(text + places[i].start, places[i].size) & mask;
        __builtin_prefetch(&hints[ids[i]]);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = hints[ids[i]];
    for (size_t i = 0; i < count; i++) {
        const uint32_t *record = records + ids[i], *later = records + ids[least(i + FETCHED_AHEAD, count - 1)];
        __builtin_prefetch(later);
        __builtin_prefetch(later + BLOCK / 2);
        if (*record != places[i].size || !is_same(text + places[i].start, (const char *)(record + 1), *record))
            ids[i] = 0;
    }
}

#ifdef __x86_64__
__attribute__((target("avx2,bmi")))
#endif
static void
guess_widely(const struct text_cache *cache, const char *text, const struct text_place *places, size_t count,
             uint32_t *ids)
{
    guess(cache, text, places, count, ids);
}

void text_cache_guess(const struct text_cache *cache, enum scan_method method, const char *text,
                      const struct text_place *places, size_t count, uint32_t *ids)
{
    if (!cache->hints)
        memset(ids, 0, count * sizeof *ids);
    else if (method == SCAN_AVX2)
        guess_widely(cache, text, places, count, ids);
    else
        guess(cache, text, places, count, ids);
}

static struct span text_of(const struct text_cache *cache, uint32_t id)
{
    return (struct span){(const char *)(cache->records.items + id + 1), cache->records.items[id]};
}

static uint32_t insert(struct text_cache *cache, struct span text, size_t value_size)
{
    /* The first words stay zero, so that id 0 is an empty text. */
    size_t start = cache->records.count ? cache->records.count : 2, id = start + (value_size + 3) / 4;
    size_t end = id + 1 + (text.size + 3) / 4, padded = end + BLOCK / 2;
    if (padded > UINT32_MAX)
        memory_exhausted();
    uint32_t *records = ARRAY_RESERVE(&cache->records, padded);
    memset(records + cache->records.count, 0, (padded - cache->records.count) * sizeof *records);
    cache->records.count = end;
    records[id] = (uint32_t)text.size;
    memcpy(records + id + 1, text.data, text.size);

    if (!cache->hints ||
        (cache->table.count * HINTS_PER_TEXT > cache->hint_mask && cache->hint_mask + 1 < MOST_HINTS)) {
        cache->hint_mask = cache->hints ? 4 * cache->hint_mask + 3 : FEWEST_HINTS - 1;
        free(cache->hints);
        cache->hints = memory_alloc((size_t)cache->hint_mask + 1, sizeof *cache->hints);
    }
    return (uint32_t)id;
}

uint32_t text_cache_add(struct text_cache *cache, struct span text, size_t value_size, bool *is_new)
{
    uint32_t hash = (uint32_t)XXH3_64bits(text.data, text.size), id;
    for (struct id_search search = id_table_search(&cache->table, hash); (id = id_search_next(&search));)
        if (span_equal(text_of(cache, id), text))
            break;
    *is_new = id == 0;
    if (*is_new) {
        id = insert(cache, text, value_size);
        id_table_add(&cache->table, hash, id);
    }
    cache->hints[quick_hash(text.data, text.size) & cache->hint_mask] = id;
    return id;
}

size_t text_cache_bytes(const struct text_cache *cache)
{
    return (cache->records.count + cache->hint_mask) * sizeof(uint32_t) + cache->table.mask * sizeof(uint64_t);
}

void text_cache_deinit(struct text_cache *cache)
{
    id_table_deinit(&cache->table);
    free(cache->records.items);
    free(cache->hints);
    *cache = (struct text_cache){0};
}

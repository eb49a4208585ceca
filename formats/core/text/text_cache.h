/* Remembers what a reader made of a piece of text, so that each distinct line or frame is parsed once. Starts zeroed.
 * One thread at a time.
 *
 * Unlike an interner, it looks up thousands of texts at once, so that the waits for memory overlap, and it hashes and
 * compares them in whole vectors. So TEXT_CACHE_OVERREAD bytes after a text must be readable. */
#pragma once

#include "formats/core/id_table.h"
#include "formats/core/text/scan.h"

enum {
    TEXT_CACHE_OVERREAD = 32,
};

struct text_place {
    uint32_t start, size;
};

struct text_cache {
    ARRAY(uint32_t) records; /* for each text: its value, its size, its bytes. An id is the index of the size. */
    struct id_table table;
    uint32_t *hints; /* an id for each quick hash, which looks only at a text's ends; the latest wins */
    uint32_t hint_mask;
};

void text_cache_deinit(struct text_cache *cache);
size_t text_cache_bytes(const struct text_cache *cache);

/* The text's id, which is not 0. All values of one cache have the same size; a new one is zeroed. */
uint32_t text_cache_add(struct text_cache *cache, struct span text, size_t value_size, bool *is_new);
/* Sets `ids` to the id of each part of `text`, or to 0, in which case text_cache_add must be asked. */
void text_cache_guess(const struct text_cache *cache, enum scan_method method, const char *text,
                      const struct text_place *places, size_t count, uint32_t *ids);

/* Aligned to 4 bytes, and valid until the next text_cache_add. */
static inline void *text_cache_value(const struct text_cache *cache, uint32_t id, size_t value_size)
{
    return cache->records.items + id - (value_size + 3) / 4;
}

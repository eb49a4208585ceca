#include "collect/stream/mapping_list.h"

#include <stdlib.h>

void mapping_list_deinit(struct mapping_list *list)
{
    buffer_deinit(&list->records);
}

void mapping_list_copy(struct mapping_list *empty, const struct mapping_list *from)
{
    buffer_add(&empty->records, buffer_span(&from->records));
    empty->pruned_size = from->pruned_size;
}

void mapping_list_add(struct mapping_list *list, const struct mmap2_record *record)
{
    buffer_append(&list->records, record, record->header.size);
    if (list->records.size > 2 * list->pruned_size)
        mapping_list_prune(list);
}

/* The starts and ends of all mappings, sorted, cut the address space into pieces. */
struct piece {
    uint64_t start;
    size_t next_free; /* its own index until it is covered; then a later one on the way to a piece that is not */
};

static int compare_pieces(const void *a, const void *b)
{
    return COMPARE(((const struct piece *)a)->start, ((const struct piece *)b)->start);
}

static size_t first_free(struct piece *pieces, size_t index)
{
    while (pieces[index].next_free != index)
        index = pieces[index].next_free = pieces[pieces[index].next_free].next_free;
    return index;
}

/* Covers the mapping's pieces, and returns whether any was still free. The last piece is never covered. */
static bool cover(struct piece *pieces, size_t count, const struct mmap2_record *mapping)
{
    const struct piece *first =
        bsearch(&(struct piece){.start = mapping->start}, pieces, count, sizeof *pieces, compare_pieces);
    bool shows = false;
    for (size_t i = first_free(pieces, (size_t)(first - pieces)); pieces[i].start < mapping->start + mapping->size;
         i = first_free(pieces, i)) {
        pieces[i].next_free = i + 1;
        shows = true;
    }
    return shows;
}

void mapping_list_prune(struct mapping_list *list)
{
    ARRAY(const struct mmap2_record *) mappings = {0};
    ARRAY(struct piece) pieces = {0};
    struct span rest = buffer_span(&list->records);
    for (const struct mmap2_record *mapping; (mapping = (const void *)records_next(&rest));) {
        ARRAY_PUSH(&mappings, mapping);
        ARRAY_PUSH(&pieces, (struct piece){.start = mapping->start});
        ARRAY_PUSH(&pieces, (struct piece){.start = mapping->start + mapping->size});
    }
    memory_sort(pieces.items, pieces.count, sizeof *pieces.items, compare_pieces);
    size_t distinct = 0;
    for (size_t i = 0; i < pieces.count; i++)
        if (distinct == 0 || pieces.items[i].start != pieces.items[distinct - 1].start) {
            pieces.items[distinct] = (struct piece){pieces.items[i].start, distinct};
            distinct++;
        }
    for (size_t i = mappings.count; i-- > 0;)
        if (!cover(pieces.items, distinct, mappings.items[i]))
            mappings.items[i] = NULL;
    list->records.size = 0;
    for (size_t i = 0; i < mappings.count; i++) {
        if (!mappings.items[i])
            continue;
        size_t size = mappings.items[i]->header.size;
        memmove(list->records.data + list->records.size, mappings.items[i], size);
        list->records.size += size;
    }
    list->pruned_size = list->records.size;
    free(mappings.items);
    free(pieces.items);
}

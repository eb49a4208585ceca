/* The MMAP2 records of one process, oldest first. Nothing reports an munmap, so a mapping is forgotten when later ones
 * cover it. That is looked for only when the list has doubled, which keeps the cost of each addition small. */
#pragma once

#include "collect/stream/records.h"

/* Starts zeroed. */
struct mapping_list {
    struct buffer records;
    size_t pruned_size;
};

void mapping_list_deinit(struct mapping_list *list);
void mapping_list_copy(struct mapping_list *empty, const struct mapping_list *from);
void mapping_list_add(struct mapping_list *list, const struct mmap2_record *record);
/* Forgets the covered mappings now. */
void mapping_list_prune(struct mapping_list *list);

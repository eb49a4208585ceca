/* Which binary a process has at which address. Starts zeroed. */
#pragma once

#include "fold/symbols/binary.h"
#include "fold/unwind/generated.h"

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* of `start`, in the binary */
    struct binary *binary;
};

struct address_space {
    ARRAY(struct mapping) mappings; /* sorted, and apart */
    ARRAY(struct generated_code *)
    generated;                /* the same. It lies in the mappings, and outlasts changes of protection */
    bool hides_frame_pointer; /* some of that does, so no such code is left by a guess */
    struct binary *program;   /* the first to be mapped */
    uint64_t version;         /* spaces with the same version have the same mappings; 0 has none */
};

void address_space_deinit(struct address_space *space);
void address_space_copy(struct address_space *into, const struct address_space *from);
/* The mapping replaces whatever it overlaps. `version` has not been used before. */
void address_space_map(struct address_space *space, struct mapping mapping, uint64_t version);
/* NULL where nothing is mapped. Valid until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

/* The code replaces whatever other code it overlaps, and outlives the space. The caller then gives that a new version.
 */
void address_space_add_generated(struct address_space *space, struct generated_code *code);
void address_space_forget_generated(struct address_space *space);
/* NULL where there is none. */
struct generated_code *address_space_find_generated(const struct address_space *space, uint64_t address);

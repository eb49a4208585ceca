/* Where HotSpot keeps what we read. It lists its own fields and types for debuggers. */
#pragma once

#include "collect/runtimes/remote/memory.h"

/* An offset in a structure, the address of a static field, or the size of a type. */
enum jvm_field {
    VM_VERSION,
    FLAG_TABLE,
    FLAG_COUNT,
    FLAG_NAME,
    FLAG_VALUE,
    FLAG_ORIGIN,
    FLAG_SIZE,
    CACHE_HEAPS,
    CACHE_START,
    CACHE_END,
    LIST_LENGTH,
    LIST_ITEMS,
    HEAP_MEMORY,
    HEAP_SEGMENTS,
    HEAP_SEGMENT_BITS,
    SPACE_START,
    SPACE_END,
    BLOCK_IS_USED,
    BLOCK_SIZE,
    BLOB_NAME,
    BLOB_START,
    BLOB_END,
    BLOB_FRAME_WORDS,
    COMPILED_METHOD,
    COMPILED_ID,
    COMPILED_ENTRY,
    COMPILED_OSR_BYTECODE,
    COMPILED_OSR_ENTRY,
    COMPILED_DETOUR,
    COMPILED_DETOUR_SLOT,
    COMPILED_METADATA,
    COMPILED_SCOPES,
    COMPILED_PLACES,
    COMPILED_PLACES_END,
    PLACE_OFFSET,
    PLACE_SCOPE,
    PLACE_SIZE,
    METHOD_BODY,
    BODY_POOL,
    BODY_FLAGS,
    BODY_CODE_SIZE,
    BODY_NAME,
    BODY_WORDS,
    BODY_SIZE,
    POOL_CLASS,
    POOL_LENGTH,
    POOL_FILE,
    POOL_SIZE,
    CLASS_NAME,
    SYMBOL_LENGTH,
    SYMBOL_TEXT,
    JVM_FIELDS,
};

struct jvm_layout {
    uint32_t version;
    uint64_t at[JVM_FIELDS];
};

/* The addresses are those of gHotSpotVMStructs and gHotSpotVMTypes. False unless every field is found and the JVM has
 * a code cache, by when it has also read its options. The version is filled in even then, if it can be. */
bool structures_read(struct jvm_layout *layout, struct remote *remote, uint64_t fields, uint64_t types);

/* Takes a number of HotSpot's compressed streams from the process. */
uint32_t structures_take_number(const struct jvm_layout *layout, struct remote *remote, uint64_t *address);

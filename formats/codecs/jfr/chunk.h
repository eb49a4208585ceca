/* One chunk of a flight recording. Each describes itself: a header, then events, of which one lists the types and their
 * fields, and some fill the constant pools, where stacks, threads and names stand once. Values are read where they lie,
 * by the names of their fields, so no layout is assumed.
 *
 * Damage is remembered in `damaged`, and from then on values are absent. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/cursor.h"
#include "formats/core/error.h"
#include "formats/core/interner.h"
#include "formats/core/map.h"

#define JFR_MAGIC "FLR\0"

enum {
    JFR_HEADER_BYTES = 68
};

enum jfr_encoding {
    JFR_FIELDS,
    JFR_BYTE,
    JFR_INTEGER,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
};

struct jfr_type {
    struct span name;
    enum jfr_encoding encoding;
    size_t first_field, field_count;
    struct map pool; /* key -> offset */
};

struct jfr_field {
    struct span name;
    uint64_t type_id;
    bool in_pool, is_array;
};

struct jfr_chunk {
    struct span bytes;
    uint64_t start_nanoseconds, duration, start_ticks, ticks_per_second;
    struct interner texts;
    ARRAY(struct jfr_type) types;
    ARRAY(struct jfr_field) fields;
    struct map type_of_id; /* index + 1 */
    uint64_t steps_left;   /* references can make a small chunk cost any time */
    bool damaged;
};

struct jfr_value {
    const struct jfr_type *type; /* NULL where it is absent; of its items, for an array */
    size_t offset;
    bool is_array;
};

/* The size of the chunk that starts `rest`, or 0 if there is none that is finished and all there. */
size_t jfr_chunk_size(struct span rest);
/* `bytes` has that size. Call jfr_chunk_deinit even if it fails. */
bool jfr_chunk_init(struct jfr_chunk *chunk, struct span bytes, struct error *error);
void jfr_chunk_deinit(struct jfr_chunk *chunk);

/* Start `*position` at JFR_HEADER_BYTES. */
bool jfr_next_event(struct jfr_chunk *chunk, size_t *position, struct jfr_value *event);
/* Follows a reference into its pool. */
struct jfr_value jfr_get(struct jfr_chunk *chunk, struct jfr_value value, const char *field);
/* 0 for anything but an integer or a boolean. */
uint64_t jfr_integer(struct jfr_chunk *chunk, struct jfr_value value);
/* Appends a string, or that of a type that only wraps one, as a symbol does. */
void jfr_add_text(struct jfr_chunk *chunk, struct jfr_value value, struct buffer *out);
/* Turns an array into its first item, and returns how many there are. */
uint64_t jfr_enter_array(struct jfr_chunk *chunk, struct jfr_value *value);
struct jfr_value jfr_next_item(struct jfr_chunk *chunk, struct jfr_value item);

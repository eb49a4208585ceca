/* The part of Python's marshal format that a saved profile uses: dictionaries, tuples, strings and numbers. */
#pragma once

#include "formats/core/cursor.h"
#include "formats/core/error.h"

enum marshal_type {
    MARSHAL_NUMBER,
    MARSHAL_STRING,
    MARSHAL_TUPLE,
    MARSHAL_DICT, /* its items are keys and values in turn */
};

struct marshal_value {
    enum marshal_type type;
    uint32_t first, count; /* its items, in the document's list */
    double number;
    struct span text; /* in the bytes that were parsed */
};

typedef ARRAY(uint32_t) marshal_ids;

/* Starts zeroed. The outermost value is the first. */
struct marshal_document {
    ARRAY(struct marshal_value) values;
    marshal_ids items;
};

bool marshal_parse(struct span bytes, struct marshal_document *document, struct error *error);
void marshal_deinit(struct marshal_document *document);
/* Whether the bytes start as a dictionary does whose first key is a tuple of this size that starts with a string. */
bool marshal_starts_keyed_dict(struct span bytes, uint32_t key_size);

static inline const struct marshal_value *marshal_item(const struct marshal_document *document,
                                                       const struct marshal_value *container, size_t index)
{
    return &document->values.items[document->items.items[container->first + index]];
}

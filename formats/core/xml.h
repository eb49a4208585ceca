/* Streams an XML input through libxml2. A document type declaration is refused, so there are no entities to expand
 * and nothing is fetched. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/input.h"

#define LIMIT_XML_NESTING 256
#define LIMIT_XML_ATTRIBUTES 256
/* One tag, comment or run of text. */
#define LIMIT_XML_PIECE_BYTES ((size_t)512 << 10)

struct xml_attributes;

/* A handler that returns false has set the error, and ends the walk. */
struct xml_handler {
    bool (*open)(void *context, struct span name, const struct xml_attributes *attributes);
    /* `text` is what came after the last tag. */
    bool (*close)(void *context, struct span text);
    void *context;
};

/* A document that ends before its root does is no failure, but sets `*cut`. */
bool xml_walk(struct input *input, const struct xml_handler *handler, bool *cut, struct error *error);
/* `name` may have a prefix, as in "fg:x". Empty if there is none. Valid until the next call. */
struct span xml_attribute(const struct xml_attributes *attributes, const char *name);

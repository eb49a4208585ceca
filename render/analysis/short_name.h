/* Names that are too long to read, as C++ and Rust make them. */
#pragma once

#include "formats/core/buffer.h"

/* Appends the name without its template arguments. */
void short_name_add_without_templates(struct buffer *out, struct span name);
/* Appends a name for a line of text: whole if it is short, else without template arguments, else also without its
 * middle. */
void short_name_add(struct buffer *out, struct span name);

/* Bytes from a profile, made safe to show. */
#pragma once

#include "formats/core/buffer.h"

#include <stdio.h>

/* Appends `text` as valid UTF-8 that XML, cairo and a terminal accept: a control byte, a byte that is not UTF-8 and a
 * code point that XML forbids each become `\xNN`, so different names stay different. Markup is not escaped. */
void text_add_printable(struct buffer *out, struct span text);
/* The same as a string that the caller frees. */
char *text_copy_printable(struct span text) __attribute__((returns_nonnull));
/* Writes `text`, made printable, for the content of an XML or HTML element or an attribute in double quotes. */
void text_write_markup(FILE *stream, struct span text);
/* Appends `text`, made printable, as a JSON string with its quotes. */
void text_add_json(struct buffer *out, struct span text);
/* The length of the UTF-8 sequence that starts `text` and its code point, or 0 where it is not valid. */
size_t text_decode(struct span text, uint32_t *code_point);
void text_add_code_point(struct buffer *out, uint32_t code_point);

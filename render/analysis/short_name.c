#include "render/analysis/short_name.h"

enum {
    LONGEST_WHOLE_NAME = 80,
    KEPT_AT_EACH_END = 60,
};

/* The length of the "<...>" that starts `text`, or 0 if it does not close. */
static size_t angle_group(struct span text)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '<')
            depth++;
        else if (text.data[at] == '>' && text.data[at - 1] != '-' && --depth == 0)
            return at + 1;
    }
    return 0;
}

/* Rust's "<Type<T> as Trait>::method" is known by its type. */
static struct span implementing_type(struct span group)
{
    struct span inner = span_between(group.data + 1, span_end(group) - 1);
    for (size_t at = 0; at < inner.size; at++)
        if (inner.data[at] == '<' || span_starts_with(span_after(inner, at), SPAN(" as ")))
            return span_head(inner, at);
    return inner;
}

/* How much of `rest` spells an operator, as in "operator<<". */
static size_t operator_size(struct span before, struct span rest)
{
    if (!span_ends_with(before, SPAN("operator")))
        return 0;
    if (span_starts_with(rest, SPAN("<=>")) || span_starts_with(rest, SPAN("<<=")))
        return 3;
    return span_starts_with(rest, SPAN("<<")) ? 2 : 1;
}

void short_name_add_without_templates(struct buffer *out, struct span name)
{
    for (struct span rest = name; rest.size;) {
        const char *open = memchr(rest.data, '<', rest.size);
        struct span before = open ? span_between(rest.data, open) : rest;
        buffer_add(out, before);
        rest = span_after(rest, before.size);
        if (!open)
            break;
        size_t symbol = operator_size(before, rest);
        size_t size = symbol ? symbol : angle_group(rest);
        struct span group = size ? span_head(rest, size) : rest;
        rest = span_after(rest, group.size);
        bool starts_name = open == name.data || open[-1] == '.' || span_equal(group, SPAN("<init>"));
        if (size && open == name.data && span_starts_with(rest, SPAN("::")))
            buffer_add(out, implementing_type(group));
        else if (symbol || !size || (starts_name && !span_starts_with(rest, SPAN("::"))))
            buffer_add(out, group); /* also Java's <init> and Python's <module> */
        else if (span_ends_with(before, SPAN("::")))
            out->size -= 2; /* Rust's "f::<T>" */
        else if (span_equal(before, SPAN(" ")))
            out->size--; /* "operator<< <T>" */
    }
}

static size_t character_start(struct span text, size_t at)
{
    while (at && (text.data[at] & 0xc0) == 0x80)
        at--;
    return at;
}

void short_name_add(struct buffer *out, struct span name)
{
    CLEANUP(buffer_deinit) struct buffer plain = {0};
    if (name.size > LONGEST_WHOLE_NAME) {
        short_name_add_without_templates(&plain, name);
        name = buffer_span(&plain);
    }
    if (name.size > 2 * KEPT_AT_EACH_END + 10) {
        buffer_add(out, span_head(name, character_start(name, KEPT_AT_EACH_END)));
        buffer_add(out, SPAN("..."));
        name = span_after(name, character_start(name, name.size - KEPT_AT_EACH_END));
    }
    buffer_add(out, name);
}

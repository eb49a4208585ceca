/* A view of bytes that something else owns. It need not end in NUL, and is valid as long as its owner says. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *data;
    size_t size;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})
/* The arguments for a "%.*s". */
#define SPAN_ARGS(span) (int)(span).size, (span).data

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.data + span.size;
}

/* The first `count` bytes, or all where there are fewer. */
static inline struct span span_head(struct span span, size_t count)
{
    return (struct span){span.data, count < span.size ? count : span.size};
}

/* What follows the first `count` bytes. */
static inline struct span span_after(struct span span, size_t count)
{
    return count < span.size ? (struct span){span.data + count, span.size - count}
                             : (struct span){span.size ? span_end(span) : span.data, 0};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_starts_with(struct span span, struct span prefix)
{
    return span_equal(span_head(span, prefix.size), prefix);
}

static inline bool span_ends_with(struct span span, struct span suffix)
{
    return span.size >= suffix.size && span_equal(span_after(span, span.size - suffix.size), suffix);
}

/* Bytewise order, as memcmp gives it. */
int span_compare(struct span a, struct span b);
/* The first occurrence, or NULL. */
const char *span_find(struct span span, struct span needle);
/* Without ASCII white space at either end. */
struct span span_trim(struct span span);
/* What follows the last '/'. */
struct span span_basename(struct span path);

/* The take functions consume from the front of `rest`. On false they leave it as it was. */
bool span_take(struct span *rest, struct span prefix);
/* Up to the next separator, which is dropped, or to the end. False once `rest` is empty. */
bool span_take_field(struct span *rest, char separator, struct span *field);
/* One or more digits; false on overflow. No sign, no "0x". */
bool span_take_decimal(struct span *rest, uint64_t *value);
bool span_take_hex(struct span *rest, uint64_t *value);

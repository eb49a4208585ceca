#include "formats/core/span.h"

#include "formats/core/memory.h"

int span_compare(struct span a, struct span b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

const char *span_find(struct span span, struct span needle)
{
    return span.size ? memmem(span.data, span.size, needle.data, needle.size) : NULL;
}

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct span span_trim(struct span span)
{
    while (span.size && is_space(span.data[span.size - 1]))
        span.size--;
    while (span.size && is_space(span.data[0]))
        span = span_after(span, 1);
    return span;
}

struct span span_basename(struct span path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? span_between(slash + 1, span_end(path)) : path;
}

bool span_take(struct span *rest, struct span prefix)
{
    if (!span_starts_with(*rest, prefix))
        return false;
    *rest = span_after(*rest, prefix.size);
    return true;
}

bool span_take_field(struct span *rest, char separator, struct span *field)
{
    if (rest->size == 0)
        return false;
    const char *end = memchr(rest->data, separator, rest->size);
    *field = end ? span_between(rest->data, end) : *rest;
    *rest = span_after(*rest, field->size + 1);
    return true;
}

static unsigned digit_value(char byte)
{
    if (byte >= '0' && byte <= '9')
        return (unsigned)(byte - '0');
    unsigned letter = (unsigned)(byte | 0x20) - 'a';
    return letter < 6 ? letter + 10 : 16;
}

static inline bool take_number(struct span *rest, unsigned base, uint64_t *value)
{
    uint64_t sum = 0;
    size_t used = 0;
    for (unsigned digit; used < rest->size && (digit = digit_value(rest->data[used])) < base; used++)
        if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    if (used == 0)
        return false;
    *rest = span_after(*rest, used);
    *value = sum;
    return true;
}

bool span_take_decimal(struct span *rest, uint64_t *value)
{
    return take_number(rest, 10, value);
}

bool span_take_hex(struct span *rest, uint64_t *value)
{
    return take_number(rest, 16, value);
}

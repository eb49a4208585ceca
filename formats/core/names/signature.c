#include "formats/core/names/signature.h"

#include "formats/core/memory.h"

#define NOWHERE SIZE_MAX

static bool is_word_byte(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
           byte == '_' || byte == '$' || (byte & 0x80);
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool ends_with_word(struct span text, struct span word)
{
    return span_ends_with(text, word) &&
           (text.size == word.size || !is_word_byte(text.data[text.size - word.size - 1]));
}

/* A JVM method descriptor, "(Ljava/lang/String;[I)V". Agents cut long ones short. */
static bool is_jvm_descriptor(struct span text)
{
    bool closed = false;
    for (size_t at = 1; at < text.size; at++) {
        char byte = text.data[at];
        if (byte == 'L') {
            while (at < text.size && (is_word_byte(text.data[at]) || is_one_of(text.data[at], "/.-+")))
                at++;
            if (at < text.size && text.data[at] != ';')
                return false;
        } else if (byte == ')' && !closed) {
            closed = true;
        } else if (!is_one_of(byte, "BCDFIJSZV[")) {
            return false;
        }
    }
    return true;
}

/* What may follow an argument list: qualifiers, "[clone .cold]", .NET's "[OptimizedTier1]", a symbol version. */
static bool is_trailer(struct span text)
{
    static const char *const words[] = {" ",        "&",         "const", "volatile", "restrict",
                                        "noexcept", "immutable", "inout", "shared"};
    while (text.size && text.data[0] != '@') {
        size_t size = text.size;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            span_take(&text, span_of(words[i]));
        const char *close = span_starts_with(text, SPAN("[")) ? memchr(text.data, ']', text.size) : NULL;
        if (close)
            text = span_between(close + 1, span_end(text));
        if (text.size == size)
            return false;
    }
    return true;
}

/* Where the last outermost round bracket opens. It is counted from the front, since a signature may be cut short; angle
 * brackets are not counted at all, since operators leave them unbalanced. */
static size_t last_group(struct span text, size_t *end)
{
    size_t open = NOWHERE, depth = 0;
    *end = text.size;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '(' && depth++ == 0) {
            open = at;
            *end = text.size;
        } else if (text.data[at] == ')' && depth && --depth == 0) {
            *end = at + 1;
        }
    }
    return open;
}

static struct span without_last_group(struct span text, bool free_text)
{
    size_t end, open = last_group(text, &end);
    if (open == NOWHERE || open == 0)
        return text;
    struct span name = span_head(text, open), group = span_after(text, open);
    if (ends_with_word(name, SPAN("operator")) && span_starts_with(group, SPAN("()")))
        return is_trailer(span_after(group, 2)) && !span_find(group, SPAN("@")) ? span_head(text, open + 2) : text;
    char previous = name.data[open - 1];
    if (previous == '.' || previous == ':' || (free_text && previous == ' '))
        return text;
    if (!is_trailer(span_after(text, end)) && !is_jvm_descriptor(group))
        return text;
    while (name.size > 1 && name.data[name.size - 1] == ' ')
        name.size--;
    return name;
}

struct span signature_without_arguments(struct span signature, bool free_text)
{
    if (span_starts_with(signature, SPAN("RegExp:")) || span_starts_with(signature, SPAN("RegExp.")))
        return signature;
    /* Twice or more for "f(int) (.cold)"; the bound keeps the time linear. */
    for (int round = 0; round < 8; round++) {
        struct span name = without_last_group(signature, free_text);
        if (name.size == signature.size)
            break;
        signature = name;
    }
    return signature;
}

struct span signature_without_class_mark(struct span name, bool from_jit)
{
    if (name.size < 2 || name.data[0] != 'L')
        return name;
    size_t end = 1;
    while (end < name.size && (is_word_byte(name.data[end]) || is_one_of(name.data[end], "/.-+")))
        end++;
    /* A class outside any package keeps its L, as in the stackcollapse scripts. */
    if (!memchr(name.data, '/', end))
        return name;
    bool terminated = end < name.size && name.data[end] == ';';
    bool packaged = span_starts_with(name, SPAN("Ljava")) || span_starts_with(name, SPAN("Lorg/")) ||
                    span_starts_with(name, SPAN("Lcom/")) || span_starts_with(name, SPAN("Lsun/"));
    return terminated || (from_jit && packaged) ? span_after(name, 1) : name;
}

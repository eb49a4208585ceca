#include "formats/core/names/name.h"

#include "formats/core/names/demangle.h"
#include "formats/core/names/signature.h"
#include "formats/core/text/words.h"

enum {
    HAS_BRACKET = 1 << 0,
    HAS_SEPARATOR = 1 << 1,
    MAY_BE_RUST = 1 << 2,
};

static unsigned traits_of(struct span text)
{
    static const uint8_t traits[256] = {
        ['('] = HAS_BRACKET,    [';'] = HAS_SEPARATOR, ['\n'] = HAS_SEPARATOR,
        ['\r'] = HAS_SEPARATOR, ['$'] = MAY_BE_RUST,   [':'] = MAY_BE_RUST,
    };
    unsigned found = 0;
    for (size_t i = 0; i < text.size; i++)
        found |= traits[(uint8_t)text.data[i]];
    return found;
}

static void replace_separators(struct buffer *out, size_t start, char space)
{
    for (size_t i = start; i < out->size; i++) {
        char byte = out->data[i];
        if (byte == ';')
            out->data[i] = ':';
        else if (byte == '\n' || byte == '\r' || byte == ' ')
            out->data[i] = space;
    }
}

void name_make_foldable(struct buffer *out, size_t start)
{
    replace_separators(out, start, ' ');
}

void name_clean(struct buffer *out, struct span symbol, unsigned flags)
{
    size_t start = out->size;
    bool demangle = !(flags & NAME_KEEP_MANGLED), from_jit = flags & NAME_FROM_JIT;
    if (demangle && symbol.size > 2 && symbol.data[0] == '_' && demangle_symbol(out, symbol)) {
        /* The demangler leaves the arguments of a thunk. */
        struct span name = span_after(buffer_span(out), start);
        if (span_find(name, SPAN(" thunk to ")) || span_find(name, SPAN(" for ")))
            out->size = start + signature_without_arguments(name, false).size;
        name_make_foldable(out, start);
        return;
    }
    if (demangle && symbol.size > 2 &&
        (symbol.data[0] == '_' ? demangle_d(out, symbol) : !(flags & NAME_KEEP_OCAML) && demangle_ocaml(out, symbol))) {
        name_make_foldable(out, start);
        return;
    }
    unsigned traits = traits_of(symbol);
    if (traits & HAS_BRACKET)
        symbol = signature_without_arguments(symbol, from_jit);
    symbol = signature_without_class_mark(symbol, from_jit);
    bool is_rust = demangle && (traits & MAY_BE_RUST) && demangle_rust_path(out, symbol);
    if (!is_rust)
        buffer_add(out, symbol);
    if (is_rust || (traits & HAS_SEPARATOR))
        name_make_foldable(out, start);
}

void name_clean_command(struct buffer *out, struct span command)
{
    size_t start = out->size;
    buffer_add(out, command);
    replace_separators(out, start, '_');
}

void name_add_unknown(struct buffer *out, struct span module, struct span address)
{
    size_t start = out->size;
    buffer_add_byte(out, '[');
    buffer_add(out, module.size ? span_basename(module) : SPAN("unknown"));
    if (address.size)
        buffer_format(out, " <%.*s>", SPAN_ARGS(address));
    buffer_add_byte(out, ']');
    name_make_foldable(out, start);
}

struct span name_take_jvm_method(struct span *rest)
{
    struct span all = *rest, method = text_before(all, SPAN("->"));
    *rest = span_after(all, method.size + 2);
    bool is_arrow = method.size && rest->size && !is_blank(method.data[method.size - 1]) && !is_blank(rest->data[0]) &&
                    !span_ends_with(method, SPAN("operator")) && !span_starts_with(method, SPAN("RegExp"));
    if (!is_arrow)
        rest->size = 0;
    return is_arrow ? method : all;
}

#include "formats/core/names/demangle.h"

#include <setjmp.h>
#include <stdlib.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "formats/core/memory.h"
#include "formats/core/names/signature.h"
#include "formats/core/text.h"
#include "formats/core/text/words.h"

enum {
    /* libiberty refuses C++ symbols over 1,024 bytes unless told otherwise, and templates pass that. It needs a few
     * hundred bytes of stack for each byte of the symbol. */
    LONGEST_SYMBOL = 8192,
    /* Back-references let a short symbol stand for a name of exponential length. */
    LONGEST_NAME = 256 << 10,
    RUST_HASH_DIGITS = 16,
};

struct sink {
    struct buffer *out;
    size_t start;
    jmp_buf too_long;
};

typedef int demangler(const char *symbol, int options, demangle_callbackref callback, void *context);

static bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static void sink_add(const char *text, size_t size, void *context)
{
    struct sink *sink = context;
    if (sink->out->size - sink->start + size > LONGEST_NAME)
        longjmp(sink->too_long, 1);
    buffer_append(sink->out, text, size);
}

static bool run_demangler(struct buffer *out, const char *symbol, demangler *function, int options)
{
    struct sink sink = {.out = out, .start = out->size};
    if (setjmp(sink.too_long) == 0) {
        if (function(symbol, options, sink_add, &sink))
            return true;
    }
    sink.out->size = sink.start;
    return false;
}

bool demangle_symbol(struct buffer *out, struct span symbol)
{
    if (span_starts_with(symbol, SPAN("__Z")) || span_starts_with(symbol, SPAN("__R"))) /* Mach-O */
        symbol = span_after(symbol, 1);
    bool itanium = span_starts_with(symbol, SPAN("_Z"));
    if (!itanium && !span_starts_with(symbol, SPAN("_R")))
        return false;
    struct span unversioned = text_before(symbol, SPAN("@"));
    struct span core = text_before(unversioned, itanium ? SPAN(".llvm.") : SPAN("."));
    if (core.size > LONGEST_SYMBOL)
        return false;
    char text[LONGEST_SYMBOL + 1];
    memcpy(text, core.data, core.size);
    text[core.size] = '\0';
    /* Rust's older scheme is valid C++ too, so it goes first. */
    bool may_be_rust = !itanium || span_find(core, SPAN("17h"));
    if (!(may_be_rust && run_demangler(out, text, rust_demangle_callback, DMGL_NO_OPTS)) &&
        !(itanium && run_demangler(out, text, cplus_demangle_v3_callback, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT)))
        return false;
    buffer_add(out, span_after(symbol, unversioned.size));
    return true;
}

/* libiberty's D demangler cannot be stopped once it runs, so the name's length is bounded first. "Q" and a distance
 * in base 26 repeat an earlier identifier, which starts with a digit, or a type, which ends before the "Q". */
static bool d_name_is_bounded(struct span symbol)
{
    uint32_t sizes[LONGEST_SYMBOL + 1] = {0}; /* the most that the bytes before each place can stand for */
    for (size_t at = 0; at < symbol.size; at++) {
        size_t distance = 0, end = at + 1;
        for (; symbol.data[at] == 'Q' && end < symbol.size && distance <= at && is_upper(symbol.data[end]); end++)
            distance = (distance + (size_t)(symbol.data[end] - 'A')) * 26;
        distance += end < symbol.size ? (uint8_t)(symbol.data[end] - 'a') : 0;
        bool repeats_type = symbol.data[at] == 'Q' && distance <= at && !is_digit(symbol.data[at - distance]);
        sizes[at + 1] = sizes[at] + 1 + (repeats_type ? sizes[at] - sizes[at - distance] : 0);
        if (sizes[at + 1] > LONGEST_NAME)
            return false;
    }
    return true;
}

bool demangle_d(struct buffer *out, struct span symbol)
{
    struct span unversioned = text_before(symbol, SPAN("@")), core = text_before(unversioned, SPAN("."));
    if (!span_starts_with(core, SPAN("_D")) || core.size > LONGEST_SYMBOL || !d_name_is_bounded(core))
        return false;
    char *text = memory_copy(core.data, core.size), *name = dlang_demangle(text, DMGL_NO_OPTS);
    bool is_d = name;
    if (is_d) {
        buffer_add(out, signature_without_arguments(span_of(name), false));
        buffer_add(out, span_after(symbol, unversioned.size));
    }
    free(name);
    free(text);
    return is_d;
}

/* "$2b" is '+'. Where `$` also parts the names it is doubled, and no name starts with a digit. */
static bool take_ocaml_escape(struct buffer *out, struct span *rest, bool dollar_parts_names)
{
    struct span after = *rest;
    bool is_doubled = span_take(&after, SPAN("$$"));
    if (!is_doubled && !span_take(&after, SPAN("$")))
        return false;
    struct span digits = span_head(after, 2);
    uint64_t byte;
    if (digits.size < 2 || (dollar_parts_names && !is_doubled && !is_digit(digits.data[0])) ||
        !span_take_hex(&digits, &byte) || digits.size || byte < ' ')
        return false;
    buffer_add_byte(out, (char)byte);
    *rest = span_after(after, 2);
    return true;
}

/* Compilers have parted the names with "__", "." and "$" in turn. */
bool demangle_ocaml(struct buffer *out, struct span symbol)
{
    struct span rest = symbol;
    if (!span_take(&rest, SPAN("caml")) || !rest.size || !is_upper(rest.data[0]))
        return false;
    bool has_dot = memchr(rest.data, '.', rest.size);
    if (!has_dot && !span_find(rest, SPAN("__")) && !memchr(rest.data, '$', rest.size))
        return false;
    while (rest.size) {
        if (take_ocaml_escape(out, &rest, !has_dot))
            continue;
        if (span_take(&rest, SPAN("__")) || span_take(&rest, SPAN("$"))) {
            buffer_add_byte(out, '.');
        } else {
            buffer_add_byte(out, rest.data[0]);
            rest = span_after(rest, 1);
        }
    }
    return true;
}

static struct span without_rust_hash(struct span name)
{
    const size_t size = strlen("::h") + RUST_HASH_DIGITS;
    struct span path = text_before(name, SPAN(".llvm."));
    if (path.size <= size)
        return name;
    struct span hash = span_after(path, path.size - size);
    uint64_t value;
    if (!span_take(&hash, SPAN("::h")) || !span_take_hex(&hash, &value) || hash.size)
        return name;
    return span_head(path, path.size - size);
}

static bool take_rust_escape(struct buffer *out, struct span *rest)
{
    static const struct {
        const char *escape;
        char byte;
    } named[] = {{"$LT$", '<'}, {"$GT$", '>'}, {"$C$", ','},  {"$RF$", '&'},
                 {"$LP$", '('}, {"$RP$", ')'}, {"$BP$", '*'}, {"$SP$", '@'}};
    if (rest->data[0] != '$')
        return false;
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (span_take(rest, span_of(named[i].escape))) {
            buffer_add_byte(out, named[i].byte);
            return true;
        }
    }
    struct span after = *rest;
    uint64_t code_point;
    if (!span_take(&after, SPAN("$u")) || !span_take_hex(&after, &code_point) || !span_take(&after, SPAN("$")) ||
        code_point < ' ' || code_point > 0x10ffff)
        return false;
    text_add_code_point(out, (uint32_t)code_point);
    *rest = after;
    return true;
}

bool demangle_rust_path(struct buffer *out, struct span name)
{
    struct span rest = without_rust_hash(name);
    if (rest.size == name.size && !span_find(name, SPAN("$LT$")) && !span_find(name, SPAN("$u7b$")))
        return false;
    bool escaped = memchr(rest.data, '$', rest.size);
    while (rest.size) {
        /* A part that would start with `$` was given an underscore. */
        if (span_starts_with(rest, SPAN("_$")) && (rest.data == name.data || rest.data[-1] == ':'))
            rest = span_after(rest, 1);
        if (escaped && span_take(&rest, SPAN(".."))) {
            buffer_add(out, SPAN("::"));
        } else if (!take_rust_escape(out, &rest)) {
            buffer_add_byte(out, rest.data[0]);
            rest = span_after(rest, 1);
        }
    }
    return true;
}

#include "formats/core/names/demangle.h"

#include <setjmp.h>
#include <stdlib.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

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

#include "formats/codecs/perf_script/frame_line.h"

#include "formats/core/text/words.h"

enum {
    ADDRESS_WIDTH = 16,
    LONGEST_PATH = 4096,
    LONGEST_AREA_NAME = 64,
};

static bool starts_module(struct span text)
{
    return span_starts_with(text, SPAN(" (/")) || span_starts_with(text, SPAN(" (["));
}

static bool ends_symbol(struct span text)
{
    return take_offset(&text, false) || span_ends_with(text, SPAN(UNKNOWN_NAME));
}

/* Where the " (" of the module is in a text that ends in ")". Symbols and paths both hold brackets, not always paired.
 */
static const char *find_module(struct span text)
{
    const char *balanced = NULL, *rooted = NULL;
    size_t depth = 0;
    bool is_closed = false;
    for (size_t at = text.size - 1; at > 0 && text.size - at < LONGEST_PATH; at--) {
        depth += text.data[at] == ')';
        if (text.data[at] != '(')
            continue;
        bool closes_all = !is_closed && --depth == 0;
        is_closed |= closes_all;

        if (text.data[at - 1] != ' ')
            continue;
        if (ends_symbol(span_head(text, at - 1)))
            return text.data + at - 1;
        if (closes_all)
            balanced = text.data + at - 1;
        if (!rooted && starts_module(span_after(text, at - 1)))
            rooted = text.data + at - 1;
    }
    return rooted ? rooted : balanced;
}

static struct span without_trailer(struct span text)
{
    static const char *const starts[] = {" ABI:", " ilen: ", " insn: ", "\t IPC: ", " 0x", "  "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        text = text_before(text, span_of(starts[i]));
    return text;
}

static struct span parse_source(struct span line, bool *is_inlined)
{
    line = without_trailing_blanks(without_trailer(without_leading_blanks(line)));
    *is_inlined |= take_suffix(&line, SPAN(" (inlined)"));
    return text_before(line, SPAN(" (discriminator "));
}

bool frame_line_is_source(struct span line)
{
    if (line.size < 3 || line.data[0] != ' ' || line.data[1] != ' ' || is_blank(line.data[2]))
        return false;
    bool is_inlined = false;
    struct span source = parse_source(line, &is_inlined);
    /* "cart.c:17", "??:?", "libc.so.6[9b2c0]" or "memcpy+64" */
    if (take_suffix(&source, SPAN("]")))
        return take_last_while(&source, is_hex_digit).size && span_ends_with(source, SPAN("["));
    return (take_last_while(&source, is_digit).size || take_suffix(&source, SPAN("?"))) &&
           (span_ends_with(source, SPAN(":")) || span_ends_with(source, SPAN("+")));
}

static void take_module(struct span *rest, struct frame_line *frame)
{
    const char *start = span_ends_with(*rest, SPAN(")")) ? find_module(*rest) : NULL;
    if (!start)
        return;
    frame->has_brackets = true;
    frame->module = span_between(start + 2, span_end(*rest) - 1);
    *rest = span_between(rest->data, start);
    take_offset(&frame->module, false);
    take_suffix(&frame->module, SPAN(" (deleted)"));
    frame->is_inlined = span_equal(frame->module, SPAN("inlined"));
    if (frame->is_inlined || span_equal(frame->module, SPAN(UNKNOWN_NAME)))
        frame->module.size = 0;
}

bool frame_line_parse(struct span text, struct frame_line *frame)
{
    struct span rest = SPAN("");
    span_take_field(&text, '\n', &rest);
    rest = without_leading_blanks(without_trailing_blanks(rest));
    *frame = (struct frame_line){.address = take_while(&rest, is_hex_digit), .module = SPAN("")};
    if (frame->address.size == 0 || frame->address.size > ADDRESS_WIDTH || (rest.size && rest.data[0] != ' '))
        return false;
    take_module(&rest, frame);
    frame->source = parse_source(text, &frame->is_inlined);
    struct span with_offset = rest;
    frame->has_offset = take_offset(&rest, false);
    if (frame->has_offset)
        parse_number(span_after(with_offset, rest.size + 1), &frame->offset);
    /* A symbol whose name is empty shows as one space, as in the stackcollapse scripts. */
    struct span symbol = without_leading_blanks(rest);
    frame->symbol = symbol.size ? symbol : rest.size ? SPAN(" ") : SPAN(UNKNOWN_NAME);
    return true;
}

/* As find_module, in a text that goes on. Rust's "f::<u8, ([u8], u8)>" only looks like one. */
static const char *find_first_module(struct span text)
{
    const char *rooted = NULL;
    for (struct span rest = text; (rest = span_after(rest, text_before(rest, SPAN(" (")).size)).size;
         rest = span_after(rest, 2)) {
        if (ends_symbol(span_between(text.data, rest.data)))
            return rest.data;
        struct span name = text_before(span_head(rest, LONGEST_AREA_NAME), SPAN(")"));
        if (!rooted && starts_module(rest) && (rest.data[2] == '/' || !span_find(name, SPAN(","))))
            rooted = rest.data;
    }
    return rooted;
}

/* After the "(/opt/a b)" of "(/opt/a b) c/lib.so)". */
static bool continues_path(struct span rest)
{
    rest = span_head(rest, LONGEST_PATH);
    return span_find(text_before(rest, SPAN("(")), SPAN(")"));
}

/* Up to the bracket that closes the module, or without one up to the fields that follow a symbol. */
static struct span up_to_frame_end(struct span text)
{
    const char *module = find_first_module(text);
    if (!module)
        return without_trailer(text);
    size_t depth = 0;
    for (const char *at = module; at < span_end(text); at++) {
        depth += *at == '(';
        if (*at == ')' && depth && --depth == 0 && (at + 1 == span_end(text) || is_blank(at[1])) &&
            !continues_path(span_between(at + 1, span_end(text))))
            return span_between(text.data, at + 1);
    }
    const char *close = memrchr(module, ')', (size_t)(span_end(text) - module));
    return close ? span_between(text.data, close + 1) : text;
}

/* The field that follows a physical address. */
static bool is_page_size(struct span word)
{
    return span_equal(word, SPAN("N/A")) || (take_while(&word, is_digit).size && word.size == 1);
}

/* After a tracepoint's text, a long hex number and more words may well be part of that text. */
static bool is_plainly_frame(struct span text)
{
    struct frame_line frame;
    return frame_line_parse(text, &frame) &&
           (frame.has_brackets || frame.has_offset ||
            (!memchr(frame.symbol.data, ' ', frame.symbol.size) && !memchr(frame.symbol.data, '=', frame.symbol.size) &&
             !span_equal(frame.symbol, SPAN(UNKNOWN_NAME))));
}

struct span frame_line_in_payload(struct span payload)
{
    /* The sample's own address is the last that is padded to full width; a data address may come before it. */
    struct span rest = without_trailing_blanks(payload), last = SPAN("");
    const char *first = without_leading_blanks(payload).data;
    for (const char *from = rest.data; rest.size; from = rest.data) {
        struct span word = take_word(&rest), after = rest;
        if ((size_t)(rest.data - from) <= ADDRESS_WIDTH || !consists_of(word, is_hex_digit))
            continue;
        struct span next = take_word(&after);
        if (!last.size || (next.size && !is_page_size(next)))
            last = span_between(word.data, span_end(rest));
    }
    if (last.size) {
        last = up_to_frame_end(last);
        bool is_padded = span_ends_with(span_between(payload.data, last.data), SPAN("  "));
        return last.data == first || is_padded || is_plainly_frame(last) ? last : SPAN("");
    }
    /* Text whose padding was lost. */
    struct frame_line frame;
    struct span all = without_leading_blanks(without_trailing_blanks(payload));
    bool is_frame = frame_line_parse(all, &frame) && frame.has_brackets &&
                    (span_find(all, SPAN(" (/")) || span_find(all, SPAN(" ([")));
    return is_frame ? all : SPAN("");
}

bool frame_line_is_trailer(struct span line)
{
    static const char *const starts[] = {" ABI:", " ilen: ", " insn: ", "\t IPC: ", " 0x", "\t\t"};
    if (starts_with_any(line, starts, COUNT_OF(starts)))
        return true;
    return span_take(&line, SPAN("|")) && take_while(&line, is_digit).size;
}

enum frame_kind frame_line_kind(struct span module)
{
    static const char *const user_areas[] = {"[vdso", "[vsyscall]", "[vvar",     "[heap]",    "[stack",
                                             "[anon", "[uprobes]",  "[vectors]", "[sigpage]", "[unknown]"};
    struct span name = span_basename(module);
    if ((span_starts_with(name, SPAN("perf-")) && span_ends_with(name, SPAN(".map"))) ||
        (span_starts_with(name, SPAN("jitted-")) && span_ends_with(name, SPAN(".so"))) ||
        span_starts_with(module, SPAN("[JIT]")))
        return FRAME_JIT;
    if (span_starts_with(module, SPAN("["))) {
        if (starts_with_any(module, user_areas, COUNT_OF(user_areas)))
            return FRAME_NATIVE;
        return FRAME_KERNEL;
    }
    if (!take_suffix(&name, SPAN(".xz")) && !take_suffix(&name, SPAN(".gz")))
        take_suffix(&name, SPAN(".zst"));
    bool is_kernel = span_ends_with(name, SPAN("vmlinux")) || span_starts_with(name, SPAN("vmlinux-")) ||
                     span_ends_with(name, SPAN(".ko"));
    return is_kernel ? FRAME_KERNEL : FRAME_NATIVE;
}

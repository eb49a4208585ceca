#include "render/views/picture/label.h"

#include <ctype.h>

#include "formats/core/text.h"
#include "render/analysis/short_name.h"

#define ELLIPSIS "\xe2\x80\xa6"

/* For ' ' to '~': the wider of Verdana's and DejaVu Sans's letter, in tenths of the mean, as a digit above '0'. */
static const char ascii_widths[] =
    "678>;B=588;>6867;;;;;;;;;;88>>>9A<<<=;:==78<:?==:=<<;=<A<;<878>:;:;9;:6;;56:5A;:;;797;:>::9;8;>";
_Static_assert(sizeof ascii_widths == '~' - ' ' + 2, "one width for each printable character");

/* The width of the character that starts `text`, in tenths of the mean; `size` gets its bytes. */
static unsigned first_width(const struct font_metrics *metrics, struct span text, size_t *size)
{
    unsigned char byte = (unsigned char)text.data[0];
    *size = 1;
    if (byte >= ' ' && byte <= '~')
        return metrics->proportional ? (unsigned)(ascii_widths[byte - ' '] - '0') : 10;
    uint32_t code_point = 0;
    size_t decoded = text_decode(text, &code_point);
    *size = decoded ? decoded : 1;
    if (code_point >= 0x300 && code_point < 0x370)
        return 0; /* combining marks */
    return code_point >= 0x1100 ? 17 : 11;
}

double font_metrics_measure(const struct font_metrics *metrics, struct span text)
{
    uint64_t tenths = 0;
    for (size_t size; text.size; text = span_after(text, size))
        tenths += first_width(metrics, text, &size);
    return (double)tenths * metrics->letter / 10;
}

struct span font_metrics_head(const struct font_metrics *metrics, struct span text, double room)
{
    double left = room * 10 / metrics->letter + 1e-6;
    size_t at = 0;
    for (size_t size; at < text.size; at += size) {
        left -= first_width(metrics, span_after(text, at), &size);
        if (left < 0)
            break;
    }
    return span_head(text, at);
}

static bool fits(const struct font_metrics *metrics, struct span text, double room)
{
    return font_metrics_head(metrics, text, room).size == text.size;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* Without an argument list, a position or an address. */
static struct span without_tail(struct span name)
{
    for (size_t at = 1, braces = name.size && name.data[0] == '{'; at < name.size; at++) {
        struct span before = span_head(name, at), rest = span_after(name, at);
        braces += (name.data[at] == '{') - (name.data[at] == '}' && braces);
        if (braces)
            continue;
        if (span_starts_with(rest, SPAN(" (")) || span_starts_with(rest, SPAN(" @")) ||
            span_starts_with(rest, SPAN(" /")) || span_starts_with(rest, SPAN(" [")))
            return before;
        bool call = name.data[at] == '(' && !span_ends_with(before, SPAN("operator")) &&
                    (is_word_byte(name.data[at - 1]) || name.data[at - 1] == ')');
        if (call && !span_find(rest, SPAN("::{")))
            return before;
    }
    return name;
}

/* As in "parse.constprop.0", where the dot starts no new name. */
static bool is_clone_suffix(struct span text)
{
    static const char *const words[] = {"cold", "part.", "isra.", "constprop.", "llvm.", "lto_priv."};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_starts_with(text, span_of(words[i])))
            return true;
    return text.size == 0 || isdigit((unsigned char)text.data[0]);
}

/* What follows the outermost namespace, package or module; empty if there is none. */
static struct span without_qualifier(struct span name)
{
    size_t depth = 0;
    bool spaced = false;
    for (size_t at = 0; at < name.size; at++) {
        char byte = name.data[at];
        struct span rest = span_after(name, at + 1);
        if (byte == '(' || byte == '[' || byte == '{')
            depth++;
        else if (byte == ')' || byte == ']' || byte == '}')
            depth -= depth > 0;
        else if (depth || at == 0)
            continue;
        else if (byte == ' ')
            spaced = true;
        else if (byte == ':' && span_take(&rest, SPAN(":")))
            return span_after(rest, span_starts_with(rest, SPAN(":")));
        else if (!spaced && (byte == '`' || ((byte == '/' || byte == '.') && !is_clone_suffix(rest))) &&
                 !span_ends_with(span_head(name, at), SPAN("operator")))
            return rest;
    }
    return SPAN("");
}

/* Puts `part`, which lies at or after `start` in `out`, at `start`, as the end of `out`. */
static void keep_only(struct buffer *out, size_t start, struct span part)
{
    if (part.size)
        memmove(out->data + start, part.data, part.size);
    out->size = start + part.size;
}

void label_add(struct buffer *out, const struct font_metrics *metrics, struct span name, double room)
{
    if (fits(metrics, name, room)) {
        buffer_add(out, name);
        return;
    }
    size_t start = out->size;
    short_name_add_without_templates(out, span_head(name, 1 << 14));
    struct span text = span_after(buffer_span(out), start);
    if (!fits(metrics, text, room))
        text = without_tail(text);
    for (struct span inner; !fits(metrics, text, room) && (inner = without_qualifier(text)).size;)
        text = inner;
    if (fits(metrics, text, room)) {
        keep_only(out, start, text);
        return;
    }
    text = font_metrics_head(metrics, text, room - font_metrics_measure(metrics, SPAN(ELLIPSIS)));
    /* One or two letters tell nothing, and a row of them hides the labels that do. */
    bool tells = text.size >= 3 || (text.size && (unsigned char)text.data[0] >= 0x80);
    keep_only(out, start, tells ? text : SPAN(""));
    if (tells)
        buffer_add(out, SPAN(ELLIPSIS));
}

#include "formats/core/names/runtime_names.h"

static bool take_any(struct span *text, const char *const *starts)
{
    while (*starts && !span_take(text, span_of(*starts)))
        starts++;
    return *starts;
}

/* Takes ":NUMBER" from the end. */
static bool take_last_number(struct span *text, uint64_t *number)
{
    const char *colon = text->size ? memrchr(text->data, ':', text->size) : NULL;
    struct span digits = colon ? span_between(colon + 1, span_end(*text)) : SPAN("");
    uint64_t value;
    if (!span_take_decimal(&digits, &value) || digits.size)
        return false;
    *number = value;
    *text = span_between(text->data, colon);
    return true;
}

/* Names and paths may both have spaces, but a path mostly shows where it starts. */
static void split_place(struct span text, struct v8_name *name)
{
    uint64_t line;
    name->name = text;
    if (!take_last_number(&text, &line))
        return;
    take_last_number(&text, &line);
    const char *space = span_find(text, SPAN(" file://")) ?: span_find(text, SPAN(" /"));
    space = space || text.size == 0 ? space : memrchr(text.data, ' ', text.size);
    if (!space)
        return;
    name->name = span_between(text.data, space);
    name->file = span_between(space + 1, span_end(text));
    span_take(&name->file, SPAN("file://"));
    name->line = (uint32_t)line;
}

bool name_parse_v8(struct span text, struct v8_name *name)
{
    static const char *const functions[] = {"JS:", "LazyCompile:", "Function:", "Eval:", "Script:", NULL};
    static const char *const patterns[] = {"RegExp:", "RegExp.", NULL};
    static const char *const own[] = {"Builtin:", "BytecodeHandler:", "Stub:", "Handler:", NULL};
    *name = (struct v8_name){.name = text, .file = SPAN("")};
    if (!take_any(&text, functions)) {
        name->kind = take_any(&text, patterns) ? V8_PATTERN : V8_OWN;
        return name->kind == V8_PATTERN || take_any(&text, own);
    }
    if (text.size && text.data[0] && strchr("~^+*", text.data[0])) {
        name->tier = text.data[0];
        text = span_after(text, 1);
        span_take(&text, SPAN("'"));
    }
    split_place(text, name);
    return true;
}

void name_add_javascript(struct buffer *out, struct span name, struct span url, uint32_t line)
{
    if (name.size && !span_equal(name, SPAN("(anonymous function)"))) {
        buffer_add(out, name);
        return;
    }
    struct span path = SPAN("");
    span_take_field(&url, '?', &path);
    buffer_add(out, SPAN("(anonymous"));
    if (span_basename(path).size)
        buffer_format(out, " %.*s:%u", SPAN_ARGS(span_basename(path)), line);
    buffer_add_byte(out, ')');
}

void name_add_jvm_class(struct buffer *out, struct span class)
{
    const char *lambda = span_find(class, SPAN("$$Lambda"));
    const char *end = lambda ? lambda + strlen("$$Lambda") : span_find(class, SPAN("+0x")) ?: span_end(class);
    for (const char *at = class.data; at < end; at++)
        buffer_add_byte(out, (char)(*at == '/' ? '.' : *at));
}

bool name_add_dotnet(struct buffer *out, struct span text)
{
    if (span_starts_with(text, SPAN("stub<")))
        return true;
    const char *method = span_find(text, SPAN("::")), *type = NULL;
    for (const char *at = text.data; method && at < method; at++)
        type = at[0] == ']' && at[1] == ' ' ? at + 2 : type;
    const char *arguments = type ? span_find(span_between(method, span_end(text)), SPAN("(")) : NULL;
    if (!arguments)
        return false;
    for (size_t depth = 0; type < method; type++) {
        depth += *type == '[';
        if (depth == 0)
            buffer_add_byte(out, *type);
        depth -= depth && *type == ']';
    }
    buffer_add_byte(out, '.');
    buffer_add(out, span_between(method + 2, arguments));
    return true;
}

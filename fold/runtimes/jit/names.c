#include "fold/runtimes/jit/names.h"

#include "formats/core/names/runtime_names.h"

#define UNREAD_JAVA "[unread Java method]"
#define UNREAD_JAVASCRIPT "[unread JavaScript function]"

struct function {
    enum frame_kind kind;
    struct buffer name;
    struct span file;
    uint32_t line;
};

static void spell_jvm(struct span text, struct function *function)
{
    const char *dot = text.size ? memrchr(text.data, '.', text.size) : NULL;
    function->kind = FRAME_JVM;
    if (!dot)
        return;
    name_add_jvm_class(&function->name, span_between(text.data, dot));
    buffer_add(&function->name, span_between(dot, span_end(text)));
}

static void spell_v8(const struct v8_name *name, struct function *function)
{
    function->kind = FRAME_JAVASCRIPT;
    function->file = name->file;
    function->line = function->line ?: name->line;
    if (name->kind != V8_OWN)
        name_add_javascript(&function->name, name->name, name->file, name->line);
}

/* NULL for the runtime's own work. */
static struct site *site_of_scope(struct sites *sites, const struct code *code, const struct jit_scope *scope)
{
    struct span text = jit_code_text(&code->description, scope->name);
    struct function function = {FRAME_DOTNET, .file = jit_code_text(&code->description, scope->file), scope->line};
    struct v8_name v8;
    if (jit_shape_is_jvm(code->description.head.shape)) {
        spell_jvm(text, &function);
    } else if (name_parse_v8(text, &v8)) {
        /* The lines in V8's jitdump are those of inlined functions too, and some releases damage them. */
        function.line = function.file.size ? 0 : function.line;
        spell_v8(&v8, &function);
    } else if (!name_add_dotnet(&function.name, text)) {
        function.kind = FRAME_JIT;
        buffer_add(&function.name, text);
    }
    struct site *site = function.name.size ? sites_of_function(sites, function.kind, buffer_span(&function.name),
                                                               function.file, function.line)
                                           : NULL;
    buffer_deinit(&function.name);
    return site;
}

struct site *const *names_of_site(struct sites *sites, const struct site *site)
{
    struct code *code = code_of(site);
    bool is_between = site->offset == OFFSET_BETWEEN_FUNCTIONS;
    uint32_t number = is_between ? UINT32_MAX : jit_code_place(&code->description, site->offset);
    uint64_t *slot = map_slot(&code->names, number);
    if (*slot)
        return (struct site *const *)*slot;
    ARRAY(struct site *) names = {0};
    if (code->is_interpreter && !is_between)
        ARRAY_PUSH(&names, sites_of_function(sites, code->is_v8 ? FRAME_JAVASCRIPT : FRAME_JVM,
                                             span_of(code->is_v8 ? UNREAD_JAVASCRIPT : UNREAD_JAVA), SPAN(""), 0));
    for (struct jit_scope scope; jit_code_scope(&code->description, number, &scope); number = scope.caller - 1) {
        struct site *named = site_of_scope(sites, code, &scope);
        if (named)
            ARRAY_PUSH(&names, named);
    }
    ARRAY_PUSH(&names, NULL);
    *slot = (uintptr_t)names.items;
    return names.items;
}

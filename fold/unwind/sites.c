#include "fold/unwind/sites.h"

#include <stdlib.h>

/* The dynamic loader's entry and _dl_start_user after it have no call frame information and often no symbols. */
enum {
    ENTRY_CODE_SIZE = 128
};

struct binary_sites {
    struct map by_offset;
    struct cfi_tables tables;
    struct tracer tracer;
    enum {
        GO_UNKNOWN,
        GO_NO,
        GO_YES
    } go;
};

static const struct {
    const char *name;
    enum site_role role;
} roles[] = {
    {"_start", ROLE_ROOT},
    {"_dl_start_user", ROLE_ROOT},
    {"thread_start", ROLE_ROOT},
    {"clone", ROLE_STARTS_THREAD},
    {"clone3", ROLE_STARTS_THREAD},
    {"__clone", ROLE_STARTS_THREAD},
    {"__clone3", ROLE_STARTS_THREAD},
    {"__start_context", ROLE_ROOT},
    {"make_fcontext", ROLE_ROOT},
    {"runtime.goexit", ROLE_ROOT},
    {"runtime.rt0_go", ROLE_ROOT},
    {"runtime.mstart", ROLE_ROOT},
    {"runtime.mcall", ROLE_ROOT},
    {"runtime.morestack", ROLE_ROOT},
    {"runtime.sigtramp", ROLE_ROOT},
    {"runtime.systemstack", ROLE_SWITCHES_STACK},
    {"runtime.asmcgocall", ROLE_SWITCHES_STACK},
    {"runtime.nanotime1", ROLE_SWITCHES_STACK},
    {"runtime.walltime", ROLE_SWITCHES_STACK},
    {"time.now", ROLE_SWITCHES_STACK},
    {"runtime.asyncPreempt", ROLE_INTERRUPTS},
    {"main", ROLE_NEAR_ROOT},
    {"__libc_start_main", ROLE_NEAR_ROOT},
    {"__libc_start_call_main", ROLE_NEAR_ROOT},
    {"start_thread", ROLE_NEAR_ROOT},
};

void sites_init(struct sites *sites, struct symbolizer *symbolizer)
{
    *sites = (struct sites){.symbolizer = symbolizer, .cache = memory_alloc(SITE_CACHE_LINES, sizeof *sites->cache)};
}

void sites_deinit(struct sites *sites)
{
    for (size_t i = 0; i < sites->binaries.count; i++) {
        map_deinit(&sites->binaries.items[i]->by_offset);
        cfi_tables_deinit(&sites->binaries.items[i]->tables);
        tracer_deinit(&sites->binaries.items[i]->tracer);
    }
    free(sites->binaries.items);
    interner_deinit(&sites->texts);
    map_deinit(&sites->by_text);
    arena_deinit(&sites->arena);
    free(sites->cache);
}

struct site *sites_in_binary(struct sites *sites, struct binary *binary, uint64_t offset)
{
    while (sites->binaries.count <= binary->index)
        ARRAY_PUSH(&sites->binaries, arena_alloc(&sites->arena, sizeof(struct binary_sites)));
    uint64_t *slot = map_slot(&sites->binaries.items[binary->index]->by_offset, offset);
    if (!*slot) {
        struct site *site = arena_alloc(&sites->arena, sizeof *site);
        *site = (struct site){.binary = binary, .offset = offset};
        *slot = (uintptr_t)site;
        symbolizer_expect(sites->symbolizer, binary, offset);
    }
    return (struct site *)*slot;
}

struct site *sites_in_generated(struct sites *sites, struct generated_code *code, uint64_t offset)
{
    uint64_t *slot = map_slot(&code->sites, offset);
    if (!*slot) {
        struct site *site = arena_alloc(&sites->arena, sizeof *site);
        *site = (struct site){.generated = code,
                              .offset = offset,
                              .text = UNKNOWN_NAME,
                              .has_rule = true,
                              .role = ROLE_PLAIN,
                              .call = code->ends_call(code, sites->arch, offset) ? CALL_INDIRECT : CALL_NONE};
        *slot = (uintptr_t)site;
    }
    return (struct site *)*slot;
}

struct site *sites_of_text(struct sites *sites, struct span text)
{
    uint32_t id = interner_add(&sites->texts, text);
    uint64_t *slot = map_slot(&sites->by_text, id);
    if (!*slot) {
        struct site *site = arena_alloc(&sites->arena, sizeof *site);
        *site = (struct site){.text = interner_text(&sites->texts, id).data, .has_rule = true, .role = ROLE_PLAIN};
        *slot = (uintptr_t)site;
    }
    return (struct site *)*slot;
}

static void add_without_nul(struct buffer *out, struct span text)
{
    buffer_add(out, span_head(text, text.size ? strnlen(text.data, text.size) : 0));
    buffer_append(out, "", 1);
}

/* Its text goes on after the name's NUL, which keeps it apart from other places and from plain texts. */
struct site *sites_of_function(struct sites *sites, enum frame_kind kind, struct span name, struct span file,
                               uint32_t line)
{
    CLEANUP(buffer_deinit) struct buffer key = {0};
    add_without_nul(&key, name);
    size_t file_start = key.size;
    add_without_nul(&key, file);
    buffer_append(&key, (uint32_t[]){kind, line}, 2 * sizeof(uint32_t));
    struct site *site = sites_of_text(sites, buffer_span(&key));
    if (!site->function) {
        struct site_function *function = arena_alloc(&sites->arena, sizeof *function);
        *function = (struct site_function){kind, line, site->text + file_start};
        site->function = function;
    }
    return site;
}

struct site *sites_find_slowly(struct sites *sites, const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = address_space_find(space, address);
    struct generated_code *code = mapping ? address_space_find_generated(space, address) : NULL;
    struct site *site = code      ? sites_in_generated(sites, code, address - code->start)
                        : mapping ? sites_in_binary(sites, mapping->binary, address - mapping->start + mapping->offset)
                                  : NULL;
    *sites_cache_line(sites, address) = (struct site_cache_line){address, space->version, site};
    return site;
}

static const struct symbol *symbol_of(const struct site *site)
{
    return !site->binary || site->binary->identity.kind == BINARY_JIT ? NULL
                                                                      : binary_symbol_at(site->binary, site->offset);
}

/* A suffix may follow: ".abi0", ".isra.0", "@@GLIBC_2.34". */
static bool is_named(const struct symbol *symbol, const char *name)
{
    struct span rest = span_of(symbol ? symbol->name : "");
    return span_take(&rest, span_of(name)) &&
           (rest.size == 0 || rest.data[0] == '@' || span_equal(rest, SPAN(".abi0")) ||
            span_starts_with(rest, SPAN(".isra.")));
}

bool site_is_named(const struct site *site, const char *name)
{
    return is_named(symbol_of(site), name);
}

static enum site_role role_by_name(const struct site *site)
{
    const struct symbol *symbol = symbol_of(site);
    for (size_t i = 0; symbol && i < COUNT_OF(roles); i++)
        if (is_named(symbol, roles[i].name))
            return roles[i].role;
    return ROLE_PLAIN;
}

struct tracer *sites_tracer(struct sites *sites, const struct site *site)
{
    const struct elf_file *file = site->binary ? site->binary->file : NULL;
    if (!file || !sites->arch || !sites->arch->decode || file->header.e_machine != sites->arch->elf_machine)
        return NULL;
    struct tracer *tracer = &sites->binaries.items[site->binary->index]->tracer;
    tracer->binary = site->binary;
    tracer->arch = sites->arch;
    return tracer;
}

/* Code cannot be read backwards, so each length is tried. */
void sites_study_call(struct sites *sites, struct site *site)
{
    site->call = sites_tracer(sites, site) ? CALL_NONE : CALL_INDIRECT;
    uint64_t end = site->offset + 1;
    for (size_t size = 1; site->call != CALL_INDIRECT && size <= LONGEST_CALL && size <= end; size++) {
        struct span bytes = site->binary->file->bytes;
        struct instruction call;
        if (!sites->arch->decode(span_head(span_after(bytes, end - size), size), end - size, &call) ||
            call.flow != FLOW_CALL || call.size != size || (call.is_direct && call.target >= bytes.size))
            continue;
        site->call = call.is_direct ? CALL_DIRECT : CALL_INDIRECT;
        site->call_distance = (int32_t)(call.target - site->offset);
    }
}

void sites_load_rule(struct sites *sites, struct site *site)
{
    struct binary_sites *own = sites->binaries.items[site->binary->index];
    site->has_rule = true;
    site->rule = cfi_rule_at(&own->tables, site->binary, sites->arch, site->offset);

    if (own->go == GO_UNKNOWN)
        own->go = own->tables.file && elf_file_is_go(own->tables.file) ? GO_YES : GO_NO;
    /* Go's tables do not say where its runtime changes stacks. */
    if (own->go == GO_YES && site->role == ROLE_UNSTUDIED)
        site->role = role_by_name(site);
}

static bool is_entry_code(const struct site *site)
{
    const struct elf_file *file = site->binary->file;
    uint64_t address;
    return file && file->header.e_entry && elf_file_address_at(file, site->offset, &address) &&
           address - file->header.e_entry < ENTRY_CODE_SIZE && strncmp(binary_short_name(site->binary), "ld-", 3) == 0;
}

enum site_role sites_role(struct sites *sites, struct site *site)
{
    const struct cfi_rule *rule = sites->arch ? sites_rule(sites, site) : NULL;
    if (site->role == ROLE_UNSTUDIED)
        site->role = (rule ? rule->is_root : is_entry_code(site)) ? ROLE_ROOT : role_by_name(site);
    return site->role;
}

const struct site_code *sites_code(struct sites *sites, struct site *site)
{
    if (!site->code) {
        site->code = arena_alloc(&sites->arena, sizeof *site->code);
        site->code->has_start = site->binary && binary_function_start(site->binary, site->offset, &site->code->start);
    }
    return site->code;
}

bool sites_has_frame_record(struct sites *sites, struct site *site)
{
    return sites_code(sites, site)->has_start &&
           tracer_has_frame_record(sites_tracer(sites, site), site->code->start, site->offset);
}

const struct traced_rule *sites_trace(struct sites *sites, struct site *site, enum trace_kind kind, bool is_exact)
{
    const struct site_code *code = sites_code(sites, site);
    if (code->traced >> kind & 1)
        return code->rules[kind];
    struct tracer *tracer = sites_tracer(sites, site);
    site->code->traced |= (uint8_t)(1U << kind);
    if (kind == TRACE_UNTIL_RETURN)
        site->code->rules[kind] = tracer_rule_until_return(tracer, site->offset, !is_exact);
    else if (kind == TRACE_SINCE_ENTRY && code->has_start)
        site->code->rules[kind] = tracer_rule_since_entry(tracer, code->start, site->offset);
    else if (kind == TRACE_SINCE_PROLOGUE && !code->has_start)
        site->code->rules[kind] = tracer_rule_since_prologue(tracer, site->offset);
    return code->rules[kind];
}

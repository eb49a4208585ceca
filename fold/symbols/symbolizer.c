#include "fold/symbols/symbolizer.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "fold/symbols/binary_advice.h"
#include "fold/symbols/prefetch.h"

enum {
    MISSING_LISTED = 3,
    SMALLEST_PAGE = 4096,
};

struct entry {
    struct binary *binary;
    struct prefetch_task task;
    bool is_used;
};

struct symbolizer {
    const struct symbolizer_options *options;
    struct search_options search;
    struct interner keys; /* an entry's index + 1 */
    ARRAY(struct entry *) entries;
    struct prefetch *prefetch;
    char *program_build_id; /* of --binary; "" for none */
    bool has_offered_program;
};

struct symbolizer *symbolizer_create(const struct symbolizer_options *options)
{
    /* Each binary stays open. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    struct symbolizer *symbolizer = memory_alloc(1, sizeof *symbolizer);
    symbolizer->options = options;
    symbolizer->search = options->search;
    symbolizer->search.embedded = embedded_create();
    struct elf_file *program = options->program ? elf_file_open(options->program) : NULL;
    symbolizer->program_build_id = memory_format("%s", program ? program->build_id : "");
    elf_file_destroy(program);
    symbolizer->prefetch = prefetch_create(options->threads);
    return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    prefetch_destroy(symbolizer->prefetch);
    for (size_t i = 0; i < symbolizer->entries.count; i++) {
        locator_deinit(&symbolizer->entries.items[i]->task.locator);
        binary_destroy(symbolizer->entries.items[i]->binary);
        free(symbolizer->entries.items[i]);
    }
    free(symbolizer->entries.items);
    interner_deinit(&symbolizer->keys);
    embedded_destroy(symbolizer->search.embedded);
    free(symbolizer->program_build_id);
    free(symbolizer);
}

static void offer_under(struct binary *binary, const char *folder, const char *path)
{
    char *joined = memory_format("%s/%s", folder, path + (path[0] == '/'));
    binary_offer(binary, elf_file_open(joined));
    free(joined);
}

static void offer_files(struct symbolizer *symbolizer, struct binary *binary, bool is_program)
{
    const struct symbolizer_options *options = symbolizer->options;
    struct binary_identity *identity = &binary->identity;
    const char *name = span_basename(span_of(identity->path)).data, *symfs = options->search.symfs;
    is_program |= identity->build_id[0] && build_ids_agree(identity->build_id, symbolizer->program_build_id);
    if (options->program && (is_program || strcmp(name, span_basename(span_of(options->program)).data) == 0)) {
        identity->inode = 0;
        symbolizer->has_offered_program = true;
        binary_offer(binary, elf_file_open(options->program));
    }
    if (identity->path[0] == '[' || identity->path[0] == '\0')
        return;
    if (symfs) {
        identity->inode = 0;
        offer_under(binary, symfs, identity->path);
        offer_under(binary, symfs, name);
    }
    /* --symfs says that the profile is of another system, where the same path may be another file. */
    if (identity->build_id[0] || (!symfs && identity->kind == BINARY_FILE))
        binary_offer(binary, elf_file_open(identity->path));
}

struct binary *symbolizer_binary(struct symbolizer *symbolizer, const struct binary_identity *identity, bool is_program,
                                 bool *is_new)
{
    CLEANUP(buffer_deinit) struct buffer key = {0};
    uint64_t numbers[] = {identity->kind, identity->device, identity->inode, identity->generation, identity->address};
    buffer_append(&key, numbers, sizeof numbers);
    buffer_append(&key, identity->build_id, strlen(identity->build_id) + 1);
    buffer_add(&key, span_of(identity->path));
    size_t index = interner_add(&symbolizer->keys, buffer_span(&key)) - 1;
    *is_new = index == symbolizer->entries.count;
    if (*is_new) {
        struct entry *entry = memory_alloc(1, sizeof *entry);
        entry->binary = binary_create(identity, &symbolizer->search);
        entry->binary->index = index;
        locator_init(&entry->task.locator, entry->binary, symbolizer->options->locator);
        ARRAY_PUSH(&symbolizer->entries, entry);
        if (identity->kind == BINARY_FILE || identity->kind == BINARY_KERNEL_MODULE)
            offer_files(symbolizer, entry->binary, is_program);
    }
    return symbolizer->entries.items[index]->binary;
}

struct embedded_files *symbolizer_embedded(const struct symbolizer *symbolizer)
{
    return symbolizer->search.embedded;
}

struct binary *symbolizer_binary_at(const struct symbolizer *symbolizer, size_t index)
{
    return index < symbolizer->entries.count ? symbolizer->entries.items[index]->binary : NULL;
}

void symbolizer_use(struct symbolizer *symbolizer, struct binary *binary)
{
    struct entry *entry = symbolizer->entries.items[binary->index];
    if (!entry->is_used)
        binary_open(binary);
    entry->is_used = true;
}

void symbolizer_expect(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset)
{
    struct entry *entry = symbolizer->entries.items[binary->index];
    symbolizer_use(symbolizer, binary);
    /* A JIT's map is still being written, so it is read as late as can be. */
    if (binary->identity.kind != BINARY_JIT)
        prefetch_add(symbolizer->prefetch, &entry->task, offset);
}

void symbolizer_catch_up(struct symbolizer *symbolizer)
{
    prefetch_catch_up(symbolizer->prefetch);
    for (size_t i = 0; i < symbolizer->entries.count; i++) {
        struct entry *entry = symbolizer->entries.items[i];
        if (entry->is_used && entry->binary->identity.kind == BINARY_JIT && binary_open(entry->binary)) {
            locator_deinit(&entry->task.locator);
            locator_init(&entry->task.locator, entry->binary, symbolizer->options->locator);
        }
    }
}

const struct location *symbolizer_locate(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset)
{
    return locator_find(&symbolizer->entries.items[binary->index]->task.locator, offset);
}

bool symbolizer_looks_alike(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset, uint64_t other)
{
    prefetch_catch_up(symbolizer->prefetch);
    const struct location *a = symbolizer_locate(symbolizer, binary, offset);
    const struct location *b = symbolizer_locate(symbolizer, binary, other);
    bool is_alike = a->count == b->count && !symbolizer->options->addresses;
    for (size_t i = 0; is_alike && i < a->count; i++)
        is_alike = strcmp(a->frames[i].name, b->frames[i].name) == 0 && a->frames[i].file == b->frames[i].file &&
                   a->frames[i].line == b->frames[i].line;
    return is_alike;
}

static module_id module_of(struct profile *into, const struct binary *binary)
{
    const char *build_id = binary->file ? binary->file->build_id : binary->identity.build_id;
    /* The path that was found serves later readers best, unless it goes when the process does. */
    bool lasts = binary->file && binary->file->fd >= 0 && strncmp(binary->file->path, "/proc/", 6) != 0 &&
                 span_equal(span_basename(span_of(binary->file->path)), span_basename(span_of(binary->identity.path)));
    return profile_add_module(into, span_of(lasts ? binary->file->path : binary->identity.path), span_of(build_id));
}

static struct code_start code_of(const struct elf_file *file)
{
    for (size_t i = 0; file && i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        uint64_t into_page = segment->p_offset % SMALLEST_PAGE;
        if (segment->p_flags & PF_X)
            return (struct code_start){true, segment->p_offset - into_page, segment->p_vaddr - into_page};
    }
    return (struct code_start){0};
}

/* Adds what makes the profile's offsets of use without the file. */
static void describe_module(const struct symbolizer_options *options, struct profile *into, struct binary *binary,
                            bool is_named)
{
    bool is_listed = options->lists_unnamed && !is_named;
    if (binary->identity.kind == BINARY_FILE && binary->identity.path[0] != '[' && (is_listed || options->addresses))
        profile_describe_module(into, module_of(into, binary),
                                is_listed ? span_of(binary_short_name(binary)) : SPAN(""), code_of(binary->file));
}

bool symbolizer_add_frames(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset, struct profile *into,
                           struct frame_list *out)
{
    static const enum frame_kind kinds[] = {[BINARY_FILE] = FRAME_NATIVE,
                                            [BINARY_KERNEL] = FRAME_KERNEL,
                                            [BINARY_KERNEL_MODULE] = FRAME_KERNEL,
                                            [BINARY_JIT] = FRAME_JIT};
    const struct symbolizer_options *options = symbolizer->options;
    const struct location *location = symbolizer_locate(symbolizer, binary, offset);
    struct frame frame = {.module = options->modules ? module_of(into, binary) : 0,
                          .address = options->addresses ? offset : 0,
                          .has_address = options->addresses};
    for (size_t i = 0; i < location->count; i++) {
        const struct source_frame *source = &location->frames[i];
        struct span name = span_of(source->name);
        CLEANUP(buffer_deinit) struct buffer shown = {0};
        if (i == 0 && !location->is_named && options->show_addresses && binary->identity.kind != BINARY_FILE) {
            buffer_format(&shown, "%.*s <%jx>]", (int)name.size - 1, name.data, (uintmax_t)offset);
            name = buffer_span(&shown);
        }
        frame.name = profile_add_string(into, name);
        frame.file = source->file ? profile_add_string(into, span_of(source->file)) : 0;
        frame.line = source->line;
        frame.kind = i ? FRAME_INLINED : kinds[binary->identity.kind];
        ARRAY_PUSH(out, profile_add_frame(into, &frame));
    }
    describe_module(options, into, binary, location->is_named);
    return location->is_named;
}

void symbolizer_warn(const struct symbolizer *symbolizer, const char *input_name, const struct diagnostics *diagnostics)
{
    CLEANUP(buffer_deinit) struct buffer list = {0};
    size_t missing = 0;
    if (symbolizer->options->program && !symbolizer->has_offered_program)
        diagnostics_warn(diagnostics,
                         "%s: --binary has no effect: no file of the profile has the name or build-id of %s",
                         input_name, symbolizer->options->program);
    embedded_warn(symbolizer->search.embedded, input_name, diagnostics);
    for (size_t i = 0; i < symbolizer->entries.count; i++) {
        const struct entry *entry = symbolizer->entries.items[i];
        const struct binary *binary = entry->binary;
        if (!entry->is_used)
            continue;
        binary_warn(binary, entry->task.locator.debug_info, input_name, diagnostics);
        /* .NET maps assemblies as code, and they are no ELF files. */
        if (binary->state == BINARY_MISSING && binary->identity.kind == BINARY_FILE &&
            !span_ends_with(span_of(binary->identity.path), SPAN(".dll")) && binary->identity.path[0] != '[' &&
            ++missing <= MISSING_LISTED)
            buffer_format(&list, "%s%s", list.size ? ", " : "", binary->identity.path);
    }
    if (missing > MISSING_LISTED)
        buffer_format(&list, " and %zu more", missing - MISSING_LISTED);
    if (missing)
        diagnostics_warn(diagnostics, "%s: not found: %s; --symfs DIR says where the profiled system's files are",
                         input_name, buffer_text(&list));
}

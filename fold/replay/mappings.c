#include "fold/replay/mappings.h"

#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fold/replay/live_kernel.h"
#include "fold/replay/live_process.h"
#include "formats/recording/embedding.h"

#define VDSO_NAME "[vdso]"

void mapper_deinit(struct mapper *mapper)
{
    address_space_deinit(&mapper->modules);
}

static char *choose_kallsyms(const struct mapper *mapper)
{
    if (mapper->options->kallsyms)
        return memory_format("%s", mapper->options->kallsyms);
    int embedded = embedded_open(symbolizer_embedded(mapper->symbolizer), FILE_KALLSYMS, "");
    if (embedded >= 0)
        return memory_format("/proc/self/fd/%d", embedded);
    /* The kernel moves at each boot. A pipe is taken to be of this one; a file must say where its kernel stood. */
    bool can_place = mapper->kernel_address || (mapper->recording->is_stream && !mapper->profile_time);
    if (can_place && live_kernel_is_recorded(mapper->recording))
        return memory_format("/proc/kallsyms");
    char *cached = can_place ? search_cache_path(mapper->recording->kernel_build_id, "kallsyms") : NULL;
    if (cached && access(cached, R_OK) == 0)
        return cached;
    free(cached);
    return NULL;
}

struct binary *mapper_kernel(struct mapper *mapper)
{
    if (!mapper->kernel) {
        struct binary_identity identity = {BINARY_KERNEL, PERF_KERNEL_NAME, mapper->recording->kernel_build_id,
                                           .address = mapper->kernel_address, .reference = mapper->kernel_reference};
        bool is_new;
        mapper->kernel = symbolizer_binary(mapper->symbolizer, &identity, false, &is_new);
        if (is_new)
            mapper->kernel->kallsyms = choose_kallsyms(mapper);
    }
    return mapper->kernel;
}

struct site *mapper_kernel_site(struct mapper *mapper, struct sites *sites, uint64_t address)
{
    struct binary *kernel = mapper_kernel(mapper);
    const struct mapping *module = address_space_find(&mapper->modules, address);
    if (!module)
        return sites_in_binary(sites, kernel, address);
    if (!module->binary->kernel)
        module->binary->kernel = kernel;
    return sites_in_binary(sites, module->binary, address - module->binary->identity.address);
}

static bool is_anonymous(struct span path)
{
    static const char *const starts[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[heap", "[stack", "[anon"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts_with(path, span_of(starts[i])))
            return true;
    return path.size == 0;
}

static struct binary *jit_of(struct mapper *mapper, uint32_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    const struct recording *recording = mapper->recording;
    struct binary_identity identity = {BINARY_JIT, path, "", .pid = pid,
                                       .uid = recording->has_uid ? recording->uid : geteuid()};
    bool is_new;
    struct binary *binary = symbolizer_binary(mapper->symbolizer, &identity, false, &is_new);
    /* Only a pipe's processes can be taken to be the recorded ones. */
    if (is_new && !mapper->profile_time && !mapper->options->search.symfs)
        live_process_describe_jit(binary);
    return binary;
}

static void offer_vdso(const struct recording *recording, struct binary *binary, uint64_t start)
{
    /* A 32-bit process has another image. */
    if (start <= UINT32_MAX && !binary->identity.build_id[0])
        return;
    if (recording->vdso.size)
        binary_offer(binary, elf_file_from_image(VDSO_NAME, buffer_span(&recording->vdso)));
    else if (live_kernel_is_recorded(recording))
        binary_offer(binary, live_kernel_open_vdso(VDSO_NAME));
}

static struct binary *file_of(struct mapper *mapper, const struct record *record)
{
    const struct mapping_record *mapping = &record->mapping;
    CLEANUP(buffer_deinit) struct buffer build_id = {0};
    CLEANUP(buffer_deinit) struct buffer path = {0};
    buffer_add_hex_bytes(&build_id, mapping->build_id);
    buffer_add(&path,
               span_head(mapping->path, mapping->path.size -
                                            (span_ends_with(mapping->path, DELETED_SUFFIX) ? DELETED_SUFFIX.size : 0)));
    struct binary_identity identity = {
        .kind = mapping->in_kernel ? BINARY_KERNEL_MODULE : BINARY_FILE,
        .path = buffer_text(&path),
        .build_id = buffer_text(&build_id),
        .device = makedev(mapping->major, mapping->minor),
        .inode = mapping->inode,
        .generation = mapping->generation,
        .profile_time = mapper->profile_time,
        .address = mapping->in_kernel ? mapping->start : 0,
    };
    bool is_vdso = strcmp(identity.path, VDSO_NAME) == 0, is_new;
    if (is_vdso) {
        identity.address = mapping->start <= UINT32_MAX;
        identity.generation = !identity.address; /* only the 32-bit one is among the embedded files */
    }
    if (build_id.size == 0)
        identity.build_id = recording_build_id(mapper->recording, mapping->path);
    struct binary *binary = symbolizer_binary(mapper->symbolizer, &identity, false, &is_new);
    if (is_new && is_vdso)
        offer_vdso(mapper->recording, binary, mapping->start);
    else if (is_new && !mapping->in_kernel && !mapper->options->search.symfs && !binary_has_fitting_file(binary))
        live_process_offer_file(binary, record);
    return binary;
}

/* .NET maps its JIT code from a memfd, but a memfd may hold a whole program too. */
static struct binary *binary_of(struct mapper *mapper, const struct record *record)
{
    struct span path = record->mapping.path;
    if (is_anonymous(path))
        return jit_of(mapper, record->pid);
    struct binary *binary = file_of(mapper, record);
    return span_starts_with(path, SPAN("/memfd:")) && !binary_has_fitting_file(binary) ? jit_of(mapper, record->pid)
                                                                                       : binary;
}

void mapper_foresee(struct mapper *mapper, const struct record *record)
{
    if (record->mapping.is_code && !record->mapping.in_kernel)
        binary_of(mapper, record);
}

static void apply_kernel(struct mapper *mapper, const struct record *record, struct mapping mapping)
{
    struct span name = record->mapping.path;
    if (span_take(&name, SPAN(PERF_KERNEL_NAME))) {
        snprintf(mapper->kernel_reference, sizeof mapper->kernel_reference, "%.*s", SPAN_ARGS(name));
        mapper->kernel_address = record->mapping.offset;
    } else if (span_find(name, SPAN(".ko")) || span_starts_with(name, SPAN("["))) {
        mapping.binary = file_of(mapper, record);
        processes_map(mapper->processes, &mapper->modules, mapping);
    }
}

/* A program is never unloaded, so memory that takes the place of its code is a copy of it, as on huge pages. */
static bool is_moved_text(const struct address_space *space, const struct mapping *anonymous)
{
    const struct mapping *old = address_space_find(space, anonymous->start);
    return old && old->binary == space->program && old->binary->identity.kind == BINARY_FILE &&
           anonymous->end <= old->end;
}

void mapper_apply(struct mapper *mapper, const struct record *record)
{
    const struct mapping_record *from = &record->mapping;
    struct mapping mapping = {
        from->start, from->size > UINT64_MAX - from->start ? UINT64_MAX : from->start + from->size, from->offset, NULL};
    if (!from->is_code)
        return;
    if (from->in_kernel) {
        apply_kernel(mapper, record, mapping);
        return;
    }
    mapping.binary = binary_of(mapper, record);
    if (mapping.binary->identity.kind == BINARY_JIT)
        mapping.offset = mapping.start;
    else if (span_starts_with(from->path, SPAN("[")))
        mapping.offset = 0;
    struct address_space *space = &processes_thread(mapper->processes, record->pid, record->tid)->process->space;
    if (mapping.binary->identity.kind != BINARY_JIT || !is_moved_text(space, &mapping))
        processes_map(mapper->processes, space, mapping);
}

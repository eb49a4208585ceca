#include "fold/symbols/binary.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fold/symbols/elf_dynamic.h"
#include "fold/symbols/elf_symbols.h"
#include "fold/symbols/go_table.h"
#include "fold/symbols/text_symbols.h"
#include "formats/core/regular_file.h"
#include "formats/recording/embedding.h"

static char *copy_text(const char *text)
{
    return memory_format("%s", text ? text : "");
}

struct binary *binary_create(const struct binary_identity *identity, const struct search_options *search)
{
    struct binary *binary = memory_alloc(1, sizeof *binary);
    binary->identity = *identity;
    binary->identity.path = copy_text(identity->path);
    binary->identity.build_id = copy_text(identity->build_id);
    binary->identity.reference = copy_text(identity->reference);
    struct buffer key = {0};
    if (identity->kind == BINARY_JIT)
        buffer_add_decimal(&key, identity->pid);
    else
        embedding_add_key(&key, binary->identity.build_id, identity->inode, identity->generation,
                          span_of(binary->identity.path));
    binary->key = buffer_text(&key);
    binary->search = search;
    binary->map_fd = -1;
    pthread_mutex_init(&binary->lock, NULL);
    return binary;
}

static void drop_candidates(struct binary *binary)
{
    while (binary->candidates.count)
        elf_file_destroy(binary->candidates.items[--binary->candidates.count]);
}

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    drop_candidates(binary);
    free(binary->candidates.items);
    symbol_table_deinit(&binary->symbols);
    symbol_table_deinit(&binary->stubs);
    symbol_table_deinit(&binary->ranges);
    elf_file_destroy(binary->file);
    elf_file_destroy(binary->debug_file);
    elf_file_destroy(binary->mini_file);
    if (binary->map_fd >= 0)
        close(binary->map_fd);
    pthread_mutex_destroy(&binary->lock);
    free((char *)binary->identity.path);
    free((char *)binary->identity.build_id);
    free((char *)binary->identity.reference);
    free(binary->key);
    free(binary->kallsyms);
    free(binary->map_path);
    free(binary);
}

void binary_offer(struct binary *binary, struct elf_file *file)
{
    if (file && binary->state == BINARY_UNOPENED)
        ARRAY_PUSH(&binary->candidates, file);
    else
        elf_file_destroy(file);
}

/* Without a build-id, only a file on the recorded device can be told to be another. File systems reuse an inode's
 * number at once, so its generation counts too. */
static bool is_replaced(const struct binary_identity *identity, const struct elf_file *file)
{
    if (!identity->inode || file->status.st_dev != identity->device)
        return false;
    long generation = 0;
    return file->status.st_ino != identity->inode ||
           (identity->generation && ioctl(file->fd, FS_IOC_GETVERSION, &generation) == 0 &&
            (uint32_t)generation != (uint32_t)identity->generation);
}

static bool fits(const struct binary_identity *identity, const struct elf_file *file)
{
    return identity->build_id[0] ? build_ids_agree(identity->build_id, file->build_id) : !is_replaced(identity, file);
}

bool binary_has_fitting_file(const struct binary *binary)
{
    for (size_t i = 0; i < binary->candidates.count; i++)
        if (fits(&binary->identity, binary->candidates.items[i]))
            return true;
    return binary->state == BINARY_FOUND || embedded_has(binary->search->embedded, FILE_MAPPED, binary->key);
}

static struct elf_file *open_embedded(const struct binary *binary, enum file_role role)
{
    return search_embedded(binary->search, role, binary->key, binary->identity.build_id, binary->identity.path);
}

/* A debug file has names but no code, unless it is the whole unstripped file. */
static void open_debug_file_alone(struct binary *binary)
{
    struct elf_file *found = open_embedded(binary, FILE_DEBUG);
    found = found ? found : search_orphan_debug_file(binary->search, binary->identity.build_id, binary->identity.path);
    if (found && elf_file_section(found, ".text", NULL)) {
        binary->file = found;
    } else if (found) {
        elf_file_restore_segments(found);
        binary->debug_file = found;
    }
}

static int detail_of(const struct elf_file *file)
{
    return elf_file_has_debug(file, "info") ? 2 : elf_file_section(file, ".symtab", NULL) != NULL;
}

static void open_file(struct binary *binary)
{
    const struct binary_identity *identity = &binary->identity;
    binary->file = open_embedded(binary, FILE_MAPPED);
    bool is_embedded = binary->file;
    for (size_t i = 0; i < binary->candidates.count; i++) {
        struct elf_file *file = binary->candidates.items[i];
        /* Only a build-id can vouch for a less stripped copy of an embedded file. */
        bool is_better =
            !binary->file || (is_embedded && identity->build_id[0] && detail_of(file) > detail_of(binary->file));
        if (is_better && fits(identity, file)) {
            binary->candidates.items[i] = binary->file;
            binary->file = file;
        }
    }
    if (!binary->file)
        binary->file = search_by_build_id(binary->search, identity->build_id);
    if (!binary->file && identity->kind == BINARY_FILE)
        open_debug_file_alone(binary);
    binary->state = binary->file ? BINARY_FOUND : binary->candidates.count ? BINARY_CHANGED : BINARY_MISSING;
    binary->is_newer = binary->file && !is_embedded && !identity->build_id[0] && identity->profile_time &&
                       binary->file->status.st_mtime > identity->profile_time;
    drop_candidates(binary);
}

/* Anyone may write to /tmp, so the map must be the profiled user's or root's. */
static bool open_map(struct binary *binary)
{
    struct stat status;
    int embedded = binary->has_embedded_map ? -1 : embedded_open(binary->search->embedded, FILE_PERF_MAP, binary->key);
    if (embedded >= 0) {
        if (binary->map_fd >= 0)
            close(binary->map_fd);
        binary->map_fd = fcntl(embedded, F_DUPFD_CLOEXEC, 0);
        binary->map_size = 0;
        binary->identity.uid = geteuid();
        binary->has_embedded_map = true;
    }
    if (binary->map_fd < 0) {
        binary->map_fd = regular_file_open(binary->map_path ? binary->map_path : binary->identity.path, &status);
        if (binary->map_fd < 0 && binary->search->symfs) {
            char *path = memory_format("%s%s", binary->search->symfs, binary->identity.path);
            binary->map_fd = regular_file_open(path, &status);
            free(path);
        }
    }
    binary->state = BINARY_MISSING;
    if (binary->map_fd < 0 || fstat(binary->map_fd, &status) != 0)
        return false;
    binary->state = status.st_uid == 0 || status.st_uid == binary->identity.uid ? BINARY_FOUND : BINARY_UNTRUSTED;
    if (binary->state != BINARY_FOUND || status.st_size == binary->map_size)
        return false;
    binary->map_size = status.st_size;
    symbol_table_deinit(&binary->symbols);
    perf_map_read(&binary->symbols, binary->map_fd);
    return true;
}

bool binary_open(struct binary *binary)
{
    if (binary->identity.kind == BINARY_JIT)
        return open_map(binary);
    if (binary->state == BINARY_UNOPENED && binary->identity.kind == BINARY_KERNEL)
        binary->state = binary->kallsyms ? BINARY_FOUND : BINARY_MISSING;
    if (binary->state == BINARY_UNOPENED)
        open_file(binary);
    return false;
}

static void load_file_symbols(struct binary *binary)
{
    const struct elf_file *file = binary->file;
    bool has_symtab = elf_file_section(file, ".symtab", NULL);
    if (!has_symtab || !elf_file_has_debug(file, "info"))
        binary->debug_file =
            open_embedded(binary, FILE_DEBUG) ?: search_debug_file(binary->search, file, binary->identity.path);
    elf_add_symbols(&binary->symbols, file);
    if (!has_symtab && binary->debug_file)
        elf_add_symbols(&binary->symbols, binary->debug_file);
    if (!has_symtab && !binary->debug_file) {
        struct go_table go = go_table_of(file);
        go_table_add_symbols(&go, &binary->symbols);
        binary->mini_file = elf_open_mini_debug_info(file);
    }
    if (binary->mini_file)
        elf_add_symbols(&binary->symbols, binary->mini_file);
    symbol_table_sort(&binary->symbols);
    elf_end_open_symbols(&binary->symbols, file);
    elf_add_plt_stubs(&binary->stubs, file, &binary->symbols);
    symbol_table_sort(&binary->stubs);
    binary->is_go = elf_file_is_go(file);
    if (binary->identity.path[0] != '[' && elf_dynamic_soname(file)[0])
        binary->short_name = elf_dynamic_soname(file);
}

static void load_debug_symbols(struct binary *binary)
{
    elf_add_symbols(&binary->symbols, binary->debug_file);
    symbol_table_sort(&binary->symbols);
    binary->is_go = elf_file_is_go(binary->debug_file);
}

static void load_kernel_symbols(struct binary *binary)
{
    uint64_t reference = kallsyms_read(&binary->symbols, binary->kallsyms, binary->identity.reference);
    binary->slide = reference && binary->identity.address ? binary->identity.address - reference : 0;
    symbol_table_sort(&binary->symbols);
}

static void load_symbols(struct binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (!binary->has_symbols) {
        binary->has_symbols = true;
        binary->short_name = span_basename(span_of(binary->identity.path)).data;
        if (binary->file)
            load_file_symbols(binary);
        else if (binary->debug_file)
            load_debug_symbols(binary);
        else if (binary->kallsyms)
            load_kernel_symbols(binary);
    }
    pthread_mutex_unlock(&binary->lock);
}

const struct symbol_table *binary_unwind_ranges(struct binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (!binary->has_ranges) {
        binary->has_ranges = true;
        elf_add_unwind_ranges(&binary->ranges, binary->file);
        symbol_table_sort(&binary->ranges);
    }
    pthread_mutex_unlock(&binary->lock);
    return &binary->ranges;
}

static const struct symbol *unwind_range_at(struct binary *binary, uint64_t address)
{
    return symbol_table_find(binary_unwind_ranges(binary), address);
}

bool binary_address_at(struct binary *binary, uint64_t offset, uint64_t *address)
{
    const struct elf_file *file = binary->file ? binary->file : binary->debug_file;
    return file && elf_file_address_at(file, offset, address);
}

static const struct symbol *file_symbol_at(struct binary *binary, uint64_t offset)
{
    uint64_t address;
    if (!binary_address_at(binary, offset, &address))
        return NULL;
    const struct symbol *symbol = symbol_table_find(&binary->stubs, address);
    if (symbol)
        return symbol;
    symbol = symbol_table_find(&binary->symbols, address);
    /* A symbol without a size must not swallow the stripped functions that follow it. */
    if (symbol && symbol->is_open && !binary->file)
        return address == symbol->start ? symbol : NULL;
    const struct symbol *range = symbol && symbol->is_open ? unwind_range_at(binary, address) : NULL;
    return range && range->start > symbol->start ? NULL : symbol;
}

const struct symbol_table *binary_symbols(struct binary *binary)
{
    load_symbols(binary);
    return &binary->symbols;
}

const struct symbol *binary_symbol_at(struct binary *binary, uint64_t offset)
{
    load_symbols(binary);
    if (binary->identity.kind == BINARY_KERNEL || binary->identity.kind == BINARY_JIT)
        return symbol_table_find(&binary->symbols, offset - binary->slide);
    if (binary->kernel) {
        /* Modules load elsewhere at each boot, so kallsyms names them only if the kernel has not moved. */
        load_symbols(binary->kernel);
        const struct symbol *symbol = symbol_table_find(&binary->kernel->symbols, binary->identity.address + offset);
        if (symbol && binary->kernel->slide == 0 && symbol->start >= binary->identity.address)
            return symbol;
    }
    return file_symbol_at(binary, offset);
}

bool binary_function_start(struct binary *binary, uint64_t offset, uint64_t *start)
{
    uint64_t address;
    if (!binary->file || !elf_file_address_at(binary->file, offset, &address))
        return false;
    const struct symbol *function = binary_symbol_at(binary, offset);
    function = function ? function : unwind_range_at(binary, address);
    if (!function || address - function->start > offset)
        return false;
    *start = offset - (address - function->start);
    return true;
}

const struct elf_file *binary_debug_file(struct binary *binary)
{
    load_symbols(binary);
    return binary->debug_file ? binary->debug_file : binary->file;
}

const char *binary_short_name(struct binary *binary)
{
    load_symbols(binary);
    return binary->short_name;
}

bool binary_is_go(struct binary *binary)
{
    load_symbols(binary);
    return binary->is_go;
}

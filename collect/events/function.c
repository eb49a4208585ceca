#include "collect/events/function.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "collect/target/launch.h"
#include "collect/target/synthesize.h"

void function_deinit(struct function *function)
{
    free(function->path);
    free(function->offsets.items);
}

/* "libc" names libc.so.6, but neither libcap.so.2 nor the linker script libc.so. */
static bool names_library(struct span wanted, struct span file)
{
    struct span version_start = span_find(wanted, SPAN(".so")) ? SPAN(".") : SPAN(".so.");
    return span_take(&file, wanted) && (file.size == 0 || span_starts_with(file, version_start));
}

static char *find_mapped_library(pid_t pid, struct span wanted)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(&text, "/proc/%d/maps", pid);
    struct perf_mapping mapping;
    for (struct span maps = buffer_span(&text); synthesize_next_mapping(&maps, &mapping);) {
        struct span file = span_basename(mapping.path);
        bool is_unversioned = span_take(&file, wanted) && span_equal(file, SPAN(".so"));
        if (is_unversioned || names_library(wanted, span_basename(mapping.path)))
            return memory_format("/proc/%d/root%.*s", pid, SPAN_ARGS(mapping.path));
    }
    return NULL;
}

static char *find_in_folder(struct span folder, struct span wanted)
{
    CLEANUP(buffer_deinit) struct buffer names = {0};
    char *path = memory_copy(folder.data, folder.size);
    procfs_list(&names, path);
    free(path);
    for (struct span rest = buffer_span(&names), name; span_take_field(&rest, '\n', &name);)
        if (names_library(wanted, name))
            return memory_format("%.*s/%.*s", SPAN_ARGS(folder), SPAN_ARGS(name));
    return NULL;
}

/* Where the dynamic linker is likely to look: the folder of our own libc stands for the system's. */
static char *find_installed_library(struct span wanted)
{
    CLEANUP(buffer_deinit) struct buffer folders = {0};
    const char *extra = getenv("LD_LIBRARY_PATH");
    char *libc = find_mapped_library(getpid(), SPAN("libc")), *found = NULL;
    buffer_format(&folders, "%s:/usr/local/lib:", extra ? extra : "");
    if (libc)
        buffer_add(&folders, span_between(libc, strrchr(libc, '/')));
    free(libc);
    for (struct span rest = buffer_span(&folders), folder; !found && span_take_field(&rest, ':', &folder);)
        found = folder.size ? find_in_folder(folder, wanted) : NULL;
    return found;
}

static char *find_file(struct span file, const struct target *target)
{
    bool is_attached = target && target->scope == SCOPE_PROCESSES;
    if (file.size == 0 && is_attached)
        return memory_format("/proc/%d/exe", target->pids.items[0]);
    if (file.size == 0)
        return target && target->scope == SCOPE_PROGRAM ? launch_find_program(target->command[0]) : NULL;
    char *path = memory_copy(file.data, file.size);
    if (strchr(path, '/') || access(path, F_OK) == 0)
        return path;
    char *found = is_attached ? find_mapped_library(target->pids.items[0], file) : find_installed_library(file);
    found = found ?: launch_find_program(path);
    free(path);
    return found;
}

static void add_address(struct function *function, Elf *elf, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz)
            continue;
        uint64_t offset = address - segment.p_vaddr + segment.p_offset;
        for (size_t k = 0; k < function->offsets.count; k++)
            if (function->offsets.items[k] == offset)
                return;
        ARRAY_PUSH(&function->offsets, offset);
    }
}

/* A compiler's specialised copy, such as parse.constprop.0, is called in place of parse. Its parse.cold and
 * parse.part.0 are entered from parse, and would count a call twice. */
static bool names_function(struct span wanted, const char *symbol_name)
{
    struct span rest = span_of(symbol_name);
    if (!span_take(&rest, wanted))
        return false;
    bool is_copy = span_starts_with(rest, SPAN(".constprop.")) || span_starts_with(rest, SPAN(".isra.")) ||
                   span_starts_with(rest, SPAN(".lto_priv.")) || span_starts_with(rest, SPAN(".llvm."));
    return rest.size == 0 || rest.data[0] == '@' || (is_copy && !span_find(rest, SPAN(".cold")));
}

/* Returns whether the name is that of an indirect function. */
static bool search_symbols(struct function *function, Elf *elf, struct span name)
{
    bool is_indirect = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *symbol_name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (symbol.st_shndx == SHN_UNDEF || !symbol_name || !names_function(name, symbol_name))
                continue;
            is_indirect |= GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                add_address(function, elf, symbol.st_value);
        }
    }
    return is_indirect;
}

static bool search_file(struct function *function, struct span name, struct error *error)
{
    int fd = open(function->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_system(error, errno, "cannot read %s", function->path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_elf = elf && elf_kind(elf) == ELF_K_ELF;
    bool is_indirect = is_elf && search_symbols(function, elf, name);
    elf_end(elf);
    close(fd);
    if (!is_elf)
        return error_set(error, "%s is not an ELF file; name the one that has the function, after @", function->path);
    if (is_indirect)
        return error_set(error,
                         "%.*s only chooses one of several versions for this processor, and is not itself called",
                         SPAN_ARGS(name));
    return function->offsets.count ||
           error_set(error,
                     "%s has no such function. If it is in a library, add @FILE, as in call:malloc@libc; a C++ or Rust "
                     "name is written as `nm` shows it",
                     function->path);
}

bool function_find(struct function *function, struct span text, const struct target *target, struct error *error)
{
    struct span name = SPAN("");
    span_take_field(&text, '@', &name);
    if (name.size == 0)
        return error_usage(error, "write call:FUNCTION or call:FUNCTION@FILE");
    function->path = find_file(text, target);
    if (!function->path)
        return error_set(error, "cannot find the function's file; give its path, as in call:FUNCTION@./FILE");
    return search_file(function, name, error);
}

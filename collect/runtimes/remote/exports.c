#include "collect/runtimes/remote/exports.h"

#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/target/mapped_file.h"
#include "collect/target/synthesize.h"
#include "formats/recording/embedding.h"

/* What is added to the file's own addresses in the process. False unless the mapping starts a segment: V8 maps a part
 * of its code a second time. */
static bool find_bias(Elf *elf, const struct perf_mapping *code, uint64_t *bias)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && code->offset < segment.p_offset + segment.p_filesz) {
            *bias = code->start - code->offset + segment.p_offset - segment.p_vaddr;
            return code->offset <= segment.p_offset;
        }
    }
    return false;
}

/* A program that links to a library may hold a copy of its data, which is then the one in use. So the first file that
 * defines a symbol counts, as for the dynamic loader. */
static void add_exports(Elf *elf, uint64_t bias, const struct export_list *list, uint64_t *addresses)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *symbols =
            gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *name = symbol.st_shndx ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
            for (size_t wanted = 0; name && wanted < list->count; wanted++)
                if (!addresses[wanted] && strcmp(name, list->names[wanted]) == 0)
                    addresses[wanted] = symbol.st_value + bias;
        }
    }
}

/* Returns NULL, or why the file is of no use. */
static const char *read_exports(pid_t pid, const struct perf_mapping *code, const struct export_list *list,
                                uint64_t *addresses)
{
    struct stat status;
    int fd = mapped_file_open((uint32_t)pid, code, &status);
    if (fd < 0)
        return span_ends_with(code->path, DELETED_SUFFIX) ? "its file has been replaced" : NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool is_narrow = gelf_getclass(elf) == ELFCLASS32;
    uint64_t bias;
    if (gelf_getclass(elf) == ELFCLASS64 && find_bias(elf, code, &bias))
        add_exports(elf, bias, list, addresses);
    elf_end(elf);
    close(fd);
    return is_narrow ? "it is a 32-bit program" : NULL;
}

const char *exports_find(pid_t pid, const struct export_list *list, uint64_t *addresses, struct buffer *path)
{
    CLEANUP(buffer_deinit) struct buffer maps = {0};
    const char *reason = NULL;
    struct perf_mapping mapping;
    synthesize_read_maps(&maps, (uint32_t)pid, (uint32_t)pid);
    for (struct span rest = buffer_span(&maps);
         !reason && !addresses[list->count - 1] && synthesize_next_mapping(&rest, &mapping);) {
        if (!(mapping.protection & PROT_EXEC) || !list->may_have(mapping.path))
            continue;
        path->size = 0;
        buffer_add(path, mapping.path);
        reason = read_exports(pid, &mapping, list, addresses);
    }
    return reason;
}

#include "collect/target/moved_text.h"

#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/core/memory.h"
#include "formats/core/regular_file.h"

/* `bias` is from the file's addresses to the process's. */
static bool find_code_offset(Elf *elf, uint64_t bias, const struct perf_mapping *mapping, uint64_t *offset)
{
    GElf_Phdr code;
    for (int i = 0; gelf_getphdr(elf, i, &code); i++) {
        uint64_t start = code.p_vaddr + bias;
        *offset = mapping->start - start + code.p_offset;
        if (code.p_type == PT_LOAD && (code.p_flags & PF_X) && mapping->start < start + code.p_filesz &&
            start < mapping->start + mapping->size && (int64_t)*offset >= 0)
            return true;
    }
    return false;
}

static bool find_offset(Elf *elf, const struct perf_mapping *mapping, const struct perf_mapping *neighbour,
                        uint64_t *offset)
{
    /* Where two segments share a page of the file, a mapping that starts with it is the second one's. */
    uint64_t bias = 0, page = (uint64_t)getpagesize();
    bool is_loaded = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_offset / page * page <= neighbour->offset &&
            neighbour->offset < segment.p_offset + segment.p_filesz && !(is_loaded && neighbour->offset == 0)) {
            bias = neighbour->start - neighbour->offset + segment.p_offset - segment.p_vaddr;
            is_loaded = true;
        }
    }
    return is_loaded && find_code_offset(elf, bias, mapping, offset);
}

bool moved_text_restore(uint32_t tid, struct perf_mapping *mapping, const struct perf_mapping *neighbour)
{
    char *path = memory_format("/proc/%u/root%.*s", tid, SPAN_ARGS(neighbour->path));
    struct stat status;
    int fd = regular_file_open(path, &status);
    free(path);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    struct perf_mapping restored = *neighbour;
    bool is_text = status.st_ino == neighbour->inode && find_offset(elf, mapping, neighbour, &restored.offset);
    elf_end(elf);
    close(fd);
    restored.start = mapping->start;
    restored.size = mapping->size;
    restored.protection = mapping->protection;
    *mapping = is_text ? restored : *mapping;
    return is_text;
}

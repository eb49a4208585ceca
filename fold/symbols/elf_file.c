#include "fold/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/core/buffer.h"
#include "formats/core/regular_file.h"

enum {
    COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    MAX_COMPRESSION_RATIO = 1024,
};

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static struct elf_file *finish(struct elf_file *file, const char *path)
{
    file->path = memory_copy(path, strlen(path));
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header)) {
        elf_file_destroy(file);
        return NULL;
    }
    file->bytes.data = elf_rawfile(file->elf, &file->bytes.size);
    if (!file->bytes.data)
        file->bytes = SPAN("");
    size_t count = 0;
    elf_getphdrnum(file->elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            ARRAY_PUSH(&file->segments, segment);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    struct buffer hex = {0};
    if (size > 0)
        buffer_add_hex_bytes(&hex, (struct span){id, (size_t)size});
    file->build_id = buffer_text(&hex);
    return file;
}

static struct elf_file *from_descriptor(const char *path, int fd, const struct stat *status)
{
    if (fd < 0)
        return NULL;
    struct elf_file *file = memory_alloc(1, sizeof *file);
    file->fd = fd;
    file->status = *status;
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    return finish(file, path);
}

struct elf_file *elf_file_open(const char *path)
{
    struct stat status;
    return from_descriptor(path, regular_file_open(path, &status), &status);
}

struct elf_file *elf_file_from_descriptor(const char *name, int fd)
{
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 ? from_descriptor(name, fcntl(fd, F_DUPFD_CLOEXEC, 0), &status) : NULL;
}

struct elf_file *elf_file_from_image(const char *name, struct span image)
{
    struct elf_file *file = memory_alloc(1, sizeof *file);
    file->fd = -1;
    file->image = memory_copy(image.data, image.size);
    file->elf = elf_memory(file->image, image.size);
    return finish(file, name);
}

struct elf_file *elf_file_duplicate(const struct elf_file *file)
{
    if (file->image)
        return elf_file_from_image(file->path, file->bytes);
    return elf_file_from_descriptor(file->path, file->fd);
}

void elf_file_destroy(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
    free(file->image);
    free(file->build_id);
    free(file->segments.items);
    arena_deinit(&file->inflated);
    free(file);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *found = gelf_getshdr(section, header) ? elf_strptr(file->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header->sh_type != SHT_NOBITS && header->sh_size)
            return section;
    }
    return NULL;
}

struct span elf_file_section_bytes(const struct elf_file *file, const char *name, uint64_t *address)
{
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return SPAN("");
    if (address)
        *address = header.sh_addr;
    return span_head(span_after(file->bytes, header.sh_offset), header.sh_size);
}

void elf_file_hide_section(struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, name, &header);
    if (section && (header.sh_flags & SHF_COMPRESSED)) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

/* libelf does this itself only from version 0.189 on, and only if it was built with zstd. */
static void inflate_zstd(struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_BY_ZSTD)
        return;
    struct span packed = span_after(span_head(span_after(file->bytes, header.sh_offset), header.sh_size),
                                    gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
    if (!raw || !data || packing.ch_size / MAX_COMPRESSION_RATIO > packed.size)
        return;
    void *bytes = arena_alloc(&file->inflated, packing.ch_size);
    if (ZSTD_decompress(bytes, packing.ch_size, packed.data, packed.size) != packing.ch_size)
        return;
    raw->d_buf = data->d_buf = bytes;
    raw->d_size = data->d_size = packing.ch_size;
    raw->d_type = data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

Dwarf *elf_file_begin_dwarf(struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        inflate_zstd(file, section);
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

bool elf_file_has_debug(const struct elf_file *file, const char *name)
{
    char plain[32], compressed[32];
    snprintf(plain, sizeof plain, ".debug_%s", name);
    snprintf(compressed, sizeof compressed, ".zdebug_%s", name);
    return elf_file_section(file, plain, NULL) || elf_file_section(file, compressed, NULL);
}

bool elf_file_is_go(const struct elf_file *file)
{
    return elf_file_section(file, ".note.go.buildid", NULL) || elf_file_section(file, ".gopclntab", NULL);
}

void elf_file_restore_segments(struct elf_file *file)
{
    /* eu-strip leaves them as they were. */
    for (size_t i = 0; i < file->segments.count; i++)
        if ((file->segments.items[i].p_flags & PF_X) &&
            file->segments.items[i].p_filesz == file->segments.items[i].p_memsz)
            return;
    uint64_t end = 0;
    for (size_t i = 0; i < file->segments.count; i++) {
        GElf_Phdr *segment = &file->segments.items[i];
        segment->p_offset = end + (segment->p_vaddr - end) % (segment->p_align ? segment->p_align : 1);
        segment->p_filesz = segment->p_memsz;
        end = segment->p_offset + segment->p_filesz;
        /* How much of a writable one was in the file is not known, so nothing after it can be placed. */
        if (segment->p_flags & PF_W)
            file->segments.count = i + 1;
    }
}

bool elf_file_address_at(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    /* A kernel module has no segments; its symbols count from the start of its text, as a mapping's offsets do. */
    *address = offset;
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return file->header.e_type == ET_REL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        if (address - segment->p_vaddr < segment->p_filesz) {
            *offset = address - segment->p_vaddr + segment->p_offset;
            return true;
        }
    }
    return false;
}

#include "render/views/reports/code_file.h"

#include <gelf.h>
#include <stdlib.h>

#include "formats/core/bisect.h"
#include "formats/core/buffer.h"
#include "formats/core/elf_note.h"

struct build_id_search {
    struct span build_id;
    bool met_another;
};

static Elf *open_elf(struct span bytes)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes.data, bytes.size);
    if (elf && elf_kind(elf) == ELF_K_ELF)
        return elf;
    elf_end(elf);
    return NULL;
}

static void add_build_id(struct buffer *out, Elf *elf, struct span bytes)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment) && !out->size; i++) {
        struct span contents = span_head(span_after(bytes, segment.p_offset), segment.p_filesz);
        if (segment.p_type == PT_NOTE)
            buffer_add_hex_bytes(out, elf_note_build_id(contents, segment.p_align));
    }
}

/* perf pads a short build-id with zeros, and cuts a long one. */
static bool has_build_id(void *context, struct span bytes)
{
    struct build_id_search *search = context;
    Elf *elf = open_elf(bytes);
    if (!elf)
        return false;
    CLEANUP(buffer_deinit) struct buffer found = {0};
    add_build_id(&found, elf, bytes);
    elf_end(elf);
    bool same =
        !search->build_id.size ||
        (found.size && span_starts_with(search->build_id, span_head(buffer_span(&found), search->build_id.size)));
    search->met_another |= !same;
    return same;
}

static void add_symbol(struct code_file *binary, const GElf_Sym *symbol, const char *name)
{
    for (size_t i = 0; i < binary->segments.count; i++) {
        struct code_range segment = binary->segments.items[i];
        uint64_t into = symbol->st_value - segment.address;
        if (into < segment.size && symbol->st_size <= segment.size - into)
            ARRAY_PUSH(&binary->symbols,
                       (struct code_range){segment.offset + into, symbol->st_size, symbol->st_value, name});
    }
}

static int compare_symbols(const void *a, const void *b)
{
    const struct code_range *first = a, *second = b;
    return first->offset != second->offset ? COMPARE(first->offset, second->offset) : strcmp(first->name, second->name);
}

static void read_symbols(struct code_file *binary)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
            int type = GELF_ST_TYPE(symbol.st_info);
            if (name && symbol.st_size && symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
                add_symbol(binary, &symbol, name);
        }
    }
    memory_sort(binary->symbols.items, binary->symbols.count, sizeof binary->symbols.items[0], compare_symbols);
}

enum code_file_outcome code_file_init(struct code_file *binary, struct span path, struct span build_id,
                                      const struct option_texts *folders)
{
    struct build_id_search search = {build_id, false};
    GElf_Ehdr header;
    if (!named_file_find(&binary->file, path, folders, has_build_id, &search))
        return search.met_another ? CODE_FILE_DIFFERENT : CODE_FILE_MISSING;
    binary->elf = open_elf(binary->file.bytes);
    if (!gelf_getehdr(binary->elf, &header))
        return CODE_FILE_MISSING;
    binary->machine = header.e_machine;
    size_t size = binary->file.bytes.size;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_offset <= size &&
            segment.p_filesz <= size - segment.p_offset)
            ARRAY_PUSH(&binary->segments,
                       (struct code_range){segment.p_offset, segment.p_filesz, segment.p_vaddr, NULL});
    read_symbols(binary);
    return CODE_FILE_FOUND;
}

void code_file_deinit(struct code_file *binary)
{
    elf_end(binary->elf);
    named_file_deinit(&binary->file);
    free(binary->segments.items);
    free(binary->symbols.items);
}

const struct code_range *code_file_segment_at(const struct code_file *binary, uint64_t offset)
{
    for (size_t i = 0; i < binary->segments.count; i++)
        if (offset - binary->segments.items[i].offset < binary->segments.items[i].size)
            return &binary->segments.items[i];
    return NULL;
}

const struct code_range *code_file_symbol_at(const struct code_file *binary, uint64_t offset)
{
    size_t low = BISECT(binary->symbols.count, i, binary->symbols.items[i].offset <= offset);
    const struct code_range *symbol = low ? &binary->symbols.items[low - 1] : NULL;
    return symbol && offset - symbol->offset < symbol->size ? symbol : NULL;
}

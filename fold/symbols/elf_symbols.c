#include "fold/symbols/elf_symbols.h"

#include <lzma.h>
#include <stdlib.h>

#include "fold/symbols/elf_dynamic.h"
#include "formats/core/arch/arch.h"
#include "formats/core/buffer.h"
#include "formats/core/cursor.h"
#include "formats/core/limits.h"
#include "formats/core/map.h"

enum {
    PLT_STUB = 16,
    LONGEST_INNER_JUMP = 256,
    XZ_STEP = 1 << 20
};

static bool code_section(const struct elf_file *file, size_t index, GElf_Shdr *header)
{
    Elf_Scn *section = index != SHN_UNDEF && index < SHN_LORESERVE ? elf_getscn(file->elf, index) : NULL;
    return section && gelf_getshdr(section, header) && (header->sh_flags & SHF_EXECINSTR);
}

static bool may_be_code(const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    return entry->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

/* Adds it if it starts in the code from `from` to `to`. */
static void add_symbol(struct symbol_table *table, const struct elf_file *file, const GElf_Sym *entry, const char *name,
                       uint64_t from, uint64_t to)
{
    bool is_label = GELF_ST_TYPE(entry->st_info) == STT_NOTYPE;
    uint64_t start = file->header.e_machine == EM_ARM ? entry->st_value & ~1ULL : entry->st_value;
    /* ARM marks runs of code and data with "$a" and the like, and annobin leaves ".annobin_..." labels. */
    if (!name || !name[0] || (is_label && (name[0] == '$' || name[0] == '.')) || start - from >= to - from)
        return;
    ARRAY_PUSH(&table->symbols, (struct symbol){
                                    .start = start,
                                    .size = entry->st_size ? entry->st_size : to - start,
                                    .name = name,
                                    .rank = 2U * is_label + (GELF_ST_BIND(entry->st_info) == STB_LOCAL),
                                    .is_open = entry->st_size == 0,
                                });
}

static void add_table(struct symbol_table *table, const struct elf_file *file, Elf_Scn *section, size_t names_index)
{
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Scn *text = elf_file_section(file, ".text", NULL);
    GElf_Sym entry;
    GElf_Shdr home = {0};
    size_t home_index = SHN_UNDEF;
    bool in_code = false;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        if (!may_be_code(&entry))
            continue;
        if (entry.st_shndx != home_index) {
            home_index = entry.st_shndx;
            in_code = code_section(file, home_index, &home) &&
                      (file->header.e_type != ET_REL || home_index == elf_ndxscn(text));
        }
        if (in_code)
            add_symbol(table, file, &entry, elf_strptr(file->elf, names_index, entry.st_name), home.sh_addr,
                       home.sh_addr + home.sh_size);
    }
}

static void add_exports(struct symbol_table *table, const struct elf_file *file)
{
    Elf_Data *data = elf_dynamic_symbols(file);
    struct span names = elf_dynamic_strings(file);
    GElf_Sym entry;
    for (size_t k = 0; k < file->segments.count; k++) {
        const GElf_Phdr *code = &file->segments.items[k];
        for (int i = 0; (code->p_flags & PF_X) && gelf_getsym(data, i, &entry); i++)
            if (may_be_code(&entry))
                add_symbol(table, file, &entry, elf_dynamic_string_at(names, entry.st_name), code->p_vaddr,
                           code->p_vaddr + code->p_filesz);
    }
}

void elf_add_symbols(struct symbol_table *table, const struct elf_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_table(table, file, section, header.sh_link);
    if (!elf_nextscn(file->elf, NULL))
        add_exports(table, file);
}

/* Up to the first way out that no branch passes. A jump through a register may be a switch, and a long one is taken for
 * a tail call. */
static uint64_t function_size(const struct arch *arch, struct span code)
{
    struct instruction instruction;
    for (uint64_t at = 0, furthest = 0; arch->decode(span_after(code, at), at, &instruction); at += instruction.size) {
        enum flow flow = instruction.flow;
        bool is_inner = flow == FLOW_BRANCH || (flow == FLOW_JUMP && instruction.target - at < LONGEST_INNER_JUMP);
        if (is_inner && instruction.is_direct && instruction.target < code.size && instruction.target > furthest)
            furthest = instruction.target;
        bool is_switch = flow == FLOW_JUMP && !instruction.is_direct && !instruction.target;
        if (flow >= FLOW_JUMP && !is_switch && furthest <= at)
            return at + instruction.size;
    }
    return code.size;
}

void elf_end_open_symbols(struct symbol_table *table, const struct elf_file *file)
{
    const struct arch *arch = arch_of_machine(file->header.e_machine);
    for (size_t i = 0; arch && arch->decode && i < table->symbols.count; i++) {
        struct symbol *symbol = &table->symbols.items[i];
        uint64_t offset;
        if (symbol->is_open && elf_file_offset_of(file, symbol->start, &offset))
            symbol->size = function_size(arch, span_head(span_after(file->bytes, offset), symbol->size));
    }
}

static void map_relocations(struct map *names, const struct elf_file *file, const char *section_name,
                            const struct symbol_table *functions)
{
    GElf_Shdr header, symbols_header;
    Elf_Scn *section = elf_file_section(file, section_name, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    Elf_Scn *symbols_section = data ? elf_getscn(file->elf, header.sh_link) : NULL;
    Elf_Data *symbols =
        symbols_section && gelf_getshdr(symbols_section, &symbols_header) ? elf_getdata(symbols_section, NULL) : NULL;
    bool all_are_calls = strcmp(section_name, ".rela.plt") == 0;
    GElf_Rela relocation;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        const char *name = NULL;
        if (GELF_R_SYM(relocation.r_info) && symbols &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &entry)) {
            name = elf_strptr(file->elf, symbols_header.sh_link, entry.st_name);
        } else if (all_are_calls) {
            const struct symbol *resolver = symbol_table_find(functions, (uint64_t)relocation.r_addend);
            name = resolver ? resolver->name : NULL;
        }
        if (name && name[0])
            *map_slot(names, relocation.r_offset) = (uintptr_t)name;
    }
}

void elf_add_plt_stubs(struct symbol_table *table, const struct elf_file *file, const struct symbol_table *functions)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    const struct arch *arch = arch_of_machine(file->header.e_machine);
    CLEANUP(map_deinit) struct map names = {0};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    map_relocations(&names, file, ".rela.plt", functions);
    map_relocations(&names, file, ".rela.dyn", functions);
    for (size_t i = 0; arch && arch->decode && i < COUNT_OF(sections); i++) {
        uint64_t base = 0;
        struct span code = elf_file_section_bytes(file, sections[i], &base);
        /* Stubs are 8 or 16 bytes long; each reaches to the next. */
        for (size_t at = 0; at < code.size; at += PLT_STUB / 2) {
            uint64_t slot = arch_stub_slot(arch, span_after(code, at), base + at);
            const char *name = slot ? (const char *)map_get(&names, slot) : NULL;
            if (!name)
                continue;
            text.size = 0;
            buffer_format(&text, "%.*s@plt", (int)strcspn(name, "@"), name);
            size_t size = span_head(span_after(code, at), PLT_STUB).size;
            ARRAY_PUSH(&table->symbols, (struct symbol){base + at, size, arena_copy(&table->names, buffer_span(&text)),
                                                        .is_open = true});
        }
    }
}

/* Every linker writes these addresses as 32 bits relative to their place. An entry in another encoding lands outside
 * the file and is left out. */
void elf_add_unwind_ranges(struct symbol_table *table, const struct elf_file *file)
{
    uint64_t base = 0, offset;
    struct span section = elf_file_section_bytes(file, ".eh_frame", &base);
    struct cursor cursor = cursor_over(section.size ? section : elf_dynamic_eh_frame(file, &base));
    for (uint32_t length; (length = cursor_u32(&cursor));) {
        uint64_t place = base + cursor.offset + 4;
        struct cursor entry = cursor_over(cursor_bytes(&cursor, length));
        bool is_function = cursor_u32(&entry) != 0;
        uint64_t start = place + (uint64_t)(int64_t)(int32_t)cursor_u32(&entry), size = cursor_u32(&entry);
        if (is_function && size && elf_file_offset_of(file, start, &offset) &&
            elf_file_offset_of(file, start + size - 1, &offset))
            ARRAY_PUSH(&table->symbols, (struct symbol){.start = start, .size = size, .name = ""});
    }
}

struct elf_file *elf_open_mini_debug_info(const struct elf_file *file)
{
    struct span packed = elf_file_section_bytes(file, ".gnu_debugdata", NULL);
    lzma_stream stream = LZMA_STREAM_INIT;
    if (packed.size == 0 || lzma_stream_decoder(&stream, LIMIT_WHOLE_INPUT_BYTES, 0) != LZMA_OK)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer image = {0};
    stream.next_in = (const uint8_t *)packed.data;
    stream.avail_in = packed.size;
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK && image.size < LIMIT_WHOLE_INPUT_BYTES) {
        stream.next_out = (uint8_t *)buffer_reserve(&image, XZ_STEP);
        stream.avail_out = XZ_STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        image.size += XZ_STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END ? elf_file_from_image(file->path, buffer_span(&image)) : NULL;
}

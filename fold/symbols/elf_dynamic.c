#include "fold/symbols/elf_dynamic.h"

#include <dwarf.h>

#include "formats/core/cursor.h"

static bool find_segment(const struct elf_file *file, unsigned type, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(file->elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

/* 0 where the file has no such entry. */
static uint64_t value_of(const struct elf_file *file, int64_t tag)
{
    GElf_Phdr segment;
    if (!find_segment(file, PT_DYNAMIC, &segment))
        return 0;
    size_t word = gelf_getclass(file->elf) == ELFCLASS32 ? sizeof(uint32_t) : sizeof(uint64_t);
    struct cursor entries = cursor_over(span_head(span_after(file->bytes, segment.p_offset), segment.p_filesz));
    for (uint64_t found; (found = cursor_unsigned(&entries, word)) != DT_NULL;) {
        uint64_t value = cursor_unsigned(&entries, word);
        if (found == (uint64_t)tag)
            return value;
    }
    return 0;
}

static struct span bytes_from(const struct elf_file *file, uint64_t address)
{
    uint64_t offset;
    return address && elf_file_offset_of(file, address, &offset) ? span_after(file->bytes, offset) : SPAN("");
}

/* No entry gives the table's size, but linkers put another table right after it. */
Elf_Data *elf_dynamic_symbols(const struct elf_file *file)
{
    static const int64_t others[] = {DT_STRTAB, DT_VERSYM, DT_HASH, DT_GNU_HASH};
    uint64_t start = value_of(file, DT_SYMTAB);
    struct span table = bytes_from(file, start);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        table = span_head(table, value_of(file, others[i]) - start);
    return table.size ? elf_getdata_rawchunk(file->elf, table.data - file->bytes.data, table.size, ELF_T_SYM) : NULL;
}

struct span elf_dynamic_strings(const struct elf_file *file)
{
    return span_head(bytes_from(file, value_of(file, DT_STRTAB)), value_of(file, DT_STRSZ));
}

const char *elf_dynamic_string_at(struct span strings, uint64_t offset)
{
    return offset < strings.size && strings.data[strings.size - 1] == '\0' ? strings.data + offset : "";
}

const char *elf_dynamic_soname(const struct elf_file *file)
{
    return elf_dynamic_string_at(elf_dynamic_strings(file), value_of(file, DT_SONAME));
}

struct span elf_dynamic_eh_frame(const struct elf_file *file, uint64_t *address)
{
    GElf_Phdr index;
    if (!find_segment(file, PT_GNU_EH_FRAME, &index))
        return SPAN("");
    struct cursor cursor = cursor_over(span_after(file->bytes, index.p_offset));
    uint8_t encoding = (uint8_t)(cursor_u32(&cursor) >> 8);
    *address = index.p_vaddr + cursor.offset;
    *address += (uint64_t)(int64_t)(int32_t)cursor_u32(&cursor);
    return encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ? bytes_from(file, *address) : SPAN("");
}

#include "fold/runtimes/jit/tables.h"

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

/* libdw reads tables only from an ELF file. This one has its code at address 0, and no bytes of it. */
struct image_start {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[3];
    char names[24];
};

static struct binary *create_image(const struct jit_code *description, const struct arch *arch)
{
    uint64_t size = description->head.size;
    struct image_start start = {
        .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = arch->elf_machine,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(struct image_start, segment),
                   .e_shoff = offsetof(struct image_start, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 1,
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = COUNT_OF(start.sections),
                   .e_shstrndx = 2},
        .segment = {PT_LOAD, PF_R | PF_X, .p_filesz = size, .p_memsz = size},
        .sections = {[1] = {1, SHT_PROGBITS, SHF_ALLOC, (size + 7) & ~UINT64_C(7), sizeof start,
                            .sh_size = description->tables.size},
                     [2] = {sizeof "\0.eh_frame", SHT_STRTAB, .sh_offset = offsetof(struct image_start, names),
                            .sh_size = sizeof SECTION_NAMES}},
        .names = SECTION_NAMES,
    };
    CLEANUP(buffer_deinit) struct buffer image = {0};
    buffer_append(&image, &start, sizeof start);
    buffer_add(&image, description->tables);
    struct binary *binary = binary_create(&(struct binary_identity){BINARY_JIT, .path = ""}, NULL);
    binary->file = elf_file_from_image("", buffer_span(&image));
    binary->has_symbols = true;
    return binary;
}

const struct cfi_rule *tables_rule_at(struct code *code, const struct arch *arch, uint64_t offset)
{
    if (code->description.tables.size == 0 || code->is_v8 || arch->word_size != sizeof(uint64_t))
        return NULL;
    code->image = code->image ?: create_image(&code->description, arch);
    return cfi_rule_at(&code->tables, code->image, arch, offset);
}

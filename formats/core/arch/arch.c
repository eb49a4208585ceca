#include "formats/core/arch/arch.h"

#include <link.h>

#include "formats/core/memory.h"

/* The linker's name for this program's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

static const struct arch *const tables[] = {
#define ROW(name) &(name),
#include "formats/core/arch/arch_rows.def"
#undef ROW
};

const struct arch *arch_of_machine(unsigned elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i]->elf_machine == elf_machine)
            return tables[i];
    return NULL;
}

const struct arch *arch_of_program(struct span kernel, size_t word_size)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct arch *arch = tables[i];
        if (arch->register_count && arch->word_size == word_size &&
            (span_equal(kernel, span_of(arch->name)) || (arch->kernel && span_equal(kernel, span_of(arch->kernel)))))
            return arch;
    }
    return NULL;
}

const struct arch *arch_of_host(void)
{
    const struct arch *arch = arch_of_machine(__ehdr_start.e_machine);
    return arch && arch->register_count ? arch : NULL;
}

uint64_t arch_perf_mask(const struct arch *arch)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < arch->register_count; i++)
        mask |= (uint64_t)1 << arch->registers[i].perf;
    return mask;
}

uint64_t arch_stub_slot(const struct arch *arch, struct span code, uint64_t address)
{
    /* A landing mark may come first, and mold loads the stub's index. */
    struct instruction instruction;
    for (size_t count = 0, at = 0; count < 3 && arch->decode(span_after(code, at), address + at, &instruction);
         count++, at += instruction.size) {
        if (instruction.flow == FLOW_JUMP ? !instruction.is_direct
                                          : instruction.flow == FLOW_NEXT && instruction.target)
            return instruction.target;
        if (instruction.flow != FLOW_NEXT || (instruction.move_count && instruction.moves[0].to == SLOT_SP))
            break;
    }
    return 0;
}

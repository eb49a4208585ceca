#include "collect/target/build_id.h"

#include <gelf.h>

#include "collect/system/procfs.h"
#include "formats/core/elf_note.h"

/* A longer one does not fit a record. */
static struct build_id find_in_notes(struct span notes, uint64_t alignment)
{
    struct span found = elf_note_build_id(notes, alignment);
    struct build_id id = {.size = found.size <= sizeof id.bytes ? found.size : 0};
    memcpy(id.bytes, found.data, id.size);
    return id;
}

struct build_id build_id_of_file(int fd)
{
    struct build_id id = {0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_NOTE)
            continue;
        const Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        if (notes)
            id = find_in_notes((struct span){notes->d_buf, notes->d_size}, segment.p_align);
    }
    elf_end(elf);
    return id;
}

struct build_id build_id_of_kernel(void)
{
    CLEANUP(buffer_deinit) struct buffer notes = {0};
    procfs_read(&notes, "/sys/kernel/notes");
    return find_in_notes(buffer_span(&notes), 4);
}

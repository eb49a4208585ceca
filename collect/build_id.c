#include "collect/build_id.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/procfs.h"
#include "formats/core/elf_note.h"
#include "formats/core/regular_file.h"

/* A longer one does not fit a record. */
static struct build_id find_in_notes(struct span notes, uint64_t alignment)
{
    struct span found = elf_note_build_id(notes, alignment);
    struct build_id id = {.size = found.size <= sizeof id.bytes ? found.size : 0};
    memcpy(id.bytes, found.data, id.size);
    return id;
}

static struct build_id find_in_elf(int fd)
{
    struct build_id id = {0};
    Elf64_Ehdr file;
    if (pread(fd, &file, sizeof file, 0) != sizeof file || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64)
        return id;
    for (size_t i = 0; i < file.e_phnum && !id.size; i++) {
        Elf64_Phdr segment;
        char notes[4096];
        if (pread(fd, &segment, sizeof segment, (off_t)(file.e_phoff + i * sizeof segment)) != sizeof segment)
            break;
        if (segment.p_type != PT_NOTE)
            continue;
        size_t wanted = segment.p_filesz < sizeof notes ? segment.p_filesz : sizeof notes;
        ssize_t size = pread(fd, notes, wanted, (off_t)segment.p_offset);
        if (size > 0)
            id = find_in_notes((struct span){notes, (size_t)size}, segment.p_align);
    }
    return id;
}

bool build_id_of_file(const char *path, uint64_t inode, struct build_id *id)
{
    struct stat status;
    int fd = regular_file_open(path, &status);
    if (fd < 0)
        return false;
    if (status.st_ino == inode)
        *id = find_in_elf(fd);
    close(fd);
    return status.st_ino == inode;
}

struct build_id build_id_of_kernel(void)
{
    CLEANUP(buffer_deinit) struct buffer notes = {0};
    procfs_read(&notes, "/sys/kernel/notes");
    return find_in_notes(buffer_span(&notes), 4);
}

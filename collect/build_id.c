#include "collect/build_id.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/procfs.h"
#include "formats/base/cursor.h"

static struct build_id find_in_notes(struct span notes, size_t alignment)
{
    struct build_id id = {0};
    struct cursor cursor = cursor_over(notes);
    while (cursor_left(&cursor) && !id.size) {
        uint32_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor), type = cursor_u32(&cursor);
        struct span name = cursor_text(&cursor, name_size);
        cursor_bytes(&cursor, -cursor.offset % alignment);
        struct span value = cursor_bytes(&cursor, size);
        if (type == NT_GNU_BUILD_ID && span_equal(name, SPAN("GNU")) && value.size <= sizeof id.bytes) {
            memcpy(id.bytes, value.data, value.size);
            id.size = value.size;
        }
        cursor_bytes(&cursor, -cursor.offset % alignment);
    }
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
            id = find_in_notes((struct span){notes, (size_t)size}, segment.p_align == 8 ? 8 : 4);
    }
    return id;
}

bool build_id_of_file(const char *path, uint64_t inode, struct build_id *id)
{
    /* Look before opening: to open a device may do something. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != inode)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    *id = find_in_elf(fd);
    close(fd);
    return true;
}

struct build_id build_id_of_kernel(void)
{
    CLEANUP(buffer_deinit) struct buffer notes = {0};
    procfs_read(&notes, "/sys/kernel/notes");
    return find_in_notes(buffer_span(&notes), 4);
}

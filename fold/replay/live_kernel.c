#include "fold/replay/live_kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "fold/symbols/search.h"
#include "formats/core/elf_note.h"

static void add_build_id(struct buffer *hex)
{
    struct error ignored;
    struct span notes;
    struct input *input = input_open("/sys/kernel/notes", NULL, &ignored);
    if (input && input_whole(input, &notes, &ignored))
        buffer_add_hex_bytes(hex, elf_note_build_id(notes, 4));
    input_close(input);
}

bool live_kernel_is_recorded(const struct recording *recording)
{
    CLEANUP(buffer_deinit) struct buffer build_id = {0};
    add_build_id(&build_id);
    if (recording->kernel_build_id[0] && build_id.size)
        return build_ids_agree(recording->kernel_build_id, buffer_text(&build_id));
    struct utsname system;
    return uname(&system) == 0 && strcmp(system.release, recording->kernel_release) == 0;
}

struct elf_file *live_kernel_open_vdso(const char *name)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    return header ? elf_file_from_image(name,
                                        (struct span){(const char *)header,
                                                      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize})
                  : NULL;
}

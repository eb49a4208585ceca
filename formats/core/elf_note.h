/* ELF notes, as a PT_NOTE segment and /sys/kernel/notes hold them. */
#pragma once

#include "formats/core/span.h"

/* The raw bytes of the GNU build-id, or none. `alignment` is the segment's: notes are padded to 8 only where it is 8.
 */
struct span elf_note_build_id(struct span notes, uint64_t alignment);

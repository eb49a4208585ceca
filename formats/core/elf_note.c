#include "formats/core/elf_note.h"

#include <elf.h>

#include "formats/core/cursor.h"

struct span elf_note_build_id(struct span notes, uint64_t alignment)
{
    size_t step = alignment == 8 ? 8 : 4;
    for (struct cursor cursor = cursor_over(notes); cursor_left(&cursor);) {
        uint32_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor), type = cursor_u32(&cursor);
        struct span name = cursor_text(&cursor, name_size);
        cursor_bytes(&cursor, -cursor.offset % step);
        struct span value = cursor_bytes(&cursor, size);
        if (type == NT_GNU_BUILD_ID && span_equal(name, SPAN("GNU")))
            return value;
        cursor_bytes(&cursor, -cursor.offset % step);
    }
    return SPAN("");
}

#include "render/stack_text.h"

#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"

void stack_text_add(struct buffer *out, const struct profile *profile, stack_id id)
{
    ARRAY(frame_id) path = {0};
    for (; id != ROOT_STACK; id = profile_stack(profile, id).parent)
        ARRAY_PUSH(&path, profile_stack(profile, id).frame);
    while (path.count) {
        frame_text_add(out, profile, path.items[--path.count]);
        if (path.count)
            buffer_add_byte(out, ';');
    }
    free(path.items);
}

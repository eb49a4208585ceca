#include "formats/codecs/folded/stack_text.h"

#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"
#include "formats/core/limits.h"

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

void stack_parser_deinit(struct stack_parser *parser)
{
    interner_deinit(&parser->texts);
    free(parser->frames.items);
    free(parser->path.items);
}

static frame_id frame_of(struct stack_parser *parser, struct span text)
{
    if (text.size == 0)
        return frame_text_parse(parser->profile, text);
    uint32_t id = interner_add(&parser->texts, text);
    if (id > parser->frames.count)
        ARRAY_PUSH(&parser->frames, frame_text_parse(parser->profile, text));
    return parser->frames.items[id - 1];
}

stack_id stack_parser_add(struct stack_parser *parser, struct span text)
{
    if (text.size == 0)
        return ROOT_STACK;
    parser->path.count = 0;
    while (parser->path.count <= LIMIT_STACK_DEPTH) {
        const char *end = memchr(text.data, ';', text.size);
        ARRAY_PUSH(&parser->path, frame_of(parser, end ? span_between(text.data, end) : text));
        if (!end)
            break;
        text = span_between(end + 1, span_end(text));
    }
    return profile_add_path(parser->profile, ROOT_STACK, parser->path.items, parser->path.count);
}

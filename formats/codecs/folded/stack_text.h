/* One stack as folded text spells it: "main;parse;next". */
#pragma once

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

void stack_text_add(struct buffer *out, const struct profile *profile, stack_id id);

/* Turns such texts into stacks. Starts zeroed but for `profile`. */
struct stack_parser {
    struct profile *profile;
    struct interner texts;
    ARRAY(frame_id) frames; /* by id in `texts` */
    ARRAY(frame_id) path;
};

void stack_parser_deinit(struct stack_parser *parser);
/* An empty text is ROOT_STACK. */
stack_id stack_parser_add(struct stack_parser *parser, struct span text);

/* Turns the text of folded stacks, "main;parse;next", into a profile's stacks. */
#pragma once

#include "formats/model/profile.h"

/* Starts zeroed but for `profile`. */
struct stack_parser {
    struct profile *profile;
    struct interner texts;
    ARRAY(frame_id) frames; /* by id in `texts` */
    ARRAY(frame_id) path;
};

void stack_parser_deinit(struct stack_parser *parser);
/* An empty text is ROOT_STACK. */
stack_id stack_parser_add(struct stack_parser *parser, struct span text);

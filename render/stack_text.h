/* One stack as folded text spells it: "main;parse;next". */
#pragma once

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

void stack_text_add(struct buffer *out, const struct profile *profile, stack_id id);

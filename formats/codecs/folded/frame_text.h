/* A frame as folded text spells it: NAME[ (FILE:LINE)][ @MODULE+0xOFFSET][MARK], where a mark such as _[k] is its kind
 */
#pragma once

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

/* Appends all that the frame has. MODULE is the last part of the module's path. */
void frame_text_add(struct buffer *out, const struct profile *profile, frame_id id);
/* The frame that frame_text_add spells with exactly these bytes, whatever they are. */
frame_id frame_text_parse(struct profile *profile, struct span text);

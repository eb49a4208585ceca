/* The timeline in a payload, which formats/codecs/svg/steps.c and the viewer read. */
#pragma once

#include "render/views/picture/picture.h"

/* The picture has a timeline, and its outline is not in time order. */
void embedded_steps_add(struct buffer *out, const struct picture *picture);

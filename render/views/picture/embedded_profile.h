/* The payload that an SVG or a page carries (formats/codecs/svg/payload.h): the outline for fold, then what only the
 * viewer reads. */
#pragma once

#include "render/views/picture/attributes.h"
#include "render/views/picture/caption.h"

/* A picture that will carry its profile. */
struct embedded_profile {
    struct picture picture;
    struct caption caption;
    struct attribute_table attributes;
    struct buffer payload; /* in base64 */
    size_t timeline_size;  /* how much of that the timeline takes */
};

/* Merges light frames until the payload is within its limit. A page's payload also holds the table of functions. Deinit
 * is needed on failure too. */
bool embedded_profile_init(struct embedded_profile *embedded, const struct view_input *input, bool page,
                           struct error *error);
void embedded_profile_deinit(struct embedded_profile *embedded);

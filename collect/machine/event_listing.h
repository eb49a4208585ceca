/* --list: the events that work on this machine, each tried on this process. */
#pragma once

#include "formats/core/options.h"

/* The operands narrow the list to names that contain one of them. With -e, it shows how those events are encoded. */
bool event_listing_print(const struct options *options, FILE *stream, struct error *error);

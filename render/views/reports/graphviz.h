/* Running Graphviz's dot, from the PATH. */
#pragma once

#include <stdio.h>

#include "formats/core/error.h"
#include "formats/core/span.h"

/* Writes the graph as SVG, and nothing if dot fails. A NULL stream only tries whether it works. */
bool graphviz_draw(struct span source, FILE *stream, struct error *error);

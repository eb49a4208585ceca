/* Whether text is folded stacks. Any line that ends in a number could be one, so the evidence is a header of ours, or
 * frames joined by `;` into stacks that share their ends, as the paths of a tree do. */
#pragma once

#include "formats/reading/codec.h"

enum probe_answer folded_probe(struct span prefix, bool whole);

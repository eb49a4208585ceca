/* The stacks of bcc's memleak and mallocstacks, whose weight stands above the frames. Each of memleak's reports is a
 * snapshot of all that is outstanding.
 *
 *     [11:16:33] Top 10 stacks with outstanding allocations:        4096 bytes allocated at:
 *         80 bytes in 5 allocations from stack                          malloc+0x0
 *             main+0x6d [shop]                                          main+0x31
 */
#pragma once

#include "formats/codecs/dumps/dump.h"

/* Whether the text has the words of such a weight, or of the title of a report. */
bool allocations_are_in(struct span prefix);
enum probe_answer allocations_probe(struct span prefix);
bool allocations_read(struct dump *dump);

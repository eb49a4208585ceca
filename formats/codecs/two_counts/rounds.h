/* The comment lines with which two-count text carries each run of a paired recording. They may come in any order.
 *
 *     # flamepipe-run {"side":"before","round":1,"rounds":2,"pairing":"together", ...that run's header}
 *     # flamepipe-rounds main;parse (parse.c:7) {"before":[10,12],"after":[14,15]}
 */
#pragma once

#include "formats/codecs/folded/stack_text.h"
#include "formats/model/runs.h"

#define ROUNDS_MOST 10000

/* Starts zeroed. */
struct rounds_reader {
    struct runs runs;
    struct stack_parser stacks; /* of all runs */
    ARRAY(struct round_weight {
        stack_id stack;
        uint32_t run;
        uint64_t weight;
    })
    weights;
};

bool rounds_is_line(struct span line);
bool rounds_read_line(struct rounds_reader *reader, struct span line, struct error *error);
/* Fills `runs`. Fails unless each run had a header, and their weights add up to those of `sums`. */
bool rounds_finish(struct rounds_reader *reader, const struct runs *sums, struct error *error);
void rounds_reader_deinit(struct rounds_reader *reader);

void rounds_add_header(struct buffer *out, const struct runs *runs, enum side side, size_t round);
/* `weights` has one for each run before, then for each after. */
void rounds_add_stack(struct buffer *out, const struct profile *profile, stack_id id, const uint64_t *weights,
                      size_t rounds);

#include "formats/folded/batch.h"

#include <stdlib.h>

#include "formats/base/limits.h"
#include "formats/folded/line.h"

void folded_batch_deinit(struct folded_batch *batch)
{
    free(batch->new_frames.items);
    free(batch->frames.items);
    free(batch->paths.items);
    free(batch->specials.items);
}

void folded_splitter_deinit(struct folded_splitter *splitter)
{
    text_cache_deinit(&splitter->numbers);
    free(splitter->line_ends.items);
    free(splitter->frame_ends.items);
}

static inline __attribute__((always_inline)) uint32_t number_of(struct folded_splitter *splitter,
                                                                struct folded_batch *batch, struct span frame)
{
    bool is_new;
    uint64_t *number = text_cache_get(&splitter->numbers, frame, sizeof *number, &is_new);
    if (is_new) {
        *number = splitter->numbers.table.count - 1;
        ARRAY_PUSH(&batch->new_frames, frame);
    }
    return (uint32_t)*number;
}

/* `separator` is the first `;` that no earlier stack has used. Returns the next such. */
static const uint32_t *add_stack(struct folded_splitter *splitter, struct folded_batch *batch, const char *text,
                                 struct span stack, const uint32_t *separator)
{
    size_t start = (size_t)(stack.data - text), end = start + stack.size;
    while (*separator < start)
        separator++;
    uint32_t *out = batch->frames.items + batch->frames.count;
    /* One frame too many is enough for the profile to name the limit. */
    for (const uint32_t *full = out + LIMIT_STACK_DEPTH + 1; start <= end && out < full; separator++) {
        size_t stop = *separator < end ? *separator : end;
        *out++ = number_of(splitter, batch, (struct span){text + start, stop - start});
        start = stop + 1;
    }
    batch->frames.count = (size_t)(out - batch->frames.items);
    return separator - 1;
}

void folded_split(struct folded_splitter *splitter, struct span text, size_t budget, struct folded_batch *batch)
{
    /* A copy, so that workers do not write to neighbouring memory. */
    struct folded_batch own = *batch;
    own.new_frames.count = own.frames.count = own.paths.count = own.specials.count = 0;
    own.skipped = (struct skipped_lines){0};
    own.renumbers = text_cache_bytes(&splitter->numbers) > budget;
    if (own.renumbers)
        text_cache_deinit(&splitter->numbers);
    scan_for_byte(scan_best_method(), text, '\n', &splitter->line_ends);
    scan_for_byte(scan_best_method(), text, ';', &splitter->frame_ends);
    ARRAY_RESERVE(&own.frames, splitter->line_ends.count + splitter->frame_ends.count);

    const uint32_t *separator = splitter->frame_ends.items;
    for (size_t i = 0, start = 0; i < splitter->line_ends.count; start = splitter->line_ends.items[i++] + 1) {
        struct span line = {text.data + start, splitter->line_ends.items[i] - start}, stack;
        struct folded_count count;
        enum folded_line_kind kind = folded_line_split(line, &stack, &count);
        if (kind == FOLDED_STACK) {
            uint32_t first = (uint32_t)own.frames.count;
            if (stack.size)
                separator = add_stack(splitter, &own, text.data, stack, separator);
            ARRAY_PUSH(&own.paths,
                       (struct path){first, (uint32_t)own.frames.count - first, count.digits, count.decimals});
        } else if (kind == FOLDED_OTHER) {
            skipped_add(&own.skipped, i + 1, line);
        } else if (kind != FOLDED_BLANK && kind != FOLDED_COMMENT) {
            ARRAY_PUSH(&own.specials, (struct special_line){line, own.paths.count, i + 1});
        }
    }
    own.lines = splitter->line_ends.count - 1;
    *batch = own;
}

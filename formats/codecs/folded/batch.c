#include "formats/codecs/folded/batch.h"

#include <stdlib.h>

#include "formats/codecs/folded/line.h"
#include "formats/core/limits.h"

enum {
    FRAMES_AT_ONCE = 512, /* whose text and records stay in the nearest cache */
};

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
    free(splitter->places.items);
}

/* `separator` is the first `;` that no earlier stack has used. Returns the next such. */
static const uint32_t *place_frames(struct folded_splitter *splitter, const char *text, struct span stack,
                                    const uint32_t *separator)
{
    uint32_t start = (uint32_t)(stack.data - text), end = start + (uint32_t)stack.size;
    while (*separator < start)
        separator++;
    struct text_place *out = splitter->places.items + splitter->places.count;
    for (; *separator < end; start = *separator++ + 1)
        *out++ = (struct text_place){start, *separator - start};
    *out++ = (struct text_place){start, end - start};
    splitter->places.count = (size_t)(out - splitter->places.items);
    return separator;
}

static uint32_t add_frame(struct text_cache *cache, struct folded_batch *batch, struct span frame)
{
    bool is_new;
    uint32_t id = text_cache_add(cache, frame, sizeof id, &is_new);
    if (is_new) {
        *(uint32_t *)text_cache_value(cache, id, sizeof id) = (uint32_t)cache->table.count - 1;
        ARRAY_PUSH(&batch->new_frames, frame);
    }
    return id;
}

static void number_frames(struct folded_splitter *splitter, const char *text, struct folded_batch *batch)
{
    struct text_cache *cache = &splitter->numbers;
    const struct text_place *places = splitter->places.items;
    size_t count = batch->frames.count = splitter->places.count;
    uint32_t *frames = ARRAY_RESERVE(&batch->frames, count);
    for (size_t done = 0; done < count; done += FRAMES_AT_ONCE) {
        size_t end = done + FRAMES_AT_ONCE < count ? done + FRAMES_AT_ONCE : count;
        text_cache_guess(cache, scan_best_method(), text, places + done, end - done, frames + done);
        for (size_t i = done; i < end; i++) {
            uint32_t id =
                frames[i] ? frames[i] : add_frame(cache, batch, (struct span){text + places[i].start, places[i].size});
            frames[i] = *(uint32_t *)text_cache_value(cache, id, sizeof *frames);
        }
    }
}

/* Looked for before a long text is split, which takes several times its size. */
static bool has_too_deep_line(struct span text)
{
    size_t depth = 1;
    for (size_t i = 0; text.size >= LIMIT_STACK_DEPTH && i < text.size && depth <= LIMIT_STACK_DEPTH; i++)
        depth = text.data[i] == '\n' ? 1 : depth + (text.data[i] == ';');
    return depth > LIMIT_STACK_DEPTH;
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
    own.is_too_deep = has_too_deep_line(text);
    text.size = own.is_too_deep ? 0 : text.size;
    scan_for_byte(scan_best_method(), text, '\n', &splitter->line_ends);
    scan_for_byte(scan_best_method(), text, ';', &splitter->frame_ends);
    splitter->places.count = 0;
    ARRAY_RESERVE(&splitter->places, splitter->line_ends.count + splitter->frame_ends.count);

    const uint32_t *separator = splitter->frame_ends.items;
    for (size_t i = 0, start = 0; i < splitter->line_ends.count; start = splitter->line_ends.items[i++] + 1) {
        struct span line = {text.data + start, splitter->line_ends.items[i] - start}, stack;
        struct folded_count count;
        enum folded_line_kind kind = folded_line_split(line, &stack, &count);
        if (kind == FOLDED_STACK) {
            uint32_t first = (uint32_t)splitter->places.count;
            if (stack.size)
                separator = place_frames(splitter, text.data, stack, separator);
            ARRAY_PUSH(&own.paths, (struct path){first, (uint32_t)splitter->places.count - first, count.digits,
                                                 count.decimals, ROOT_STACK});
        } else if (kind == FOLDED_OTHER) {
            skipped_add(&own.skipped, i + 1, line);
        } else if (kind != FOLDED_BLANK && kind != FOLDED_COMMENT) {
            ARRAY_PUSH(&own.specials, (struct special_line){line, own.paths.count, i + 1});
        }
    }
    number_frames(splitter, text.data, &own);
    own.lines = splitter->line_ends.count - 1;
    *batch = own;
}

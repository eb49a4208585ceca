#include "fold/unwind/address_space.h"

#include <stdlib.h>

#include "formats/core/bisect.h"

void address_space_deinit(struct address_space *space)
{
    free(space->mappings.items);
    free(space->generated.items);
    *space = (struct address_space){0};
}

void address_space_copy(struct address_space *into, const struct address_space *from)
{
    into->mappings.count = 0;
    for (size_t i = 0; i < from->mappings.count; i++)
        ARRAY_PUSH(&into->mappings, from->mappings.items[i]);
    into->generated.count = 0;
    for (size_t i = 0; i < from->generated.count; i++)
        ARRAY_PUSH(&into->generated, from->generated.items[i]);
    into->hides_frame_pointer = from->hides_frame_pointer;
    into->program = from->program;
    into->version = from->version;
}

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    return BISECT(space->mappings.count, i, space->mappings.items[i].end <= address);
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t at = first_ending_after(space, address);
    return at < space->mappings.count && space->mappings.items[at].start <= address ? &space->mappings.items[at] : NULL;
}

static size_t first_code_ending_after(const struct address_space *space, uint64_t address)
{
    return BISECT(space->generated.count, i, space->generated.items[i]->end <= address);
}

struct generated_code *address_space_find_generated(const struct address_space *space, uint64_t address)
{
    size_t at = first_code_ending_after(space, address);
    return at < space->generated.count && space->generated.items[at]->start <= address ? space->generated.items[at]
                                                                                       : NULL;
}

/* Puts `code`, unless it is NULL, in the place of all that overlaps the range. */
static void replace_generated(struct address_space *space, uint64_t start, uint64_t end, struct generated_code *code)
{
    ARRAY_RESERVE(&space->generated, space->generated.count + 1);
    struct generated_code **items = space->generated.items;
    size_t first = first_code_ending_after(space, start), after = first, added = code != NULL;
    while (after < space->generated.count && items[after]->start < end)
        after++;
    memmove(items + first + added, items + after, (space->generated.count - after) * sizeof(struct generated_code *));
    space->generated.count += added - (after - first);
    if (code)
        items[first] = code;
}

void address_space_add_generated(struct address_space *space, struct generated_code *code)
{
    space->hides_frame_pointer |= code->hides_frame_pointer;
    if (code->start < code->end)
        replace_generated(space, code->start, code->end, code);
}

void address_space_forget_generated(struct address_space *space)
{
    space->generated.count = 0;
    space->hides_frame_pointer = false;
}

void address_space_map(struct address_space *space, struct mapping mapping, uint64_t version)
{
    if (mapping.start >= mapping.end)
        return;
    ARRAY_RESERVE(&space->mappings, space->mappings.count + 2);
    struct mapping *items = space->mappings.items;
    size_t first = first_ending_after(space, mapping.start), after = first;
    /* JITs announce the same memory again at each change of its protection. */
    if (first < space->mappings.count && items[first].binary == mapping.binary && items[first].start <= mapping.start &&
        items[first].end >= mapping.end && items[first].offset - items[first].start == mapping.offset - mapping.start)
        return;
    bool is_other_file = mapping.binary->identity.kind == BINARY_FILE &&
                         (first == space->mappings.count || items[first].binary != mapping.binary);
    if (is_other_file && space->generated.count)
        replace_generated(space, mapping.start, mapping.end, NULL);
    while (after < space->mappings.count && items[after].start < mapping.end)
        after++;
    struct mapping pieces[3];
    size_t count = 0;
    if (first < after && items[first].start < mapping.start) {
        pieces[count] = items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < after && items[after - 1].end > mapping.end) {
        pieces[count] = items[after - 1];
        pieces[count].offset += mapping.end - pieces[count].start;
        pieces[count++].start = mapping.end;
    }
    memmove(items + first + count, items + after, (space->mappings.count - after) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count += count - (after - first);
    space->program = space->program ? space->program : mapping.binary;
    space->version = version;
}

#include "collect/engines/heap/heap_sums.h"

#include <math.h>
#include <stdlib.h>

void heap_sums_deinit(struct heap_sums *sums)
{
    for (size_t i = 0; i < sums->images.count; i++) {
        buffer_deinit(&sums->images.items[i].mappings);
        free(sums->images.items[i].sites.items);
        free(sums->images.items[i].frames.items);
    }
    free(sums->images.items);
    map_deinit(&sums->by_id);
    map_deinit(&sums->by_pid);
}

static struct image *image_at(const struct heap_sums *sums, uint64_t number)
{
    return number ? &sums->images.items[number - 1] : NULL;
}

struct image *heap_sums_image_of(const struct heap_sums *sums, uint32_t pid)
{
    return image_at(sums, map_get(&sums->by_pid, pid));
}

static void add_image(struct heap_sums *sums, uint32_t id, const struct message_start *start)
{
    struct image *earlier = heap_sums_image_of(sums, start->pid);
    if (earlier) {
        earlier->has_called_exec = !start->forked && !earlier->has_ended;
        earlier->has_ended = true;
    }
    struct image image = {.id = id, .pid = start->pid};
    memcpy(image.name, start->name, sizeof image.name);
    ARRAY_PUSH(&sums->images, image);
    *map_slot(&sums->by_id, id) = sums->images.count;
    *map_slot(&sums->by_pid, start->pid) = sums->images.count;
}

static bool add_site(struct image *image, uint32_t stack, struct span frames)
{
    struct site site = {image->frames.count, frames.size / sizeof(uint64_t), .mappings_size = image->mappings.size};
    if (image->sites.count == 0)
        image->first_stack = stack;
    if (stack - image->first_stack != image->sites.count || site.frame_count > SHARED_MAX_FRAMES)
        return false;
    ARRAY_RESERVE(&image->frames, site.first_frame + site.frame_count);
    memcpy(image->frames.items + site.first_frame, frames.data, site.frame_count * sizeof(uint64_t));
    image->frames.count += site.frame_count;
    ARRAY_PUSH(&image->sites, site);
    return true;
}

/* A block that had the chance p of being sampled stands for 1/p blocks. Its free gets the same figures. */
static struct tally estimate(struct message_block block, uint64_t rate)
{
    if (block.share == SHARE_PART)
        return (struct tally){.bytes = block.size};
    if (block.share == SHARE_EXACT)
        return (struct tally){block.size, HEAP_OBJECT_PARTS, 1};
    double size = (double)block.size, blocks = -1 / expm1(-fmax(size, 1) / (double)rate);
    return (struct tally){(uint64_t)round(size * blocks), (uint64_t)round(blocks * HEAP_OBJECT_PARTS), 1};
}

static void add(struct tally *sum, struct tally tally)
{
    *sum =
        (struct tally){sum->bytes + tally.bytes, sum->object_parts + tally.object_parts, sum->samples + tally.samples};
}

static struct tally negated(struct tally tally)
{
    return (struct tally){-tally.bytes, -tally.object_parts, -tally.samples};
}

/* Copying every site at each new peak would be quadratic, so a site saves its figures when it first changes after one.
 */
static void change_in_use(struct image *image, struct site *site, struct tally change)
{
    if (site->peak_number != image->peak_number) {
        site->columns[COLUMN_AT_PEAK] = site->columns[COLUMN_IN_USE];
        site->peak_number = image->peak_number;
    }
    add(&site->columns[COLUMN_IN_USE], change);
    image->bytes_in_use += change.bytes;
    if (image->bytes_in_use > image->peak_bytes) {
        image->peak_bytes = image->bytes_in_use;
        image->peak_number++;
    }
}

static bool enter_block(const struct heap_sums *sums, struct image *image, const struct message *message,
                        const void *payload)
{
    uint32_t index = message->stack - image->first_stack;
    if (index >= image->sites.count)
        return false;
    struct site *site = &image->sites.items[index];
    struct tally tally = message->kind == MESSAGE_LEAK
                             ? (struct tally){((const struct message_leak *)payload)->size, HEAP_OBJECT_PARTS, 1}
                             : estimate(*(const struct message_block *)payload, sums->rate);
    if (message->kind == MESSAGE_ALLOCATE) {
        add(&site->columns[COLUMN_ALLOCATED], tally);
        change_in_use(image, site, tally);
        return true;
    }
    if (tally.bytes > site->columns[COLUMN_IN_USE].bytes)
        return false;
    change_in_use(image, site, negated(tally));
    if (message->kind == MESSAGE_LEAK)
        add(&site->columns[COLUMN_LEAKED], tally);
    return true;
}

struct image *heap_sums_add(struct heap_sums *sums, const struct message *message, struct span payload)
{
    if (message->kind == MESSAGE_START)
        add_image(sums, message->image, (const struct message_start *)payload.data);
    struct image *image = image_at(sums, map_get(&sums->by_id, message->image));
    if (!image)
        return NULL;
    image->has_news = true;
    switch (message->kind) {
    case MESSAGE_STACK:
        return add_site(image, message->stack, payload) ? image : NULL;
    case MESSAGE_ALLOCATE:
    case MESSAGE_FREE:
    case MESSAGE_LEAK:
        return enter_block(sums, image, message, payload.data) ? image : NULL;
    case MESSAGE_CHECKED:
        image->is_checked = image->has_ended = true;
        return image;
    default:
        return image;
    }
}

struct tally heap_sums_read(const struct image *image, const struct site *site, enum heap_sums_column column)
{
    if (column == COLUMN_AT_PEAK && site->peak_number != image->peak_number)
        return site->columns[COLUMN_IN_USE];
    return column == COLUMN_IN_USE && image->has_called_exec ? (struct tally){0} : site->columns[column];
}

struct tally heap_sums_total(const struct heap_sums *sums, enum heap_sums_column column)
{
    struct tally total = {0};
    for (size_t i = 0; i < sums->images.count; i++) {
        const struct image *image = &sums->images.items[i];
        for (size_t k = 0; k < image->sites.count; k++)
            add(&total, heap_sums_read(image, &image->sites.items[k], column));
    }
    return total;
}

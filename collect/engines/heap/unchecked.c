#include "collect/engines/heap/unchecked.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#define MOST_LISTED 5

struct listing {
    const struct option_texts *allowed;
    struct buffer *who, *options;
    char names[MOST_LISTED][SHARED_NAME_BYTES];
    size_t name_count, unlisted;
};

void unchecked_deinit(struct unchecked *unchecked)
{
    free(unchecked->awaited.items);
}

/* The index of the latest, or the count. */
static size_t find_awaited(const struct unchecked *unchecked, uint32_t pid)
{
    for (size_t i = unchecked->awaited.count; i-- > 0;)
        if (unchecked->awaited.items[i].pid == pid)
            return i;
    return unchecked->awaited.count;
}

static void stop_waiting(struct unchecked *unchecked, uint32_t pid)
{
    size_t index = find_awaited(unchecked, pid);
    if (index < unchecked->awaited.count)
        unchecked->awaited.items[index] = unchecked->awaited.items[--unchecked->awaited.count];
}

void unchecked_note(struct unchecked *unchecked, const struct heap_sums *sums, const struct message *message,
                    struct span payload)
{
    const struct message_start *start = (const struct message_start *)payload.data;
    const struct message_exec *exec = (const struct message_exec *)payload.data;
    if (message->kind == MESSAGE_START && !start->forked) {
        stop_waiting(unchecked, start->pid);
    } else if (message->kind == MESSAGE_EXEC_FAILED) {
        stop_waiting(unchecked, exec->pid);
    } else if (message->kind == MESSAGE_EXEC) {
        /* After posix_spawn, the child may be the first to report. */
        const struct image *image = heap_sums_image_of(sums, exec->pid);
        if (!image || image->id <= exec->earlier_images)
            ARRAY_PUSH(&unchecked->awaited, *exec);
    }
}

/* The kernel keeps only the start of a long name. */
static bool is_allowed(const struct option_texts *allowed, const char *name)
{
    for (size_t i = 0; i < allowed->count; i++) {
        const char *pattern = basename(allowed->items[i]);
        if (fnmatch(pattern, name, 0) == 0 || strncmp(pattern, name, SHARED_NAME_BYTES - 1) == 0)
            return true;
    }
    return false;
}

static void list(struct listing *listing, const char field[SHARED_NAME_BYTES], uint32_t pid)
{
    char name[SHARED_NAME_BYTES] = "";
    memcpy(name, field, sizeof name - 1);
    if (is_allowed(listing->allowed, name))
        return;
    bool is_plain = true;
    for (char *at = name; *at; at++) {
        *at = isprint((unsigned char)*at) && *at != '\'' ? *at : '?';
        is_plain &= isalnum((unsigned char)*at) || strchr("._+-", *at);
    }
    bool is_new = listing->name_count < MOST_LISTED;
    for (size_t i = 0; i < listing->name_count; i++)
        is_new &= strcmp(listing->names[i], name) != 0;
    if (!is_new) {
        listing->unlisted++;
        return;
    }
    buffer_format(listing->who, "%s%s", listing->name_count ? ", " : "", name);
    if (pid)
        buffer_format(listing->who, " (%" PRIu32 ")", pid);
    const char *quote = is_plain ? "" : "'";
    buffer_format(listing->options, " --allow-unchecked %s%s%s", quote, name, quote);
    memcpy(listing->names[listing->name_count++], name, sizeof name);
}

bool unchecked_describe(const struct unchecked *unchecked, const struct heap_sums *sums,
                        const struct option_texts *allowed, struct buffer *who, struct buffer *options)
{
    struct listing listing = {.allowed = allowed, .who = who, .options = options};
    for (size_t i = 0; i < unchecked->awaited.count; i++)
        list(&listing, unchecked->awaited.items[i].name, unchecked->awaited.items[i].pid);
    for (size_t i = 0; i < sums->images.count; i++) {
        const struct image *image = &sums->images.items[i];
        bool is_replaced = image->has_called_exec || find_awaited(unchecked, image->pid) < unchecked->awaited.count;
        if (!image->is_checked && !is_replaced)
            list(&listing, image->name, image->pid);
    }
    if (listing.unlisted)
        buffer_format(who, " and %zu more", listing.unlisted);
    return listing.name_count > 0;
}

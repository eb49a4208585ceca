#include "collect/preload/core/modules.h"

#include <string.h>

#include "collect/preload/core/maps.h"

struct module_changes module_changes = {.noticed = 1};

static struct {
    struct pages published, latest; /* texts of the maps */
    struct ranges code;
} state;

/* perf finds unwind tables through the read-only mappings of a file. */
static bool is_of_interest(const struct maps_line *line)
{
    return line->executable || (*line->name == '/' && line->readable && !line->writable);
}

/* Whether a text has this line. Both are in order of address, so `*rest` only moves forward. */
static bool skip_to_line(const char **rest, const struct maps_line *wanted)
{
    struct maps_line line;
    for (const char *after = *rest; maps_next(&after, &line); *rest = after)
        if (line.range.start >= wanted->range.start)
            return line.size == wanted->size && memcmp(line.text, wanted->text, line.size) == 0;
    return false;
}

static bool code_has_gone(const char *before, const char *now)
{
    for (struct maps_line line; maps_next(&before, &line);)
        if (line.executable && *line.name == '/' && !skip_to_line(&now, &line))
            return true;
    return false;
}

static void send_new_lines(const char *before, const char *now)
{
    state.code.count = 0;
    for (struct maps_line line; maps_next(&now, &line);) {
        if (line.executable)
            ranges_add(&state.code, line.range);
        if (is_of_interest(&line) && !skip_to_line(&before, &line))
            channel_send(&process.channel, MESSAGE_MAPPINGS, 0, line.text, line.size);
    }
}

void modules_publish(void (*forget)(void))
{
    uint32_t noticed = atomic_load(&module_changes.noticed);
    if (maps_read(&state.latest)) {
        struct pages before = state.published;
        const char *before_text = before.data ? before.data : "";
        if (forget && code_has_gone(before_text, state.latest.data))
            forget();
        send_new_lines(before_text, state.latest.data);
        state.published = state.latest;
        state.latest = before;
    } else if (atomic_load(&module_changes.published) != noticed) {
        channel_report(&process.channel, PROBLEM_NO_MAPS);
    }
    atomic_store(&module_changes.published, noticed);
}

bool modules_cover(uintptr_t address)
{
    return ranges_find(&state.code, address) != NULL;
}

/* A new image starts with no mappings. Under the timer the lock is not held over a fork, so another thread may have
 * been halfway through a change. */
void modules_after_fork(void)
{
    if (!process.watches_heap) {
        memset(&state, 0, sizeof state);
        atomic_fetch_add(&module_changes.noticed, 1);
    } else if (state.published.data) {
        send_new_lines("", state.published.data);
    }
}

static int find_extent(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct range *found = context, extent = {.start = UINTPTR_MAX};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        if (start < extent.start)
            extent.start = start;
        extent.end = start + segment->p_memsz;
    }
    if (extent.end == 0 || !range_holds(extent, found->start))
        return 0;
    *found = extent;
    return 1;
}

struct range modules_extent(uintptr_t address)
{
    struct range found = {.start = address, .end = address};
    dl_iterate_phdr(find_extent, &found);
    return found;
}

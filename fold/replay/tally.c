#include "fold/replay/tally.h"

#include <stdlib.h>

#include "fold/symbols/naming.h"

enum {
    LARGE_TALLY = 2000000
};

struct flush {
    const struct tally *tally;
    struct naming *namings;
};

void tally_clear(struct tally *tally)
{
    while (tally->sites.count > 1)
        tally->sites.items[--tally->sites.count]->frame = 0;
    tally->path.count = 0;
    profile_destroy(tally->stacks);
    tally->stacks = profile_create();
    tally->stacks->facts.time_order = tally->keeps_steps;
}

void tally_init(struct tally *tally, struct symbolizer *symbolizer, bool keeps_steps)
{
    *tally = (struct tally){.symbolizer = symbolizer, .keeps_steps = keeps_steps};
    ARRAY_PUSH(&tally->sites, NULL);
    tally_clear(tally);
}

void tally_deinit(struct tally *tally)
{
    profile_destroy(tally->stacks);
    free(tally->sites.items);
    free(tally->path.items);
}

stack_id tally_stack(struct tally *tally, const struct site_list *frames)
{
    size_t shared = 0;
    while (shared < frames->count && shared < tally->path.count &&
           tally->path.items[shared].site == frames->items[frames->count - 1 - shared].site)
        shared++;
    stack_id stack = shared ? tally->path.items[shared - 1].stack : ROOT_STACK;
    for (tally->path.count = shared; tally->path.count < frames->count;) {
        struct site *site = frames->items[frames->count - 1 - tally->path.count].site;
        if (!site->frame) {
            site->frame = profile_add_frame(tally->stacks, &(struct frame){.address = tally->sites.count});
            ARRAY_PUSH(&tally->sites, site);
        }
        stack = profile_add_stack(tally->stacks, stack, site->frame);
        ARRAY_PUSH(&tally->path, (struct tally_step){site, stack});
    }
    return stack;
}

bool tally_is_large(const struct tally *tally)
{
    return profile_stack_count(tally->stacks) > LARGE_TALLY || tally->stacks->timeline.count > LIMIT_TIMELINE_STEPS;
}

static void map_site(void *context, struct profile *into, const struct profile *from, frame_id id,
                     struct frame_list *out)
{
    struct flush *flush = context;
    const struct site *site = flush->tally->sites.items[profile_frame(from, id)->address];
    if (site->binary) {
        bool named = symbolizer_add_frames(flush->tally->symbolizer, site->binary, site->offset, into, out);
        flush->namings[id] = (struct naming){named ? NAMING_NAMED : NAMING_UNNAMED, site->binary};
    } else if (site->function) {
        const struct site_function *function = site->function;
        struct frame frame = {.name = profile_add_string(into, span_of(site->text)),
                              .file = profile_add_string(into, span_of(function->file)),
                              .line = function->file[0] ? function->line : 0,
                              .kind = (uint8_t)function->kind};
        ARRAY_PUSH(out, profile_add_frame(into, &frame));
        flush->namings[id].outcome = site->text[0] == '[' ? NAMING_UNNAMED : NAMING_NAMED;
    } else {
        ARRAY_PUSH(out, profile_add_named(into, span_of(site->text), FRAME_NATIVE));
        flush->namings[id].outcome = strcmp(site->text, UNKNOWN_NAME) == 0 ? NAMING_UNNAMED : NAMING_NOT_CODE;
    }
}

void tally_flush(struct tally *tally, struct profile *profile, struct advice *advice)
{
    symbolizer_catch_up(tally->symbolizer);
    struct flush flush = {tally, memory_alloc(profile_frame_count(tally->stacks), sizeof *flush.namings)};
    stack_id *targets = profile_import_stacks(profile, tally->stacks, map_site, &flush);
    profile_import_weights(profile, tally->stacks, targets);
    naming_count(tally->stacks, flush.namings, &profile->facts, advice);
    free(targets);
    free(flush.namings);
    tally_clear(tally);
}

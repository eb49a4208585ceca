#include "collect/engines/table/engine_list.h"

#define ROW(name) extern const struct engine name;
#include "collect/engines/table/engine_rows.def"
#undef ROW

static int compare_ranks(const void *a, const void *b)
{
    const struct engine *const *first = a, *const *second = b;
    int order = COMPARE((*first)->rank, (*second)->rank);
    return order ? order : strcmp((*first)->name, (*second)->name);
}

struct engine_list engine_list_all(void)
{
    struct engine_list all = {.items = {
#define ROW(name) &(name),
#include "collect/engines/table/engine_rows.def"
#undef ROW
                              }};
    while (all.count < ENGINE_MAX_COUNT && all.items[all.count])
        all.count++;
    memory_sort(all.items, all.count, sizeof(const struct engine *), compare_ranks);
    return all;
}

/* The perf engine also claims for --call-graph lbr, which is not its own option. */
static const char *claiming_option(const struct engine *engine, const struct options *options)
{
    const char *given = engine->options ? options_first_given(options, engine->options->specs) : NULL;
    return given ? given : "call-graph";
}

bool engine_list_candidates(const struct options *options, const char *asked, struct engine_list *candidates,
                            struct error *error)
{
    struct engine_list all = engine_list_all();
    const struct engine *claimant = NULL;
    *candidates = (struct engine_list){0};
    for (size_t i = 0; i < all.count; i++) {
        const struct engine *engine = all.items[i];
        enum engine_claim claim = engine->claim ? engine->claim(options) : CLAIM_GENERAL;
        if (claim == CLAIM_OPTIONS && claimant)
            return error_usage(error, "--%s and --%s ask for different kinds of profile; take one at a time",
                               claiming_option(claimant, options), claiming_option(engine, options));
        if (claim == CLAIM_OPTIONS)
            claimant = engine;
        else if (claim == CLAIM_GENERAL && (!asked || strcmp(asked, engine->name) == 0))
            candidates->items[candidates->count++] = engine;
    }
    if (claimant)
        *candidates = (struct engine_list){.items = {claimant}, .count = 1};
    return candidates->count || error_usage(error, "this build has no engine named %s", asked ? asked : "auto");
}

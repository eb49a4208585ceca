#include "fold/unwind/chain.h"

static size_t chain_length(const struct unwind_input *input)
{
    return input->chain.size / sizeof(uint64_t);
}

static struct site *chain_site(const struct unwind_input *input, size_t index)
{
    uint64_t address;
    memcpy(&address, input->chain.data + index * sizeof address, sizeof address);
    return sites_find(input->sites, input->space, address - (index && !input->chain_has_calls));
}

/* Frame pointers end in the C library's start-up code, which may have no name, one frame below main. */
static bool reaches_root(const struct unwind_input *input, const struct site_list *frames, size_t first)
{
    for (size_t back = 1; back <= 2 && back <= frames->count - first; back++) {
        enum site_role role = sites_role(input->sites, frames->items[frames->count - back].site);
        if (role == ROLE_ROOT || role == ROLE_NEAR_ROOT || role == ROLE_STARTS_THREAD)
            return true;
    }
    return false;
}

enum stack_ending chain_unwind(const struct unwind_input *input, struct site_list *frames)
{
    size_t first = frames->count, end = chain_length(input);
    /* Past the last frame that kept a frame pointer, the kernel reads whatever the register held. */
    while (end > 1 && input->space->version && !chain_site(input, end - 1))
        end--;
    for (size_t i = 0; i < end; i++) {
        struct site *site = chain_site(input, i);
        site_list_add(frames, site ? site : sites_of_text(input->sites, SPAN(UNKNOWN_NAME)));
    }
    if (reaches_root(input, frames, first))
        return ENDING_ROOT;
    const struct binary *last = frames->count > first ? frames->items[frames->count - 1].site->binary : NULL;
    return last && last->identity.kind == BINARY_FILE && !last->file ? ENDING_UNKNOWN : ENDING_CHAIN;
}

/* The walk passes over the caller of a function that keeps no frame pointer. JITs and Go always keep one. */
static bool keeps_frame_pointer(struct sites *sites, struct site *site)
{
    if (!sites_tracer(sites, site) || binary_is_go(site->binary))
        return site->binary;
    const struct cfi_rule *rule = sites_rule(sites, site);
    if (rule)
        return !rule->is_signal_frame && (rule->cfa_slot == SLOT_FP || rule->cfa_expression.count);
    return sites_has_frame_record(sites, site);
}

bool chain_finish(const struct unwind_input *input, const struct registers *sampled, const struct registers *last,
                  struct site_list *frames)
{
    size_t count = frames->count, next = 1;
    struct site *site = frames->items[count - 1].site;
    if (chain_length(input) < 2 || input->chain_has_calls || !registers_know(sampled, SLOT_FP) ||
        !keeps_frame_pointer(input->sites, site))
        return false;
    /* The kernel's walk is made again in the copy, as far as the last frame's record. */
    uint64_t record = sampled->values[SLOT_FP], start = input->stack.start;
    for (; record - start < frames->items[count - 1].sp - start; next++)
        if (next >= chain_length(input) ||
            !stack_copy_read(&input->stack, record + (uint64_t)input->sites->arch->saved_fp_offset, &record))
            return false;
    if (site->rule && site->rule->cfa_slot == SLOT_FP && record != last->values[SLOT_FP])
        return false;
    for (; next < chain_length(input) && (site = chain_site(input, next)); next++) {
        site_list_add(frames, site);
        if (!keeps_frame_pointer(input->sites, site))
            break;
    }
    if (frames->count > count && reaches_root(input, frames, count - 1))
        return true;
    frames->count = count;
    return false;
}

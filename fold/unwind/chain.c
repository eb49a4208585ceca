#include "fold/unwind/chain.h"

#include "fold/unwind/recover.h"

static size_t chain_length(const struct unwind_input *input)
{
    return input->chain.size / sizeof(uint64_t);
}

static uint64_t chain_address(const struct unwind_input *input, size_t index)
{
    uint64_t address;
    memcpy(&address, input->chain.data + index * sizeof address, sizeof address);
    return address & ~input->stack.signature_bits;
}

static struct site *chain_site(const struct unwind_input *input, size_t index)
{
    return sites_find(input->sites, input->space, chain_address(input, index) - (index && !input->chain_has_calls));
}

/* The record that the kernel makes for a signal holds the link register, and so not the place that was interrupted. */
static struct site *signal_return_at(const struct unwind_input *input, size_t index)
{
    struct site *call = chain_site(input, index),
                *site = sites_find(input->sites, input->space, chain_address(input, index));
    const struct cfi_rule *rule =
        call && site && sites_call(input->sites, call) == CALL_NONE ? sites_rule(input->sites, site) : NULL;
    return rule && rule->is_signal_frame ? site : NULL;
}

/* A walk along frame records passes over the caller of a leaf that has made none. Adds that caller from the link
 * register; false if it may be missing. */
static bool add_linked_caller(const struct unwind_input *input, const struct registers *sampled,
                              struct site_list *frames)
{
    struct sites *sites = input->sites;
    struct site *leaf = frames->items[frames->count - 1].site;
    unsigned link = sites->arch->link_slot;
    if (!sites_tracer(sites, leaf))
        return recover_record_is_own(input, leaf, sampled, chain_address(input, 1));
    if (sites_has_frame_record(sites, leaf))
        return true;
    if (!registers_know(sampled, link) || !sites_code(sites, leaf)->has_start ||
        !tracer_holds_link(sites_tracer(sites, leaf), leaf->code->start, leaf->offset))
        return false;
    struct site *caller = sites_find(sites, input->space, (sampled->values[link] & ~input->stack.signature_bits) - 1);
    if (caller)
        site_list_add(frames, caller);
    return caller;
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

enum stack_ending chain_unwind(const struct unwind_input *input, const struct registers *sampled,
                               struct site_list *frames)
{
    size_t first = frames->count, end = chain_length(input);
    /* Past the last frame that kept a frame pointer, the kernel reads whatever the register held. */
    while (end > 1 && input->space->version && !chain_site(input, end - 1))
        end--;
    bool is_sure = true;
    for (size_t i = 0; i < end; i++) {
        struct site *site = chain_site(input, i), *trampoline = i && sampled ? signal_return_at(input, i) : NULL;
        if (trampoline) {
            site_list_add(frames, trampoline);
            return ENDING_CHAIN;
        }
        site_list_add(frames, site ? site : sites_of_text(input->sites, SPAN(UNKNOWN_NAME)));
        if (i == 0 && end > 1 && sampled && !add_linked_caller(input, sampled, frames)) {
            if (sites_tracer(input->sites, frames->items[first].site))
                return ENDING_NO_LINK;
            is_sure = false;
        }
    }
    if (reaches_root(input, frames, first))
        return is_sure ? ENDING_ROOT : ENDING_NO_LINK;
    const struct binary *last = frames->count > first ? frames->items[frames->count - 1].site->binary : NULL;
    return last && last->identity.kind == BINARY_FILE && !last->file ? ENDING_UNKNOWN : ENDING_CHAIN;
}

/* The walk passes over the caller of a function that keeps no frame pointer. Go and most JITs keep one. */
static bool keeps_frame_pointer(const struct unwind_input *input, struct site *site)
{
    struct sites *sites = input->sites;
    if (!sites_tracer(sites, site) || binary_is_go(site->binary))
        return (site->binary || site->generated) && !input->space->hides_frame_pointer;
    const struct cfi_rule *rule = sites_rule(sites, site);
    /* With a link register, rules count from the stack pointer even in a function that keeps one. */
    if (rule && sites->arch->link_slot == SLOT_NONE)
        return !rule->is_signal_frame && (rule->cfa_slot == SLOT_FP || rule->cfa_expression.count);
    return sites_has_frame_record(sites, site);
}

bool chain_finish(const struct unwind_input *input, const struct registers *sampled, const struct registers *last,
                  struct site_list *frames)
{
    size_t count = frames->count, next = 1;
    struct site *site = frames->items[count - 1].site;
    if (chain_length(input) < 2 || input->chain_has_calls || !registers_know(sampled, SLOT_FP) ||
        !keeps_frame_pointer(input, site))
        return false;
    if (last->values[SLOT_PC] == sampled->values[SLOT_PC] && !sites_tracer(input->sites, site) &&
        !recover_record_is_own(input, site, sampled, chain_address(input, 1)))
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
        if (!keeps_frame_pointer(input, site))
            break;
    }
    if (frames->count > count && reaches_root(input, frames, count - 1))
        return true;
    frames->count = count;
    return false;
}

#include "collect/events/sampling.h"

#include "formats/core/arch/arch.h"

#define MIN_STACK_BYTES 64

static bool parse_call_graph(void *field, const char *text, struct error *error)
{
    struct call_graph *call_graph = field;
    struct span rest = span_of(text);
    uint64_t bytes = 0;
    if (strcmp(text, "fp") == 0 || strcmp(text, "lbr") == 0) {
        *call_graph = (struct call_graph){.method = text[0] == 'f' ? CALL_GRAPH_FP : CALL_GRAPH_LBR};
        return true;
    }
    if (strcmp(text, "none") == 0) {
        *call_graph = (struct call_graph){.method = CALL_GRAPH_NONE};
        return true;
    }
    if (strcmp(text, "dwarf") != 0) {
        if (!span_take(&rest, SPAN("dwarf,")) || !span_take_decimal(&rest, &bytes) || rest.size)
            return error_usage(error, "'%s' is not dwarf, dwarf,BYTES, fp, lbr or none", text);
        if (bytes < MIN_STACK_BYTES || bytes > UINT16_MAX + 1)
            return error_usage(error, "a stack copy has from %d to %d bytes", MIN_STACK_BYTES, PERF_RECORD_MAX_SIZE);
        bytes = bytes < PERF_RECORD_MAX_SIZE ? (bytes + 7) / 8 * 8 : PERF_RECORD_MAX_SIZE;
    }
    *call_graph = (struct call_graph){CALL_GRAPH_DWARF, (uint32_t)bytes};
    return true;
}

static const struct option_spec specs[] = {
    {"frequency", 'F', OPTION_INTEGER, offsetof(struct sampling, frequency), "HZ", "samples a second (999)",
     .common = true, .alias = "freq", .min = 1, .max = 100000},
    {"call-graph", 0, OPTION_CUSTOM, offsetof(struct sampling, call_graph), "METHOD",
     "how stacks are taken: dwarf[,BYTES] (default), fp, lbr or none", .parse = parse_call_graph},
    {"stacks", 'g', OPTION_FLAG, offsetof(struct sampling, wants_stacks),
     .help = "take stacks, as is the default; accepted as in perf"},
    {0},
};

const struct option_group sampling_options = {"Sampling", specs, sizeof(struct sampling), NULL};

void sampling_add_stack_copy(const struct sampling *sampling, struct perf_event_attr *attr)
{
    const struct arch *arch = arch_of_host();
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = arch ? arch_perf_mask(arch) : 0;
    attr->sample_stack_user = sampling->call_graph.stack_bytes ?: PERF_RECORD_MAX_SIZE;
    attr->exclude_callchain_user = 1;
    attr->mmap_data = 1;
}

void sampling_add_link_register(struct perf_event_attr *attr)
{
    const struct arch *arch = arch_of_host();
    if (!arch || arch->link_slot == SLOT_NONE)
        return;
    attr->sample_type |= PERF_SAMPLE_REGS_USER;
    attr->sample_regs_user = (uint64_t)1 << arch->registers[arch->link_slot].perf;
}

void sampling_add_branch_stack(struct perf_event_attr *attr)
{
    attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_NO_FLAGS |
                               PERF_SAMPLE_BRANCH_NO_CYCLES;
}

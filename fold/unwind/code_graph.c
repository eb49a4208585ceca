#include "fold/unwind/code_graph.h"

#include <stdlib.h>

#include "formats/core/bisect.h"
#include "formats/core/cursor.h"

void code_graph_deinit(struct code_graph *graph)
{
    free(graph->functions.items);
    free(graph->edges.items);
}

/* Merges two sorted tables. Code that neither lists counts as a function of its own. */
static void list_functions(struct code_graph *graph, const struct symbol_table *one, const struct symbol_table *other)
{
    const struct symbol *a = one->symbols.items, *b = other->symbols.items;
    uint64_t end = 0;
    for (size_t i = 0, k = 0; i < one->symbols.count || k < other->symbols.count;) {
        bool takes_a = k == other->symbols.count || (i < one->symbols.count && a[i].start <= b[k].start);
        const struct symbol *next = takes_a ? &a[i++] : &b[k++];
        if (next->start > end)
            ARRAY_PUSH(&graph->functions,
                       (struct code_graph_function){.address = end, .is_open = true, .is_gap = true});
        if (graph->functions.count == 0 || graph->functions.items[graph->functions.count - 1].address < next->start)
            ARRAY_PUSH(&graph->functions, (struct code_graph_function){.address = next->start});
        end = next->start + next->size > end ? next->start + next->size : end;
    }
    ARRAY_PUSH(&graph->functions, (struct code_graph_function){.address = end, .is_open = true, .is_gap = true});
}

static uint32_t function_around(const struct code_graph *graph, uint64_t address)
{
    return (uint32_t)BISECT(graph->functions.count, i, graph->functions.items[i].address <= address) - 1;
}

uint32_t code_graph_function_at(const struct code_graph *graph, uint64_t offset)
{
    uint64_t address;
    return elf_file_address_at(graph->file, offset, &address) ? function_around(graph, address) : NO_FUNCTION;
}

static void note_mention(struct code_graph *graph, uint64_t address)
{
    struct code_graph_function *functions = graph->functions.items;
    if (address && address < functions[graph->functions.count - 1].address) {
        struct code_graph_function *function = &functions[function_around(graph, address)];
        function->is_open |= function->address == address;
    }
}

static void add_edge(struct code_graph *graph, uint32_t from, uint32_t to, uint64_t offset)
{
    uint32_t *first = &graph->functions.items[to].first_edge;
    ARRAY_PUSH(&graph->edges, (struct code_graph_edge){offset, from, *first});
    *first = (uint32_t)graph->edges.count - 1;
}

static void read_function(struct code_graph *graph, const struct arch *arch, const GElf_Phdr *segment, uint32_t index)
{
    bool has_next = index + 1 < graph->functions.count, runs_on = false;
    uint64_t start = graph->functions.items[index].address, shift = segment->p_offset - segment->p_vaddr;
    uint64_t end = has_next ? graph->functions.items[index + 1].address : UINT64_MAX;
    struct span bytes = span_head(graph->file->bytes, segment->p_offset + segment->p_filesz);
    struct instruction instruction;
    for (uint64_t at = start > segment->p_vaddr ? start : segment->p_vaddr; at < end && at + shift < bytes.size;
         at += instruction.size) {
        if (!arch->decode(span_after(bytes, at + shift), at, &instruction))
            instruction = (struct instruction){.size = arch->instruction_alignment, .flow = FLOW_STOP};
        bool is_call = instruction.flow == FLOW_CALL;
        if (instruction.is_direct && (is_call || instruction.target - start >= end - start))
            add_edge(graph, index, function_around(graph, instruction.target),
                     is_call ? at + shift + instruction.size - 1 : 0);
        note_mention(graph, instruction.relative_address);
        /* Code that may be loaded anywhere holds no address as a constant. */
        if (graph->file->header.e_type == ET_EXEC)
            note_mention(graph, instruction.constant);
        if (instruction.flow != FLOW_PADDING)
            runs_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH;
    }
    if (runs_on && !graph->functions.items[index].is_gap && has_next && end + shift < bytes.size)
        add_edge(graph, index, index + 1, 0);
}

void code_graph_init(struct code_graph *graph, struct binary *binary, const struct arch *arch)
{
    *graph = (struct code_graph){.file = binary->file};
    ARRAY_PUSH(&graph->edges, (struct code_graph_edge){0});
    list_functions(graph, binary_symbols(binary), binary_unwind_ranges(binary));
    for (size_t i = 0; i < graph->file->segments.count; i++) {
        const GElf_Phdr *segment = &graph->file->segments.items[i];
        for (uint32_t index = 0; (segment->p_flags & PF_X) && index < graph->functions.count; index++)
            read_function(graph, arch, segment, index);
        /* Pointers in data, relocations and exported symbols all hold the address as an aligned word. */
        struct cursor words = cursor_over(span_head(graph->file->bytes, segment->p_offset + segment->p_filesz));
        for (cursor_seek(&words, segment->p_offset / arch->word_size * arch->word_size); !words.failed;)
            note_mention(graph, cursor_unsigned(&words, arch->word_size));
    }
}

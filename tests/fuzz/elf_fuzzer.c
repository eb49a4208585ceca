/* A damaged program: its symbols, call frame information, DWARF and code. */
#include "fold/unwind/completion.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/recording.h"
#include "tests/fuzz/scratch.h"

enum {
    LOAD_ADDRESS = 0x400000,
    PLACES = 48,
    STACK_WORDS = 64
};

static uint64_t place_in(const GElf_Phdr *segment, size_t index, size_t count)
{
    return LOAD_ADDRESS + segment->p_offset + segment->p_filesz / count * index;
}

/* Unwinds from places all over the segment, on a stack of other such places, and names each frame. */
static void sample_segment(struct unwind_input *input, const GElf_Phdr *segment)
{
    uint64_t words[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = place_in(segment, i, STACK_WORDS);
    input->stack = (struct stack_copy){0x7000, {(const char *)words, sizeof words}, input->sites->arch->word_size, 0};
    struct site_list frames = {0};
    for (size_t i = 0; i < PLACES; i++) {
        struct registers registers = {0};
        registers_set(&registers, SLOT_PC, place_in(segment, i, PLACES));
        registers_set(&registers, SLOT_SP, input->stack.start);
        if (i % 2)
            registers_set(&registers, SLOT_FP, input->stack.start + 16);
        if (i % 3 && input->sites->arch->link_slot != SLOT_NONE)
            registers_set(&registers, input->sites->arch->link_slot, words[i % STACK_WORDS]);
        unwind_stack(input, registers, &frames);
    }
    symbolizer_catch_up(input->sites->symbolizer);
    free(frames.items);
}

/* Without a recording, any file fits, whatever its build-id. */
static void sample_all_over(const char *path, size_t size)
{
    struct symbolizer_options options = {
        .search.symfs = RECORDINGS, .locator = {.inlined = true, .lines = true}, .program = path, .threads = 1};
    struct symbolizer *symbolizer = symbolizer_create(&options);
    bool is_new;
    struct binary *binary =
        symbolizer_binary(symbolizer, &(struct binary_identity){.path = "ld-fuzz.so", .build_id = ""}, true, &is_new);
    binary_open(binary);
    struct address_space space = {0};
    address_space_map(&space, (struct mapping){LOAD_ADDRESS, LOAD_ADDRESS + size, 0, binary}, 1);
    struct sites sites;
    sites_init(&sites, symbolizer);
    sites.arch = (binary->file ? arch_of_machine(binary->file->header.e_machine) : NULL) ?: &arch_x86_64;
    struct stack_base base = {0};
    struct unwind_input input = {&sites, &space, .completion = completion_create(), .base = &base};
    for (size_t i = 0; binary->file && i < binary->file->segments.count && i < 8; i++)
        if (binary->file->segments.items[i].p_flags & PF_X)
            sample_segment(&input, &binary->file->segments.items[i]);
    completion_destroy(input.completion);
    sites_deinit(&sites);
    address_space_deinit(&space);
    symbolizer_destroy(symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!span_starts_with((struct span){(const char *)data, size}, SPAN("\177ELF")))
        return 0;
    /* --binary replaces the recording's file of the same name. */
    CLEANUP(scratch_deinit) struct scratch scratch;
    scratch_init(&scratch, "tiny", data, size);
    struct error error;
    fuzz_replay(input_open(RECORDINGS "/version1.rec", NULL, &error), scratch.path, size);
    sample_all_over(scratch.path, size);
    return 0;
}

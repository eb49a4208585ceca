/* The machine code of the most costly functions, with the cost of each instruction. */
#include <capstone.h>
#include <inttypes.h>
#include <stdlib.h>

#include "formats/core/arch/arch.h"
#include "formats/core/names/name.h"
#include "render/views/reports/code_file.h"
#include "render/views/reports/listing.h"
#include "render/views/reports/row_limits.h"

enum {
    CONTEXT_INSTRUCTIONS = 6,
    /* Where no symbol gives a function's end, this much is decoded past a sample. */
    BYTES_PAST_SAMPLE = 32,
    LARGEST_FUNCTION = 1 << 20,
};

struct disasm_options {
    struct option_texts folders;
};

static const struct option_spec specs[] = {
    {.name = "symfs",
     .type = OPTION_TEXTS,
     .offset = offsetof(struct disasm_options, folders),
     .argument = "DIR",
     .help = "look for the profiled binaries under DIR first; may repeat"},
    {0},
};

static const struct option_group disasm_group = {
    .title = "disasm", .specs = specs, .size = sizeof(struct disasm_options)};

struct module_code {
    bool opened;
    struct code_file binary;
    const struct arch *arch; /* NULL where it cannot be decoded */
    csh decoder;
};

struct row {
    uint64_t address, self, total;
    frame_id frame;
    const char *text;
};

/* One function's instructions, as they are decoded. */
struct decoding {
    const struct module_code *code;
    const struct position_cost *cost, *end; /* those not yet placed */
    ARRAY(struct row) rows;
    struct arena texts;
};

static void open_module(struct module_code *code, const struct view_input *input, module_id id)
{
    const struct disasm_options *options = options_values(input->options, &disasm_group);
    const struct module *module = profile_module(input->profile, id);
    struct span path = profile_string(input->profile, module->path);
    code->opened = true;
    enum code_file_outcome outcome =
        code_file_init(&code->binary, path, profile_string(input->profile, module->build_id), &options->folders);
    if (outcome != CODE_FILE_FOUND) {
        diagnostics_warn(input->diagnostics, "%s %s, so only its offsets are shown; say where it is with --symfs DIR",
                         path.data,
                         outcome == CODE_FILE_MISSING ? "cannot be read" : "is not the build that was profiled");
        return;
    }
    const struct arch *arch = arch_of_machine(code->binary.machine);
    if (arch && cs_open(arch->disassembler.arch, arch->disassembler.mode, &code->decoder) == CS_ERR_OK)
        code->arch = arch;
    if (!code->arch)
        diagnostics_warn(input->diagnostics, "%s is for a processor that is not decoded here", path.data);
    else if (code->arch->disassembler.syntax)
        cs_option(code->decoder, CS_OPT_SYNTAX, (size_t)code->arch->disassembler.syntax);
}

/* Names the function that a direct call or jump leads to the start of. */
static void add_destination(struct buffer *text, const struct code_file *binary, const struct code_range *segment,
                            const char *operands)
{
    struct span rest = span_of(operands);
    uint64_t address;
    span_take(&rest, SPAN("#"));
    if (!span_take(&rest, SPAN("0x")) || !span_take_hex(&rest, &address) || rest.size)
        return;
    const struct code_range *symbol = code_file_symbol_at(binary, address - segment->address + segment->offset);
    if (symbol && symbol->address == address) {
        buffer_add(text, SPAN(" <"));
        name_clean(text, span_of(symbol->name), 0);
        buffer_add_byte(text, '>');
    }
}

/* A caller's offset is its return address less one, which falls inside the call. */
static void add_row(struct decoding *decoding, uint64_t address, uint64_t next_offset, struct span text)
{
    struct row row = {.address = address, .text = arena_copy(&decoding->texts, text)};
    for (; decoding->cost < decoding->end && decoding->cost->position < next_offset; decoding->cost++) {
        row.self += decoding->cost->self;
        row.total += decoding->cost->total;
        row.frame = decoding->cost->frame;
    }
    ARRAY_PUSH(&decoding->rows, row);
}

static void decode_range(struct decoding *decoding, const struct code_range *segment, uint64_t from, uint64_t to)
{
    const struct module_code *code = decoding->code;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    cs_insn *instruction = cs_malloc(code->decoder);
    if (!instruction)
        memory_exhausted();
    for (uint64_t offset = from; offset < to;) {
        const uint8_t *bytes = (const uint8_t *)code->binary.file.bytes.data + offset;
        size_t left = segment->offset + segment->size - offset;
        uint64_t address = segment->address + offset - segment->offset, next = address;
        text.size = 0;
        if (cs_disasm_iter(code->decoder, &bytes, &left, &next, instruction)) {
            buffer_format(&text, "%-7s %s", instruction->mnemonic, instruction->op_str);
            add_destination(&text, &code->binary, segment, instruction->op_str);
            offset += instruction->size;
        } else {
            /* What follows an instruction that capstone does not know would be misread, so go on at the next sample. */
            buffer_add(&text, SPAN("(not decoded)"));
            const struct position_cost *cost = decoding->cost;
            while (cost < decoding->end && (cost->position <= offset || !cost->self))
                cost++;
            offset = code->arch->instruction_alignment > 1         ? offset + code->arch->instruction_alignment
                     : cost < decoding->end && cost->position < to ? cost->position
                                                                   : to;
        }
        add_row(decoding, address, offset, buffer_span(&text));
    }
    cs_free(instruction, 1);
}

/* Without a symbol, the only offsets known to start an instruction are those that were sampled. */
static void decode_next(struct decoding *decoding)
{
    const struct module_code *code = decoding->code;
    const struct position_cost *cost = decoding->cost;
    const struct code_range *segment = code->arch ? code_file_segment_at(&code->binary, cost->position) : NULL;
    const struct code_range *symbol = segment ? code_file_symbol_at(&code->binary, cost->position) : NULL;
    if (symbol && symbol->size <= LARGEST_FUNCTION && code_file_segment_at(&code->binary, symbol->offset) == segment &&
        symbol->offset + symbol->size <= segment->offset + segment->size) {
        decode_range(decoding, segment, symbol->offset, symbol->offset + symbol->size);
    } else if (segment && cost->self) {
        const struct position_cost *last = cost;
        while (last + 1 < decoding->end && last[1].position - last->position <= 8 * (uint64_t)BYTES_PAST_SAMPLE &&
               last[1].position < segment->offset + segment->size)
            last++;
        uint64_t room = segment->offset + segment->size - last->position;
        decode_range(decoding, segment, cost->position,
                     last->position + (room < BYTES_PAST_SAMPLE ? room : BYTES_PAST_SAMPLE));
    } else {
        uint64_t address = segment ? segment->address + cost->position - segment->offset : cost->position;
        ARRAY_PUSH(&decoding->rows,
                   (struct row){address, cost->self, cost->total, cost->frame, cost->self ? "" : "(a call)"});
        decoding->cost++;
    }
}

static bool is_near_cost(const struct decoding *decoding, size_t at)
{
    for (size_t i = at > CONTEXT_INSTRUCTIONS ? at - CONTEXT_INSTRUCTIONS : 0;
         i < decoding->rows.count && i <= at + CONTEXT_INSTRUCTIONS; i++)
        if (decoding->rows.items[i].total)
            return true;
    return false;
}

static void add_origin(struct buffer *out, const struct profile *profile, frame_id id)
{
    const size_t comment_column = 44;
    const struct frame *frame = profile_frame(profile, id);
    if (!frame->file && frame->kind != FRAME_INLINED)
        return;
    buffer_format(out, "%*s #", (int)(out->size < comment_column ? comment_column - out->size : 0), "");
    if (frame->file)
        buffer_format(out, " %.*s:%u", SPAN_ARGS(span_basename(profile_string(profile, frame->file))), frame->line);
    if (frame->kind == FRAME_INLINED)
        buffer_format(out, " in %.*s", SPAN_ARGS(profile_string(profile, frame->name)));
}

static void add_function(struct table *table, const struct module_code *code, const struct listed_function *function)
{
    const struct profile *profile = table->profile;
    struct decoding decoding = {.code = code, .cost = function->costs, .end = function->costs + function->cost_count};
    while (decoding.cost < decoding.end)
        decode_next(&decoding);
    listing_add_title(table, function, profile_string(profile, profile_module(profile, function->container)->path));
    table_titles(table,
                 (const char *const[]){"flat", "flat%", "cum", "cum%", code->arch ? "address" : "offset", "", NULL});
    for (size_t i = 0; i < decoding.rows.count; i++) {
        const struct row *row = &decoding.rows.items[i];
        if (!is_near_cost(&decoding, i)) {
            if (i == 0 || is_near_cost(&decoding, i - 1))
                listing_add_gap(table);
            continue;
        }
        listing_add_costs(table, row->self, row->total);
        table_text(table, "%" PRIx64, row->address);
        buffer_add(&table->cell, span_of(row->text));
        add_origin(&table->cell, profile, row->frame);
        table_end_row(table, SPAN(""), row->total ? STYLE_PLAIN : STYLE_FAINT);
    }
    free(decoding.rows.items);
    arena_deinit(&decoding.texts);
}

static bool write_disasm(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(listing_deinit) struct listing listing;
    if (!listing_init(&listing, input, LISTING_INSTRUCTIONS, error))
        return false;
    CLEANUP(table_deinit) struct table table = table_for(input);
    table_heading(&table);
    table_end_row(&table, SPAN("Samples skid: the cost of a slow instruction usually shows on one that follows it."),
                  STYLE_FAINT);
    struct module_code *modules = memory_alloc(profile_module_count(input->profile), sizeof *modules);
    for (size_t i = 0; i < listing.shown; i++) {
        const struct listed_function *function = &listing.functions.items[i];
        if (!modules[function->container].opened)
            open_module(&modules[function->container], input, function->container);
        add_function(&table, &modules[function->container], function);
        table_flush(&table, stream);
    }
    listing_add_rest(&table, &listing);
    table_flush(&table, stream);
    for (module_id id = 0; id < profile_module_count(input->profile); id++) {
        if (modules[id].arch)
            cs_close(&modules[id].decoder);
        code_file_deinit(&modules[id].binary);
    }
    free(modules);
    return true;
}

const struct view view_disasm = {
    .name = "disasm",
    .summary = "machine code with the cost of each instruction, from `fold --instructions`",
    .groups = (const struct option_group *const[]){&row_limits_group, &disasm_group, NULL},
    .write = write_disasm,
};

#include "render/analysis/diff/same_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "formats/core/buffer.h"
#include "formats/core/text/words.h"
#include "formats/model/runs.h"

/* A module's unnamed functions are taken as one where more of their weight than this is at offsets that only one side
 * has: the file was rebuilt, and the offsets mean nothing across the sides. */
#define MOST_UNMATCHED_WEIGHT 0.05

/* What the runs hold of one name, once its suffixes are gone. */
struct usage {
    uint8_t kinds[SIDES]; /* bits by enum frame_kind */
    size_t runs, last_run;
    bool ids_stated; /* it is a first frame, and a header says that those hold process ids */
    double weight;
    double module_weight, unmatched_weight; /* for "[module]": of its unnamed functions */
};

struct name_table {
    struct interner names;
    ARRAY(struct usage) usages;
    size_t run_count;
    struct span files[SIDES];    /* of the programs that the headers name */
    struct span programs[SIDES]; /* two names of one program */
    uint32_t renamed;            /* the entry that stands for both, or 0 */
};

static bool drop_suffix(struct span *name, struct span suffix)
{
    if (name->size <= suffix.size || !span_ends_with(*name, suffix))
        return false;
    name->size -= suffix.size;
    return true;
}

/* Drops `lead` and the digits after it from the end. */
static bool drop_number(struct span *name, struct span lead, bool hex)
{
    struct span rest = *name;
    while (rest.size && (hex ? isxdigit((unsigned char)span_end(rest)[-1]) : is_digit(span_end(rest)[-1])))
        rest.size--;
    if (rest.size == name->size || !drop_suffix(&rest, lead))
        return false;
    *name = rest;
    return true;
}

/* What compilers add to the copies and parts that they make of a function. */
static bool drop_clone_suffix(struct span *name)
{
    static const char *const numbered[] = {".llvm.",     ".constprop.", ".isra.",        ".part.",      ".cold.",
                                           ".lto_priv.", ".__uniq.",    ".specialized.", ".localalias."};
    for (size_t i = 0; i < COUNT_OF(numbered); i++)
        if (drop_number(name, span_of(numbered[i]), false))
            return true;
    const char *clone = span_ends_with(*name, SPAN("]")) ? span_find(*name, SPAN(" [clone .")) : NULL;
    if (clone && clone > name->data) {
        *name = span_between(name->data, clone);
        return true;
    }
    return drop_suffix(name, SPAN(".cold")) || drop_suffix(name, SPAN(".localalias"));
}

static void add_without_hex(struct buffer *out, struct span name)
{
    for (size_t at = 0; at < name.size;) {
        size_t end = at + 2;
        if (end < name.size && name.data[at] == '0' && (name.data[at + 1] | 0x20) == 'x')
            while (end < name.size && isxdigit((unsigned char)name.data[end]))
                end++;
        if (end > at + 2) {
            buffer_add(out, SPAN("0x..."));
            at = end;
        } else {
            buffer_add_byte(out, name.data[at++]);
        }
    }
}

struct span same_names_plain(struct span name)
{
    drop_number(&name, SPAN("+0x"), true);
    while (drop_clone_suffix(&name))
        continue;
    return name;
}

struct span same_names_program(const struct profile_facts *facts)
{
    return span_basename((struct span){facts->command, strcspn(facts->command, " ")});
}

static void add_plain_name(struct buffer *out, struct span name, const struct span files[SIDES], enum side side,
                           bool strip_hex)
{
    name = same_names_plain(name);
    /* The unnamed code of a stripped program is called after its file. */
    struct span offset = name;
    if (files[SIDE_BEFORE].size && files[SIDE_AFTER].size && !span_equal(files[SIDE_BEFORE], files[SIDE_AFTER]) &&
        span_take(&offset, SPAN("[")) && span_take(&offset, files[side]) && span_starts_with(offset, SPAN("+0x"))) {
        buffer_format(out, "[%.*s -> %.*s", SPAN_ARGS(files[SIDE_BEFORE]), SPAN_ARGS(files[SIDE_AFTER]));
        name = offset;
    }
    /* JIT code without a name is called after its process's map file. */
    struct span rest = name;
    uint64_t pid;
    if (span_take(&rest, SPAN("[perf-")) && span_take_decimal(&rest, &pid) && span_starts_with(rest, SPAN(".map"))) {
        buffer_add(out, SPAN("[perf"));
        name = rest;
    }
    if (strip_hex)
        add_without_hex(out, name);
    else
        buffer_add(out, name);
}

static uint32_t name_table_add(struct name_table *name_table, struct span name)
{
    uint32_t id = interner_add(&name_table->names, name);
    while (name_table->usages.count <= id)
        ARRAY_PUSH(&name_table->usages, (struct usage){0});
    return id;
}

/* Returns each frame's entry in the table. */
static uint32_t *name_table_add_run(struct name_table *name_table, const struct profile *run, enum side side,
                                    bool strip_hex)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    uint32_t *entries = memory_alloc(profile_frame_count(run), sizeof *entries);
    name_table->run_count++;
    for (frame_id id = 1; id < profile_frame_count(run); id++) {
        name.size = 0;
        add_plain_name(&name, profile_frame_name(run, id), name_table->files, side, strip_hex);
        entries[id] = name_table_add(name_table, buffer_span(&name));
        struct usage *usage = &name_table->usages.items[entries[id]];
        usage->kinds[side] |= 1 << profile_frame(run, id)->kind;
        usage->runs += usage->last_run != name_table->run_count;
        usage->last_run = name_table->run_count;
    }
    for (stack_id id = 1; id < profile_stack_count(run); id++) {
        struct stack stack = profile_stack(run, id);
        struct usage *usage = &name_table->usages.items[entries[stack.frame]];
        usage->weight += profile_amount(run, profile_weight(run, id));
        usage->ids_stated |= stack.parent == ROOT_STACK && (run->facts.root == ROOT_PID || run->facts.root == ROOT_TID);
    }
    return entries;
}

/* For "[module+0x5a10]", the entry of "[module]"; else 0. */
static uint32_t module_entry(struct name_table *name_table, uint32_t entry)
{
    struct span name = interner_text(&name_table->names, entry);
    if (!span_starts_with(name, SPAN("[")) || !drop_suffix(&name, SPAN("]")) || !drop_number(&name, SPAN("+0x"), true))
        return 0;
    CLEANUP(buffer_deinit) struct buffer module = {0};
    buffer_add(&module, name);
    buffer_add_byte(&module, ']');
    return name_table_add(name_table, buffer_span(&module));
}

/* By entry, the entry whose name it takes. */
static uint32_t *merge_moved_functions(struct name_table *name_table)
{
    size_t count = name_table->usages.count;
    uint32_t *final = memory_alloc(count, sizeof *final);
    for (uint32_t entry = 1; entry < count; entry++) {
        if (!(final[entry] = module_entry(name_table, entry)))
            continue;
        struct usage usage = name_table->usages.items[entry], *module = &name_table->usages.items[final[entry]];
        /* The small addition lets offsets that are only ever callers count, where there are no others. */
        double weight = usage.weight + 1e-9;
        module->module_weight += weight;
        if (!usage.kinds[SIDE_BEFORE] || !usage.kinds[SIDE_AFTER])
            module->unmatched_weight += weight;
    }
    for (uint32_t entry = 1; entry < count; entry++) {
        const struct usage *module = &name_table->usages.items[final[entry]];
        if (!final[entry] || module->unmatched_weight <= MOST_UNMATCHED_WEIGHT * module->module_weight)
            final[entry] = entry;
    }
    return final;
}

/* A function that is inlined on one side only loses its mark on both. */
static enum frame_kind common_kind(const struct usage *usage, enum frame_kind kind)
{
    bool on_both = usage->kinds[SIDE_BEFORE] && usage->kinds[SIDE_AFTER];
    bool differs = usage->kinds[SIDE_BEFORE] != usage->kinds[SIDE_AFTER];
    return on_both && differs && kind == FRAME_INLINED ? FRAME_NATIVE : kind;
}

/* "comm-PID" or "comm-PID/TID". Without a header to say so, a number that every run has is part of the name. */
static struct span without_process_id(const struct name_table *name_table, const struct profile *run, uint32_t entry)
{
    const struct usage *usage = &name_table->usages.items[entry];
    struct span name = interner_text(&name_table->names, entry), command = name;
    if (!usage->ids_stated && (run->facts.root != ROOT_UNSTATED || usage->runs == name_table->run_count))
        return name;
    bool has_thread = drop_number(&command, SPAN("/"), false);
    return drop_number(&command, SPAN("-"), false) || (has_thread && drop_suffix(&command, SPAN("-?"))) ? command
                                                                                                        : name;
}

static void list_commands(struct interner *commands, const struct name_table *name_table, const struct profile *run,
                          const uint32_t *entries)
{
    for (stack_id id = 1; id < profile_stack_count(run); id++)
        if (profile_stack(run, id).parent == ROOT_STACK)
            interner_add(commands, without_process_id(name_table, run, entries[profile_stack(run, id).frame]));
}

/* The heaviest first frame that the other side lacks, and that is a program's name: the entry point follows it, the
 * header's command starts with it, or it is a command with most of the weight. Named threads may outweigh it. */
static struct span find_program(const struct name_table *name_table, const struct profile *run, const uint32_t *entries,
                                const struct interner *other_commands)
{
    enum {
        COMMAND_BYTES = 15
    };
    uint64_t *totals = profile_sum_subtrees(run), heaviest = 0;
    struct span program = {0}, stated = span_head(same_names_program(&run->facts), COMMAND_BYTES);
    for (stack_id id = 1; id < profile_stack_count(run) && run->facts.root != ROOT_NONE; id++) {
        struct stack stack = profile_stack(run, id);
        bool is_entry = stack.parent != ROOT_STACK && span_equal(profile_frame_name(run, stack.frame), SPAN("_start"));
        struct stack first = is_entry ? profile_stack(run, stack.parent) : stack;
        if (first.parent != ROOT_STACK || totals[id] <= heaviest)
            continue;
        struct span name = without_process_id(name_table, run, entries[first.frame]);
        if ((is_entry || span_equal(name, stated) ||
             (run->facts.root >= ROOT_COMM && totals[id] > profile_total_weight(run) / 2)) &&
            !interner_find(other_commands, name)) {
            program = name;
            heaviest = totals[id];
        }
    }
    free(totals);
    return program;
}

/* Two builds are often kept side by side under two names, and that must not make every stack new. */
static void match_programs(struct name_table *name_table, struct profile *const runs[SIDES],
                           uint32_t *const entries[SIDES])
{
    CLEANUP(buffer_deinit) struct buffer both = {0};
    struct span names[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        CLEANUP(interner_deinit) struct interner others = {0};
        list_commands(&others, name_table, runs[!side], entries[!side]);
        names[side] = find_program(name_table, runs[side], entries[side], &others);
        if (!names[side].size)
            return;
    }
    buffer_format(&both, "%.*s -> %.*s", SPAN_ARGS(names[SIDE_BEFORE]), SPAN_ARGS(names[SIDE_AFTER]));
    name_table->renamed = name_table_add(name_table, buffer_span(&both));
    memcpy(name_table->programs, names, sizeof names);
}

static struct span first_name(const struct name_table *name_table, const struct profile *run, uint32_t entry)
{
    struct span name = without_process_id(name_table, run, entry);
    bool is_program =
        span_equal(name, name_table->programs[SIDE_BEFORE]) || span_equal(name, name_table->programs[SIDE_AFTER]);
    return name_table->renamed && is_program ? interner_text(&name_table->names, name_table->renamed) : name;
}

static stack_id *import_run(struct profile *into, const struct profile *run, const struct name_table *name_table,
                            const uint32_t *entries, const uint32_t *final)
{
    frame_id *frames = memory_alloc(profile_frame_count(run), sizeof *frames);
    stack_id *targets = memory_alloc(profile_stack_count(run), sizeof *targets);
    for (stack_id id = 1; id < profile_stack_count(run); id++) {
        struct stack stack = profile_stack(run, id);
        uint32_t entry = entries[stack.frame];
        frame_id frame = frames[stack.frame];
        enum frame_kind kind = common_kind(&name_table->usages.items[entry], profile_frame(run, stack.frame)->kind);
        if (stack.parent == ROOT_STACK)
            frame = profile_add_named(into, first_name(name_table, run, final[entry]), kind);
        else if (!frame)
            frame = frames[stack.frame] =
                profile_add_named(into, interner_text(&name_table->names, final[entry]), kind);
        targets[id] = profile_add_stack(into, targets[stack.parent], frame);
    }
    free(frames);
    return targets;
}

void same_names_import(struct profile *into, struct profile *const *runs, size_t count, size_t before_count,
                       bool strip_hex, stack_id **targets)
{
    struct name_table name_table = {
        .files = {same_names_program(&runs[0]->facts), same_names_program(&runs[before_count]->facts)}};
    name_table_add(&name_table, SPAN(""));
    uint32_t **entries = memory_alloc(count, sizeof *entries);
    for (size_t run = 0; run < count; run++)
        entries[run] =
            name_table_add_run(&name_table, runs[run], run < before_count ? SIDE_BEFORE : SIDE_AFTER, strip_hex);
    uint32_t *final = merge_moved_functions(&name_table);
    match_programs(&name_table, (struct profile *[]){runs[0], runs[before_count]},
                   (uint32_t *[]){entries[0], entries[before_count]});
    for (size_t run = 0; run < count; run++) {
        targets[run] = import_run(into, runs[run], &name_table, entries[run], final);
        free(entries[run]);
    }
    free(final);
    free(entries);
    free(name_table.usages.items);
    interner_deinit(&name_table.names);
}

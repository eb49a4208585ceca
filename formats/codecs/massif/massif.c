/* The file of valgrind's massif: snapshots of the heap's size, some of which have a tree of stacks. The peak is taken,
 * which shows only at the end, so the snapshots are listed first.
 *
 * valgrind's --xtree-memory writes the same form, with a snapshot for each metric. */
#include <stdlib.h>

#include "formats/codecs/massif/tree.h"
#include "formats/core/text/words.h"
#include "formats/reading/codec.h"

enum {
    DEFAULT_DEPTH = 30,
    LISTED_SNAPSHOTS = 12,
    MOST_XTREE_METRICS = 64,
};

struct snapshot {
    uint64_t number, time, heap, extra, stacks;
    bool is_peak;
    struct span tree; /* from its first line to the end of the file; empty where it has none */
};

struct massif_file {
    struct importer *importer;
    ARRAY(struct snapshot) snapshots;
    struct span time_unit;
    uint64_t depth;
    bool is_xtree;
    struct skipped_lines skipped;
};

static bool take_amount(struct snapshot *snapshot, struct span line)
{
    return (span_take(&line, SPAN("time=")) && parse_number(line, &snapshot->time)) ||
           (span_take(&line, SPAN("mem_heap_B=")) && parse_number(line, &snapshot->heap)) ||
           (span_take(&line, SPAN("mem_heap_extra_B=")) && parse_number(line, &snapshot->extra)) ||
           (span_take(&line, SPAN("mem_stacks_B=")) && parse_number(line, &snapshot->stacks));
}

static bool take_heading(struct massif_file *file, struct span line)
{
    if (span_take(&line, SPAN("desc:"))) {
        struct span depth = text_after(line, SPAN("--depth="));
        span_take_decimal(&depth, &file->depth);
        file->is_xtree |= span_starts_with(span_trim(line), SPAN("xtree"));
    } else if (span_take(&line, SPAN("cmd:"))) {
        facts_set_command(&file->importer->profile->facts, span_trim(line));
    } else if (span_take(&line, SPAN("time_unit:"))) {
        file->time_unit = span_trim(line);
    } else {
        return false;
    }
    return true;
}

static bool list_snapshots(struct massif_file *file, struct span text)
{
    struct error *error = file->importer->error;
    struct span rest = text, line;
    for (uintmax_t at = 1; span_take_field(&rest, '\n', &line); at++) {
        struct snapshot *last = file->snapshots.count ? &file->snapshots.items[file->snapshots.count - 1] : NULL;
        struct span bare = span_trim(without_byte_order_mark(line));
        struct massif_node node;
        uint64_t number;
        if (last && massif_node_parse(line, &node)) {
            last->tree = last->tree.size ? last->tree : span_between(line.data, span_end(text));
        } else if (span_take(&bare, SPAN("snapshot=")) && parse_number(bare, &number)) {
            if (last && number <= last->number)
                return error_set(error, "line %ju: another run starts here; give fold each run as a file", at);
            ARRAY_PUSH(&file->snapshots, (struct snapshot){.number = number});
        } else if (last && span_take(&bare, SPAN("heap_tree="))) {
            last->is_peak = span_equal(bare, SPAN("peak"));
        } else if (span_starts_with(bare, SPAN("n")) && starts_with_huge_number(text_after(bare, SPAN(" ")))) {
            return importer_overflow(file->importer);
        } else if (bare.size && bare.data[0] != '#' && !(last && take_amount(last, bare)) &&
                   !take_heading(file, bare)) {
            skipped_add(&file->skipped, at, line);
        }
    }
    return importer_may_hold(file->importer, file->snapshots.count, "snapshots");
}

/* Each tree's root names its metric, as in "curB : currently allocated Bytes". */
static bool read_xtree(struct massif_file *file)
{
    struct importer *importer = file->importer;
    const struct snapshot *trees[MOST_XTREE_METRICS];
    size_t count = 0;
    for (size_t i = 0; i < file->snapshots.count && count < MOST_XTREE_METRICS; i++) {
        struct massif_node root;
        if (!massif_node_parse(text_before(file->snapshots.items[i].tree, SPAN("\n")), &root))
            continue;
        bool is_space = span_ends_with(root.text, SPAN("Bytes"));
        sink_add_metric(importer->sink, (struct metric){.event = take_word(&root.text),
                                                        .unit.name = is_space ? SPAN(UNIT_BYTES) : SPAN(UNIT_COUNT)});
        trees[count++] = &file->snapshots.items[i];
    }
    metric_id chosen;
    return sink_choose_metric(importer->sink, &chosen, importer->error) &&
           (chosen >= count || massif_tree_read(importer, trees[chosen]->tree, chosen, UINT64_MAX));
}

static void list_trees(const struct massif_file *file, struct buffer *out)
{
    size_t listed = 0;
    for (size_t i = 0; i < file->snapshots.count && listed <= LISTED_SNAPSHOTS; i++) {
        if (!file->snapshots.items[i].tree.size)
            continue;
        buffer_add(out, listed ? SPAN(", ") : SPAN(""));
        if (listed++ < LISTED_SNAPSHOTS)
            buffer_add_decimal(out, file->snapshots.items[i].number);
        else
            buffer_add(out, SPAN("..."));
    }
}

/* The one that is asked for, else the peak, else the largest. NULL if that has no stacks. */
static const struct snapshot *find_snapshot(const struct massif_file *file, uint64_t wanted)
{
    const struct snapshot *best = NULL;
    for (size_t i = 0; i < file->snapshots.count; i++) {
        const struct snapshot *one = &file->snapshots.items[i];
        if (one->tree.size &&
            (wanted ? one->number == wanted : !best || one->is_peak || (!best->is_peak && one->heap >= best->heap)))
            best = one;
    }
    return best;
}

static const struct snapshot *choose_snapshot(const struct massif_file *file, uint64_t wanted)
{
    const struct importer *importer = file->importer;
    const struct snapshot *chosen = find_snapshot(file, wanted);
    CLEANUP(buffer_deinit) struct buffer trees = {0};
    list_trees(file, &trees);
    if (!trees.size)
        error_set(importer->error, "no snapshot has stacks; run massif with --detailed-freq=1");
    else if (!chosen)
        error_set(importer->error, "snapshot %ju has no stacks; these have: %s", (uintmax_t)wanted,
                  buffer_text(&trees));
    else if (!wanted && !chosen->is_peak)
        diagnostics_warn(importer->diagnostics,
                         "%s: no snapshot is the peak, as when a program frees nothing or the file is cut short; took "
                         "%ju, the largest of those with stacks: %s",
                         input_name(importer->input), (uintmax_t)chosen->number, buffer_text(&trees));
    else if (!wanted)
        diagnostics_note(importer->diagnostics,
                         "%s: took the peak, snapshot %ju, at time %ju (%.*s); --snapshot picks one of: %s",
                         input_name(importer->input), (uintmax_t)chosen->number, (uintmax_t)chosen->time,
                         SPAN_ARGS(span_head(file->time_unit, 2)), buffer_text(&trees));
    return chosen;
}

static bool add_unattributed(struct importer *importer, metric_id metric, const char *name, uint64_t bytes)
{
    return !bytes || importer_put(importer, (struct sample){.stack = importer_marker(importer, ROOT_STACK, name),
                                                            .metric = metric,
                                                            .value = bytes});
}

static bool read_snapshot(struct massif_file *file)
{
    struct importer *importer = file->importer;
    struct sink *sink = importer->sink;
    uint64_t wanted = sink->selector.selection->snapshot;
    struct metric metric = {.event = SPAN("inuse_space"), .unit.name = SPAN(UNIT_BYTES), .in_snapshots = wanted != 0};
    sink_add_metric(sink, metric);
    metric.event = SPAN("total_space");
    metric_id total = sink_add_metric(sink, metric), chosen;
    if (!sink_choose_metric(sink, &chosen, importer->error))
        return false;
    const struct snapshot *snapshot = choose_snapshot(file, wanted);
    sink_begin_snapshot(sink, wanted);
    if (!snapshot || !massif_tree_read(importer, snapshot->tree, chosen, file->depth))
        return false;
    return chosen != total || (add_unattributed(importer, total, "[allocator overhead]", snapshot->extra) &&
                               add_unattributed(importer, total, "[thread stacks]", snapshot->stacks));
}

static bool read_massif(struct importer *importer)
{
    struct massif_file file = {.importer = importer, .depth = DEFAULT_DEPTH, .time_unit = SPAN("")};
    struct span text;
    if (!input_map(importer->input, &text, importer->error))
        return false;
    input_skip(importer->input, text.size);
    importer->profile->facts.root = ROOT_NONE;
    bool done = list_snapshots(&file, text) && (file.is_xtree ? read_xtree(&file) : read_snapshot(&file));
    free(file.snapshots.items);
    if (!done)
        return false;
    importer_report_skipped(importer, &file.skipped, "massif's");
    if (!span_ends_with(text, SPAN("\n")))
        skipped_warn_unended(importer->input, importer->diagnostics);
    return true;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    size_t others = 0;
    bool has_unit = false;
    for (struct span line; others <= HEADING_LINES && span_take_field(&prefix, '\n', &line);) {
        line = span_trim(line);
        if (has_unit && span_starts_with(line, SPAN("snapshot=")))
            return PROBE_CERTAIN;
        if (span_starts_with(line, SPAN("time_unit:")))
            has_unit = true;
        else if (line.size && line.data[0] != '#' && !span_starts_with(line, SPAN("desc:")) &&
                 !span_starts_with(line, SPAN("cmd:")))
            others++;
    }
    return PROBE_NO;
}

const struct format format_massif = {
    .name = "massif",
    .summary = "the heap profile of valgrind's massif",
    .traits = FORMAT_HAS_SNAPSHOTS,
    .probe = probe,
    .read = read_massif,
};

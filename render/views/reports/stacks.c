/* The heaviest whole stacks, one a line. */
#include <stdlib.h>

#include "formats/codecs/folded/stack_text.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

enum {
    DEFAULT_STACKS = 20
};

struct entry {
    uint64_t weight;
    stack_id stack;
    struct span text;
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    return first->weight != second->weight ? COMPARE(second->weight, first->weight)
                                           : span_compare(first->text, second->text);
}

static bool write_stacks(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    const struct profile *profile = input->profile;
    struct row_limits limits = row_limits_of(input, DEFAULT_STACKS, 0);
    ARRAY(struct entry) entries = {0};
    for (stack_id id = 0; id < profile_stack_count(profile); id++)
        if (profile_weight(profile, id))
            ARRAY_PUSH(&entries, (struct entry){profile_weight(profile, id), id, SPAN("")});
    memory_sort(entries.items, entries.count, sizeof entries.items[0], compare_entries);

    /* Only those that are shown, or tie with the last of them, are spelled out and put in order. */
    CLEANUP(arena_deinit) struct arena texts = {0};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    size_t spelled = 0;
    for (; spelled < entries.count && entries.items[spelled].weight >= limits.least_weight; spelled++) {
        if (spelled >= limits.count && entries.items[spelled].weight < entries.items[spelled - 1].weight)
            break;
        text.size = 0;
        stack_text_add(&text, profile, entries.items[spelled].stack);
        entries.items[spelled].text = (struct span){arena_copy(&texts, buffer_span(&text)), text.size};
    }
    memory_sort(entries.items, spelled, sizeof entries.items[0], compare_entries);

    CLEANUP(table_deinit) struct table table = table_for(input);
    table_heading(&table);
    table_titles(&table, (const char *const[]){"flat", "flat%", "sum%", "stack", NULL});
    uint64_t sum = 0;
    size_t shown = 0;
    for (; shown < spelled && shown < limits.count; shown++) {
        sum += entries.items[shown].weight;
        table_cost(&table, entries.items[shown].weight);
        table_share(&table, sum);
        table_end_row(&table, entries.items[shown].text, STYLE_PLAIN);
    }
    table_left_out(&table, entries.count - shown);
    table_flush(&table, stream);
    free(entries.items);
    return true;
}

const struct view view_stacks = {
    .name = "stacks",
    .summary = "the heaviest whole stacks, one a line",
    .groups = (const struct option_group *const[]){&row_limits_group, NULL},
    .by_function = true,
    .write = write_stacks,
};

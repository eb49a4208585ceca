/* The source of the most costly functions, with the cost of each line. */
#include <inttypes.h>
#include <stdlib.h>

#include "render/views/reports/listing.h"
#include "render/views/reports/named_file.h"
#include "render/views/reports/row_limits.h"

enum {
    CONTEXT_LINES = 3,
    TAB_STOP = 8,
    LONGEST_LINE = 400,
};

struct source_options {
    struct option_texts folders;
};

static const struct option_spec specs[] = {
    {.name = "source-path",
     .type = OPTION_TEXTS,
     .offset = offsetof(struct source_options, folders),
     .argument = "DIR",
     .help = "look for source files under DIR first; may repeat, or be DIR:DIR"},
    {0},
};

static const struct option_group source_group = {
    .title = "source", .specs = specs, .size = sizeof(struct source_options)};

/* Reads lines in rising order. */
struct reader {
    struct span rest;
    uint64_t number; /* of the line taken last */
};

static bool seek_line(struct reader *reader, uint64_t number, struct span *line)
{
    while (reader->number < number && span_take_field(&reader->rest, '\n', line))
        if (++reader->number == number)
            return true;
    return false;
}

static void add_line(struct table *table, uint64_t number, struct span text, const struct position_cost *cost)
{
    listing_add_costs(table, cost ? cost->self : 0, cost ? cost->total : 0);
    table_text(table, "%" PRIu64, number);
    text.size -= span_ends_with(text, SPAN("\r"));
    for (size_t i = 0; i < text.size && i < LONGEST_LINE; i++) {
        if (text.data[i] == '\t')
            buffer_format(&table->cell, "%*s", (int)(TAB_STOP - table->cell.size % TAB_STOP), "");
        else
            buffer_add_byte(&table->cell, text.data[i]);
    }
    table_end_row(table, text.size > LONGEST_LINE ? SPAN("...") : SPAN(""), cost ? STYLE_PLAIN : STYLE_FAINT);
}

/* Returns whether the text has all the lines that have a cost. */
static bool add_lines(struct table *table, const struct listed_function *function, struct span text)
{
    struct reader reader = {text, 0};
    struct span line;
    uint64_t last = 0;
    bool fits = true;
    for (size_t i = 0; i < function->cost_count; i++) {
        const struct position_cost *cost = &function->costs[i];
        uint64_t from = cost->position > CONTEXT_LINES ? cost->position - CONTEXT_LINES : 1;
        if (last && from <= last + 2)
            from = last + 1;
        else if (last && text.size)
            listing_add_gap(table);
        for (uint64_t number = from; number < cost->position && seek_line(&reader, number, &line); number++)
            add_line(table, number, line, NULL);
        bool found = seek_line(&reader, cost->position, &line);
        add_line(table, cost->position, found ? line : SPAN(""), cost);
        fits &= found;
        uint64_t next = i + 1 < function->cost_count ? cost[1].position : UINT64_MAX;
        for (last = cost->position;
             last < cost->position + CONTEXT_LINES && last + 1 < next && seek_line(&reader, last + 1, &line); last++)
            add_line(table, last + 1, line, NULL);
    }
    return fits;
}

static void add_function(struct table *table, const struct view_input *input, const struct listed_function *function,
                         bool *warned)
{
    const struct source_options *options = options_values(input->options, &source_group);
    struct span path = profile_string(input->profile, function->container);
    CLEANUP(named_file_deinit) struct named_file file = {0};
    bool found = named_file_find(&file, path, &options->folders, NULL, NULL);
    listing_add_title(table, function, path);
    table_titles(table, (const char *const[]){"flat", "flat%", "cum", "cum%", "line", "", NULL});
    if (add_lines(table, function, found ? file.bytes : SPAN("")) || *warned)
        return;
    *warned = true;
    if (found)
        diagnostics_warn(input->diagnostics,
                         "%s is shorter than the file that was compiled, so its lines may not be "
                         "the ones that ran",
                         path.data);
    else
        diagnostics_warn(input->diagnostics, "cannot read %s; say where the source is with --source-path DIR",
                         path.data);
}

static bool write_source(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(listing_deinit) struct listing listing;
    if (!listing_init(&listing, input, LISTING_LINES, error))
        return false;
    CLEANUP(table_deinit) struct table table = table_for(input);
    bool *warned = memory_alloc(interner_count(&input->profile->strings), sizeof *warned);
    table_heading(&table);
    for (size_t i = 0; i < listing.shown; i++) {
        add_function(&table, input, &listing.functions.items[i], &warned[listing.functions.items[i].container]);
        table_flush(&table, stream);
    }
    listing_add_rest(&table, &listing);
    table_flush(&table, stream);
    free(warned);
    return true;
}

const struct view view_source = {
    .name = "source",
    .summary = "source with the cost of each line, from `fold --lines`",
    .groups = (const struct option_group *const[]){&row_limits_group, &source_group, NULL},
    .write = write_source,
};

#include "render/views/reports/table.h"

#include <stdarg.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "render/analysis/short_name.h"

/* `rows` holds each cell and then a tab, the free text, the style as a digit, and a line end. Printable text has
 * neither of those bytes. */

struct table table_for(const struct view_input *input)
{
    return (struct table){.profile = input->profile, .colour = input->colour};
}

void table_deinit(struct table *table)
{
    buffer_deinit(&table->cell);
    buffer_deinit(&table->rows);
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static size_t width_of(struct span text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++)
        width += starts_character(text.data[i]);
    return width;
}

static void end_cell(struct table *table)
{
    size_t width = width_of(buffer_span(&table->cell));
    if (width > table->widths[table->column])
        table->widths[table->column] = width;
    table->column++;
    buffer_add(&table->rows, buffer_span(&table->cell));
    buffer_add_byte(&table->rows, '\t');
    table->cell.size = 0;
}

void table_text(struct table *table, const char *format, ...)
{
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    buffer_add(&table->cell, span_of(text));
    end_cell(table);
}

static void add_amount(struct table *table, double amount, const char *unit)
{
    if (amount == 0) {
        buffer_add_byte(&table->cell, '0');
    } else if (span_ends_with(span_of(unit), SPAN("seconds")) || strcmp(unit, UNIT_BYTES) == 0) {
        amount_add(&table->cell, amount, unit, "");
        char *blank = strchr(buffer_text(&table->cell), ' ');
        memmove(blank, blank + 1, strlen(blank));
        table->cell.size--;
    } else {
        amount_add_grouped(&table->cell, amount);
    }
    end_cell(table);
}

void table_amount(struct table *table, double amount)
{
    add_amount(table, amount, table->profile->facts.unit);
}

void table_time(struct table *table, double nanoseconds)
{
    add_amount(table, nanoseconds, UNIT_NANOSECONDS);
}

void table_rough_time(struct table *table, bool is_rough, double nanoseconds)
{
    buffer_add(&table->cell, is_rough ? SPAN("~") : SPAN(""));
    table_time(table, nanoseconds);
}

void table_difference(struct table *table, double amount)
{
    if (amount > 0)
        buffer_add_byte(&table->cell, '+');
    table_amount(table, amount);
}

void table_weight(struct table *table, uint64_t weight)
{
    table_amount(table, profile_amount(table->profile, weight));
}

void table_share(struct table *table, uint64_t weight)
{
    table_text(table, "%.2f%%", 100 * share_of(table->profile, weight));
}

void table_cost(struct table *table, uint64_t weight)
{
    if (weight) {
        table_weight(table, weight);
        table_share(table, weight);
    } else {
        table_text(table, ".");
        table_text(table, ".");
    }
}

void table_end_row(struct table *table, struct span text, enum style style)
{
    text_add_printable(&table->rows, buffer_span(&table->cell));
    text_add_printable(&table->rows, text);
    buffer_add_byte(&table->rows, (char)('0' + style));
    buffer_add_byte(&table->rows, '\n');
    table->cell.size = table->column = 0;
}

void table_end_with_name(struct table *table, struct span name, enum style style)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    short_name_add(&text, name);
    table_end_row(table, buffer_span(&text), style);
}

void table_left_out(struct table *table, size_t count)
{
    if (!count)
        return;
    buffer_format(&table->cell, "%zu more; --nodecount 0 shows all", count);
    table_end_row(table, SPAN(""), STYLE_FAINT);
}

void table_titles(struct table *table, const char *const *titles)
{
    for (; titles[1]; titles++)
        table_text(table, "%s", *titles);
    table_end_row(table, span_of(*titles), STYLE_STRONG);
}

void table_heading(struct table *table)
{
    const struct profile_facts *facts = &table->profile->facts;
    struct buffer *line = &table->cell;
    double total = profile_amount(table->profile, profile_total_weight(table->profile));
    if (facts->command[0])
        buffer_format(line, "%s: ", facts->command);
    amount_add(line, total, facts->unit, facts->event);
    if (facts->event[0] && strcmp(facts->unit, UNIT_COUNT) != 0 && strcmp(facts->event, facts->unit) != 0)
        buffer_format(line, " of %s", facts->event);
    if (facts->counts[COUNT_SAMPLES] && (double)facts->counts[COUNT_SAMPLES] != total) {
        buffer_add(line, SPAN(" in "));
        amount_add(line, (double)facts->counts[COUNT_SAMPLES], UNIT_SAMPLES, "");
    }
    if (facts->counts[COUNT_DURATION]) {
        buffer_add(line, SPAN(" over "));
        amount_add(line, (double)facts->counts[COUNT_DURATION], UNIT_NANOSECONDS, "");
    }
    if (facts->counts[COUNT_LOST]) {
        buffer_add(line, SPAN("; lost "));
        amount_add(line, (double)facts->counts[COUNT_LOST], UNIT_SAMPLES, "");
    }
    table_end_row(table, SPAN(""), STYLE_PLAIN);
}

static void cut_to_width(struct buffer *line, size_t width)
{
    for (size_t at = 0; at < line->size; at++)
        if (starts_character(line->data[at]) && width-- == 0)
            line->size = at;
}

static void lay_out_row(const struct table *table, struct span row, struct buffer *line)
{
    const char *tab;
    for (size_t column = 0; (tab = span_find(row, SPAN("\t"))); column++) {
        struct span cell = span_between(row.data, tab);
        buffer_format(line, "%*s%.*s  ", (int)(table->widths[column] - width_of(cell)), "", SPAN_ARGS(cell));
        row = span_after(row, cell.size + 1);
    }
    buffer_add(line, row);
    while (line->size && line->data[line->size - 1] == ' ')
        line->size--;
    if (table->screen_width)
        cut_to_width(line, table->screen_width);
}

void table_flush(struct table *table, FILE *stream)
{
    static const char *const codes[] = {"", "\033[1m", "\033[2m", "\033[1;31m", "\033[1;34m"};
    CLEANUP(buffer_deinit) struct buffer line = {0};
    struct span rest = buffer_span(&table->rows), row;
    while (span_take_field(&rest, '\n', &row)) {
        enum style style = table->colour ? (enum style)(row.data[row.size - 1] - '0') : STYLE_PLAIN;
        line.size = 0;
        lay_out_row(table, span_head(row, row.size - 1), &line);
        fprintf(stream, "%s%s%s\n", codes[style], buffer_text(&line), style == STYLE_PLAIN ? "" : "\033[0m");
    }
    table->rows.size = 0;
    memset(table->widths, 0, sizeof table->widths);
}

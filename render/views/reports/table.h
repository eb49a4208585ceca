/* Columns of text for a terminal. Cells are set to the right, and hold no blank, so that awk can take them apart; what
 * ends a row is free text. */
#pragma once

#include "formats/core/buffer.h"
#include "render/views/view.h"

enum {
    TABLE_MOST_COLUMNS = 12
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GREW,
    STYLE_SHRANK,
};

struct table {
    const struct profile *profile;
    bool colour;
    size_t screen_width; /* rows are cut to it, unless it is 0 */
    struct buffer cell;  /* the one being written, or the row's free text */
    struct buffer rows;
    size_t column, widths[TABLE_MOST_COLUMNS];
};

struct table table_for(const struct view_input *input);
void table_deinit(struct table *table);

/* Each of these adds one cell. */
void table_text(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
void table_amount(struct table *table, double amount);
void table_time(struct table *table, double nanoseconds);
/* With "~" before it if it `is_rough`. */
void table_rough_time(struct table *table, bool is_rough, double nanoseconds);
/* An amount with its sign. */
void table_difference(struct table *table, double amount);
void table_weight(struct table *table, uint64_t weight);
/* A weight as a percentage of the profile. */
void table_share(struct table *table, uint64_t weight);
/* Two cells, the weight and its share; a dot in each for no weight. */
void table_cost(struct table *table, uint64_t weight);

/* Ends the row with what `cell` holds and then `text`, made printable. A row without cells is a line of its own. */
void table_end_row(struct table *table, struct span text, enum style style);
/* The same for the name of a function, which is shortened if it is very long. */
void table_end_with_name(struct table *table, struct span name, enum style style);
/* A line that says how many rows were left out, if any were. */
void table_left_out(struct table *table, size_t count);
/* A row of titles; the list ends with NULL, and its last is the free text's. */
void table_titles(struct table *table, const char *const *titles);
/* A line that says what was profiled, and how much. */
void table_heading(struct table *table);
/* Writes the rows so far, and starts afresh. */
void table_flush(struct table *table, FILE *stream);

static inline double share_of(const struct profile *profile, uint64_t weight)
{
    return weight ? (double)weight / (double)profile_total_weight(profile) : 0;
}

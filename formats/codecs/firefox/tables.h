/* The tables of a Firefox profile, and the stacks that they describe. Gecko writes a table as rows under a "schema";
 * the processed format has a list for each column. Over its versions, tables have moved from each thread to "shared".
 */
#pragma once

#include "formats/core/json/cursor.h"
#include "formats/reading/importer.h"

#define NO_CELL INT64_MIN

typedef ARRAY(int64_t) column;

/* Replaces `out` by a column's numbers times 10^`decimals`. One that is not there is empty. */
bool column_read(column *out, struct importer *importer, struct json_cursor table, const char *name, int decimals);

/* NO_CELL for a null, and for a row that is not there. */
static inline int64_t column_cell(const column *cells, int64_t row)
{
    return (uint64_t)row < cells->count ? cells->items[row] : NO_CELL;
}

/* The members of an object that hold tables. `TABLE_MEMBERS` has their names. */
enum table_member {
    STRING_ARRAY,
    STRING_TABLE,
    STACK_TABLE,
    FRAME_TABLE,
    FUNC_TABLE,
    RESOURCE_TABLE,
    SOURCES,
    LIBS,
    TABLE_MEMBER_COUNT,
};
#define TABLE_MEMBERS                                                                                                  \
    "stringArray", "stringTable", "stackTable", "frameTable", "funcTable", "resourceTable", "sources", "libs"

struct firefox_tables;

struct firefox_tables *firefox_tables_create(struct importer *importer);
void firefox_tables_destroy(struct firefox_tables *tables);
/* Replaces the tables that `members` has, and keeps the others. */
bool firefox_tables_update(struct firefox_tables *tables, struct json_cursor members[TABLE_MEMBER_COUNT]);
/* The stack of a row of the stack table, on top of `root`. */
bool firefox_tables_stack(struct firefox_tables *tables, stack_id root, int64_t row, stack_id *stack);

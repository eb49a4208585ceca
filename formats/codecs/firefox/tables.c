#include "formats/codecs/firefox/tables.h"

#include <stdlib.h>

#include "formats/core/bisect.h"
#include "formats/core/map.h"
#include "formats/core/text/words.h"
#include "formats/reading/module_paths.h"

enum column_name {
    PREFIX,
    PREFIX_OFFSET,
    FRAME,
    LOCATION,
    FUNC,
    ADDRESS,
    LINE,
    INLINE_DEPTH,
    FRAME_LIB,
    NAME,
    RESOURCE,
    FILE_NAME,
    SOURCE,
    FUNC_LINE,
    RESOURCE_LIB,
    SOURCE_NAME,
    COLUMNS,
};

static const struct {
    enum table_member table;
    const char *name;
} sources[COLUMNS] = {
    {STACK_TABLE, "prefix"}, {STACK_TABLE, "prefixOffset"}, {STACK_TABLE, "frame"},   {FRAME_TABLE, "location"},
    {FRAME_TABLE, "func"},   {FRAME_TABLE, "address"},      {FRAME_TABLE, "line"},    {FRAME_TABLE, "inlineDepth"},
    {FRAME_TABLE, "lib"},    {FUNC_TABLE, "name"},          {FUNC_TABLE, "resource"}, {FUNC_TABLE, "fileName"},
    {FUNC_TABLE, "source"},  {FUNC_TABLE, "lineNumber"},    {RESOURCE_TABLE, "lib"},  {SOURCES, "filename"},
};

struct library {
    uint64_t start, end, offset; /* Gecko's only */
    module_id module;
};

struct firefox_tables {
    struct importer *importer;
    column columns[COLUMNS];
    struct interner texts;
    ARRAY(uint32_t) strings;
    ARRAY(struct library) libraries;
    struct map frames, stacks; /* those that are made, plus 1, by row and by root and row */
    column path;
    struct buffer text;
};

static int64_t take_cell(struct json_cursor *json, int decimals)
{
    if (json_peek(json) == 'n') {
        json_skip(json);
        return NO_CELL;
    }
    __int128_t value = json_take_fixed(json, decimals);
    if (value < -INT64_MAX || value > INT64_MAX)
        json_fail(json, "a number overflows the limit of 64 bits");
    return (int64_t)value;
}

static int64_t take_cell_of_row(struct json_cursor *json, int64_t wanted, int decimals)
{
    int64_t cell = NO_CELL, at = 0;
    for (bool listed = json_enter_array(json); listed && json_next_item(json); at++) {
        if (at == wanted)
            cell = take_cell(json, decimals);
        else
            json_skip(json);
    }
    return cell;
}

bool column_read(column *out, struct importer *importer, struct json_cursor table, const char *name, int decimals)
{
    struct json_cursor found[3], position;
    json_find_members(&table, (const char *const[]){name, "schema", "data"}, found, COUNT_OF(found));
    bool has_rows = json_peek(&found[1]) == '{';
    json_find_members(&found[1], &name, &position, 1);
    int64_t index = take_cell(&position, 0);
    struct json_cursor *json = &found[has_rows && index != NO_CELL ? 2 : 0];
    out->count = 0;
    for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
        ARRAY_PUSH(out, has_rows ? take_cell_of_row(json, index, decimals) : take_cell(json, decimals));
        if (!importer_may_hold(importer, out->count, "rows"))
            return false;
    }
    return json_cursor_check(&table, importer->error) && json_cursor_check(json, importer->error);
}

struct firefox_tables *firefox_tables_create(struct importer *importer)
{
    struct firefox_tables *tables = memory_alloc(1, sizeof *tables);
    tables->importer = importer;
    return tables;
}

void firefox_tables_destroy(struct firefox_tables *tables)
{
    if (!tables)
        return;
    for (size_t i = 0; i < COLUMNS; i++)
        free(tables->columns[i].items);
    interner_deinit(&tables->texts);
    free(tables->strings.items);
    free(tables->libraries.items);
    map_deinit(&tables->frames);
    map_deinit(&tables->stacks);
    free(tables->path.items);
    buffer_deinit(&tables->text);
    free(tables);
}

static bool read_strings(struct firefox_tables *tables, struct json_cursor *json)
{
    tables->strings.count = 0;
    for (json_enter_array(json); json_next_item(json);) {
        ARRAY_PUSH(&tables->strings, interner_add(&tables->texts, json_take_string(json, &tables->text)));
        if (!importer_may_hold(tables->importer, tables->strings.count, "strings"))
            return false;
    }
    return json_cursor_check(json, tables->importer->error);
}

static bool read_libraries(struct firefox_tables *tables, struct json_cursor *json)
{
    static const char *const names[] = {"start", "end", "offset", "path", "name", "codeId"};
    struct importer *importer = tables->importer;
    tables->libraries.count = 0;
    for (json_enter_array(json); json_next_item(json);) {
        struct json_cursor found[COUNT_OF(names)];
        json_find_members(json, names, found, COUNT_OF(names));
        struct library library = {.start = (uint64_t)json_take_fixed(&found[0], 0),
                                  .end = (uint64_t)json_take_fixed(&found[1], 0),
                                  .offset = (uint64_t)json_take_fixed(&found[2], 0)};
        struct span path = json_take_string(&found[3], &tables->text);
        path = span_head(path.size ? path : json_take_string(&found[4], &tables->text), IMPORTED_PATH_BYTES);
        struct span id = json_take_string(&found[5], &importer->scratch);
        library.module = profile_add_module(importer->profile, path, consists_of(id, is_hex_digit) ? id : SPAN(""));
        ARRAY_PUSH(&tables->libraries, library);
        if (!importer_may_hold(importer, tables->libraries.count, "libraries"))
            return false;
    }
    return json_cursor_check(json, importer->error);
}

bool firefox_tables_update(struct firefox_tables *tables, struct json_cursor members[TABLE_MEMBER_COUNT])
{
    if (json_peek(&members[STACK_TABLE]) == '{') {
        map_deinit(&tables->frames);
        map_deinit(&tables->stacks);
    }
    for (size_t i = 0; i < COLUMNS; i++)
        if (json_peek(&members[sources[i].table]) == '{' &&
            !column_read(&tables->columns[i], tables->importer, members[sources[i].table], sources[i].name, 0))
            return false;
    struct json_cursor *strings = &members[json_peek(&members[STRING_ARRAY]) == '[' ? STRING_ARRAY : STRING_TABLE];
    return (json_peek(strings) != '[' || read_strings(tables, strings)) &&
           (json_peek(&members[LIBS]) != '[' || read_libraries(tables, &members[LIBS]));
}

static int64_t cell(const struct firefox_tables *tables, enum column_name name, int64_t row)
{
    return column_cell(&tables->columns[name], row);
}

static struct span string_at(const struct firefox_tables *tables, int64_t index)
{
    return interner_text(&tables->texts, (uint64_t)index < tables->strings.count ? tables->strings.items[index] : 0);
}

static bool is_address(struct span name, uint64_t *address)
{
    return span_starts_with(name, SPAN("0x")) && parse_number(name, address);
}

/* Gecko's frame is one text: an address, "NAME (in LIBRARY) + OFFSET", "NAME (URL:LINE[:COLUMN])[[ID]]" or a label. */
static struct span describe_location(struct firefox_tables *tables, struct span text, struct frame *frame)
{
    uint64_t address;
    if (is_address(text, &address)) {
        const struct library *libraries = tables->libraries.items;
        size_t low = BISECT(tables->libraries.count, i, libraries[i].start <= address);
        *frame = (struct frame){.address = address, .has_address = true, .lookup = LOOKUP_NAME};
        if (low && address < libraries[low - 1].end) {
            frame->module = libraries[low - 1].module;
            frame->address = address - libraries[low - 1].start + libraries[low - 1].offset;
        }
        return text;
    }
    struct span name = text_before(text, SPAN(" (")), place = span_after(text, name.size + 2), file;
    if (take_suffix(&place, SPAN("]")) && take_last_while(&place, is_digit).size)
        take_suffix(&place, SPAN("["));
    uint32_t line;
    if (!take_suffix(&place, SPAN(")")) || !split_position(place, &file, &line))
        return text_before(text, SPAN(" (in "));
    split_position(file, &file, &line);
    frame->file = profile_add_string(tables->importer->profile, file);
    frame->line = frame->line ? frame->line : line;
    return name;
}

static struct span describe_function(struct firefox_tables *tables, int64_t row, struct frame *frame)
{
    struct profile *profile = tables->importer->profile;
    int64_t func = cell(tables, FUNC, row), address = cell(tables, ADDRESS, row),
            library = cell(tables, FRAME_LIB, row);
    if (library == NO_CELL)
        library = cell(tables, RESOURCE_LIB, cell(tables, RESOURCE, func));
    if ((uint64_t)library < tables->libraries.count)
        frame->module = tables->libraries.items[library].module;
    struct span name = string_at(tables, cell(tables, NAME, func));
    uint64_t ignored;
    if (frame->module && address >= 0 && is_address(name, &ignored)) {
        *frame = (struct frame){
            .module = frame->module, .address = (uint64_t)address, .has_address = true, .lookup = LOOKUP_NAME_IN_IMAGE};
        return name;
    }
    int64_t file = cell(tables, FILE_NAME, func);
    file = file != NO_CELL ? file : cell(tables, SOURCE_NAME, cell(tables, SOURCE, func));
    frame->file = profile_add_string(profile, string_at(tables, file));
    frame->line = frame->line ? frame->line : importer_line(cell(tables, FUNC_LINE, func));
    frame->kind = cell(tables, INLINE_DEPTH, row) > 0
                      ? FRAME_INLINED
                      : module_path_kind(profile_string(profile, profile_module(profile, frame->module)->path));
    return name;
}

/* 0 for the "(root)" that Gecko puts under every stack. */
static frame_id frame_of(struct firefox_tables *tables, int64_t row)
{
    uint64_t *made = map_slot(&tables->frames, (uint64_t)row);
    if (*made)
        return (frame_id)(*made - 1);
    struct frame frame = {.line = importer_line(cell(tables, LINE, row))};
    int64_t location = cell(tables, LOCATION, row);
    struct span name = location != NO_CELL ? describe_location(tables, string_at(tables, location), &frame)
                                           : describe_function(tables, row, &frame);
    frame.line = frame.file ? frame.line : 0;
    frame.name = frame_lacks_name(&frame) ? 0 : importer_name(tables->importer, name);
    bool is_root = span_equal(name, SPAN("(root)")) && tables->importer->style != NAMES_FINAL;
    *made = 1 + (is_root ? 0 : profile_add_frame(tables->importer->profile, &frame));
    return (frame_id)(*made - 1);
}

static int64_t caller_of(const struct firefox_tables *tables, int64_t row)
{
    int64_t offset = cell(tables, PREFIX_OFFSET, row);
    return offset > 0 ? row - offset : cell(tables, PREFIX, row);
}

bool firefox_tables_stack(struct firefox_tables *tables, stack_id root, int64_t row, stack_id *stack)
{
    struct importer *importer = tables->importer;
    uint64_t key = (uint64_t)root << 32, made = 0;
    for (tables->path.count = 0; row != NO_CELL && row != -1; row = caller_of(tables, row)) {
        if (cell(tables, FRAME, row) < 0 || caller_of(tables, row) >= row)
            return error_set(importer->error, "stack %jd is not listed, or comes before its caller", (intmax_t)row);
        if ((made = map_get(&tables->stacks, key | (uint64_t)row)))
            break;
        ARRAY_PUSH(&tables->path, row);
    }
    if (!importer_may_descend(importer, tables->path.count))
        return false;
    *stack = made ? (stack_id)(made - 1) : root;
    while (tables->path.count) {
        row = tables->path.items[--tables->path.count];
        frame_id frame = frame_of(tables, cell(tables, FRAME, row));
        *stack = frame ? profile_add_stack(importer->profile, *stack, frame) : *stack;
        *map_slot(&tables->stacks, key | (uint64_t)row) = *stack + 1;
    }
    if (*stack == ROOT_STACK)
        *stack = importer_marker(importer, ROOT_STACK, UNKNOWN_NAME);
    return importer_may_hold(importer, tables->stacks.count / 4, "stacks");
}

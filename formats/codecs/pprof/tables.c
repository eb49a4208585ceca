#include "formats/codecs/pprof/tables.h"

#include <stdlib.h>

#include "formats/codecs/pprof/pprof.h"
#include "formats/core/text/words.h"
#include "formats/exchange/note.h"
#include "formats/reading/module_paths.h"

struct pprof_mapping {
    uint64_t start, limit, file_offset;
    module_id module;
    enum frame_kind kind;
};

bool pprof_damaged(struct error *error, const char *fault)
{
    return error_set(error, "the pprof profile is damaged or cut short: %s; copy or record it again", fault);
}

void *pprof_decode(const ProtobufCMessageDescriptor *type, const struct wire_field *field, struct error *error)
{
    if (field->bytes.size > LIMIT_PPROF_ENTRY_BYTES) {
        error_fill(error, EXIT_BAD_INPUT, 0, "a %s passes the limit of %zu MiB for one pprof entry", type->short_name,
                   LIMIT_PPROF_ENTRY_BYTES >> 20);
        return NULL;
    }
    void *message = NULL;
    if (field->type == WIRE_BYTES)
        message = protobuf_c_message_unpack(type, NULL, field->bytes.size, (const uint8_t *)field->bytes.data);
    if (!message)
        pprof_damaged(error, "an entry cannot be decoded");
    return message;
}

static bool string_at(const struct pprof_tables *tables, int64_t index, struct span *text)
{
    *text = SPAN("");
    if (index < 0 || (uint64_t)index >= tables->strings.count)
        return pprof_damaged(tables->importer->error, "a string is missing from its table");
    *text = tables->strings.items[index];
    return true;
}

static bool read_value_type(const struct pprof_tables *tables, const Pprof__ValueType *entry,
                            struct pprof_value_type *type)
{
    return string_at(tables, entry->type_at, &type->type) && string_at(tables, entry->unit_at, &type->unit);
}

static bool add_sample_type(struct pprof_tables *tables, const void *entry)
{
    struct pprof_value_type type;
    if (!read_value_type(tables, entry, &type))
        return false;
    ARRAY_PUSH(&tables->sample_types, type);
    return true;
}

static bool set_period_type(struct pprof_tables *tables, const void *entry)
{
    return read_value_type(tables, entry, &tables->period_type);
}

static bool add_mapping(struct pprof_tables *tables, const void *message)
{
    const Pprof__Mapping *entry = message;
    struct span path, build_id;
    if (!string_at(tables, entry->path_at, &path) || !string_at(tables, entry->build_id_at, &build_id))
        return false;
    path = span_head(path, IMPORTED_PATH_BYTES);
    /* Some writers put other kinds of id here, such as Go's own, which no ELF note would match. */
    build_id = span_head(build_id, consists_of(build_id, is_hex_digit) ? IMPORTED_PATH_BYTES : 0);
    struct pprof_mapping mapping = {entry->start, entry->limit, entry->file_offset, 0, module_path_kind(path)};
    if (path.size && !span_equal(path, SPAN(JIT_MODULE_PATH)))
        mapping.module = profile_add_module(tables->importer->profile, path, build_id);
    ARRAY_PUSH(&tables->mappings, mapping);
    *map_slot(&tables->mapping_ids, entry->id) = tables->mappings.count;
    return true;
}

static bool add_function(struct pprof_tables *tables, const void *message)
{
    const Pprof__Function *entry = message;
    int64_t name_at = entry->name_at ? entry->name_at : entry->symbol_at;
    struct span name, file;
    if (!string_at(tables, name_at, &name) || !string_at(tables, entry->file_at, &file))
        return false;
    uint64_t *name_id = map_slot(&tables->names, (uint64_t)name_at);
    if (!*name_id)
        *name_id = importer_name(tables->importer, name);
    uint64_t *file_id = map_slot(&tables->files, (uint64_t)entry->file_at);
    if (!*file_id)
        *file_id = profile_add_string(tables->importer->profile, file);
    *map_slot(&tables->functions, entry->id) = *name_id << 32 | *file_id;
    return true;
}

/* The part of a frame that all lines of a location share. */
static struct frame locate(const struct pprof_tables *tables, const Pprof__Location *entry)
{
    uint64_t index = entry->mapping_id ? map_get(&tables->mapping_ids, entry->mapping_id) : 0;
    struct pprof_mapping mapping = index ? tables->mappings.items[index - 1] : (struct pprof_mapping){0};
    struct frame frame = {.module = mapping.module, .kind = (uint8_t)mapping.kind};
    if (mapping.module && entry->address && entry->address >= mapping.start && entry->address < mapping.limit) {
        frame.address = entry->address - mapping.start + mapping.file_offset;
        frame.has_address = true;
    }
    return frame;
}

static frame_id add_unnamed(struct pprof_tables *tables, struct frame frame, uint64_t address)
{
    if (address == 0)
        frame.name = importer_name(tables->importer, SPAN(""));
    else if (frame.has_address)
        frame.lookup = LOOKUP_NAME;
    else
        frame = (struct frame){.address = address, .has_address = true, .lookup = LOOKUP_NAME};
    return profile_add_frame(tables->importer->profile, &frame);
}

static bool add_location(struct pprof_tables *tables, const void *message)
{
    const Pprof__Location *entry = message;
    struct importer *importer = tables->importer;
    if (entry->n_lines > LIMIT_PPROF_INLINE_DEPTH)
        return error_set(importer->error, "a location passes the limit of %zu inlined frames",
                         LIMIT_PPROF_INLINE_DEPTH);
    size_t first = tables->frames.count;
    struct frame frame = locate(tables, entry);
    for (size_t i = entry->n_lines; i-- > 0;) {
        const Pprof__Line *line = entry->lines[i];
        if (line->function_id == 0)
            continue;
        uint64_t function = map_get(&tables->functions, line->function_id);
        if (!function)
            return pprof_damaged(importer->error, "a function is missing from its table");
        frame.name = (string_id)(function >> 32);
        frame.file = (string_id)function;
        frame.line = importer_line(line->line);
        ARRAY_PUSH(&tables->frames, profile_add_frame(importer->profile, &frame));
        frame.kind = FRAME_INLINED;
    }
    if (tables->frames.count == first)
        ARRAY_PUSH(&tables->frames, add_unnamed(tables, frame, entry->address));
    *map_slot(&tables->locations, entry->id) = (uint64_t)first << 32 | (tables->frames.count - first);
    return importer_may_hold(importer, tables->frames.count, "frames");
}

static bool read_entries(struct pprof_tables *tables, struct span file, enum profile_field number,
                         const ProtobufCMessageDescriptor *type, bool (*add)(struct pprof_tables *, const void *))
{
    struct cursor cursor = cursor_over(file);
    struct wire_field field;
    while (wire_next(&cursor, &field)) {
        if (field.number != number)
            continue;
        void *entry = pprof_decode(type, &field, tables->importer->error);
        bool added = entry && add(tables, entry);
        protobuf_c_message_free_unpacked(entry, NULL);
        if (!added)
            return false;
    }
    return profile_check(tables->importer->profile, tables->importer->error);
}

static bool read_strings(struct pprof_tables *tables, struct span file)
{
    struct cursor cursor = cursor_over(file);
    struct wire_field field;
    size_t entries = 0;
    while (wire_next(&cursor, &field)) {
        if (field.number == FIELD_STRING)
            ARRAY_PUSH(&tables->strings, field.bytes);
        entries += field.number != FIELD_SAMPLE;
        if (!importer_may_hold(tables->importer, entries, "strings, functions and locations"))
            return false;
    }
    if (cursor.failed || input_was_cut(tables->importer->input))
        return pprof_damaged(tables->importer->error, "it ends in the middle of an entry");
    if (tables->strings.count == 0 || tables->strings.items[0].size)
        return pprof_damaged(tables->importer->error, "it has no table of strings");
    return true;
}

static void read_comment(struct pprof_tables *tables, uint64_t index)
{
    if (!tables->has_note && index < tables->strings.count)
        tables->has_note = note_parse(tables->strings.items[index], &tables->note);
}

static bool read_scalars(struct pprof_tables *tables, struct span file)
{
    enum {
        COMMENTS_READ = 64
    };
    struct cursor cursor = cursor_over(file);
    struct wire_field field;
    size_t comments = 0;
    while (wire_next(&cursor, &field)) {
        uint64_t positive = field.value <= INT64_MAX ? field.value : 0;
        if (field.number == FIELD_DURATION) {
            tables->duration = positive;
        } else if (field.number == FIELD_PERIOD) {
            tables->period = positive;
        } else if (field.number == FIELD_DEFAULT_SAMPLE_TYPE) {
            if (!string_at(tables, (int64_t)field.value, &tables->default_type))
                return false;
        } else if (field.number == FIELD_COMMENT && comments++ < COMMENTS_READ) {
            read_comment(tables, field.value);
            struct cursor packed = cursor_over(field.bytes);
            while (cursor_left(&packed) && comments++ < COMMENTS_READ)
                read_comment(tables, cursor_varint(&packed));
        }
    }
    if (tables->has_note)
        tables->importer->style = NAMES_FINAL;
    return true;
}

/* A file has its entries in any order, so each kind gets a pass, after the kinds that it refers to. */
bool pprof_tables_read(struct pprof_tables *tables, struct span file)
{
    return read_strings(tables, file) && read_scalars(tables, file) &&
           read_entries(tables, file, FIELD_SAMPLE_TYPE, &pprof__value_type__descriptor, add_sample_type) &&
           read_entries(tables, file, FIELD_PERIOD_TYPE, &pprof__value_type__descriptor, set_period_type) &&
           read_entries(tables, file, FIELD_MAPPING, &pprof__mapping__descriptor, add_mapping) &&
           read_entries(tables, file, FIELD_FUNCTION, &pprof__function__descriptor, add_function) &&
           read_entries(tables, file, FIELD_LOCATION, &pprof__location__descriptor, add_location);
}

void pprof_tables_deinit(struct pprof_tables *tables)
{
    free(tables->sample_types.items);
    free(tables->strings.items);
    free(tables->mappings.items);
    free(tables->frames.items);
    map_deinit(&tables->names);
    map_deinit(&tables->files);
    map_deinit(&tables->mapping_ids);
    map_deinit(&tables->functions);
    map_deinit(&tables->locations);
}

const frame_id *pprof_location(const struct pprof_tables *tables, uint64_t id, size_t *count)
{
    uint64_t place = map_get(&tables->locations, id);
    if (!place) {
        pprof_damaged(tables->importer->error, "a location is missing from its table");
        return NULL;
    }
    *count = (uint32_t)place;
    return tables->frames.items + (place >> 32);
}

/* All of a pprof file but its samples, with locations turned into frames. */
#pragma once

#include "formats/codecs/pprof/wire.h"
#include "formats/core/map.h"
#include "formats/model/transform.h"
#include "formats/reading/importer.h"
#include "pprof.pb-c.h"

struct pprof_value_type {
    struct span type, unit;
};

/* Starts zeroed but for `importer`. Its spans point into the file. */
struct pprof_tables {
    struct importer *importer;
    ARRAY(struct pprof_value_type) sample_types;
    struct pprof_value_type period_type;
    uint64_t period, duration;
    struct span default_type;
    bool has_note;
    struct profile_facts note;

    ARRAY(struct span) strings;
    struct map names, files; /* string index -> string_id */
    ARRAY(struct pprof_mapping) mappings;
    struct map mapping_ids; /* id -> index + 1 */
    struct map functions;   /* id -> name << 32 | file */
    struct map locations;   /* id -> index in `frames` << 32 | count */
    struct frame_list frames;
};

bool pprof_tables_read(struct pprof_tables *tables, struct span file);
void pprof_tables_deinit(struct pprof_tables *tables);
/* A location's frames, the outermost first. NULL, with the error set, if the file has none of this id. */
const frame_id *pprof_location(const struct pprof_tables *tables, uint64_t id, size_t *count);

/* NULL, with the error set, on failure. Release the result with protobuf_c_message_free_unpacked. */
void *pprof_decode(const ProtobufCMessageDescriptor *type, const struct wire_field *field, struct error *error);
/* Always false: the error for a file that contradicts itself. */
bool pprof_damaged(struct error *error, const char *fault);

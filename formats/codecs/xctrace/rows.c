#include "formats/codecs/xctrace/rows.h"

#include <ctype.h>
#include <stdlib.h>

#include "formats/core/map.h"
#include "formats/core/text/words.h"
#include "formats/core/xml.h"
#include "formats/model/transform.h"

enum tag {
    TAG_OTHER,
    TAG_SCHEMA,
    TAG_ROW,
    TAG_TIME,
    TAG_WEIGHT,
    TAG_CYCLES,
    TAG_STATE,
    TAG_THREAD,
    TAG_TID,
    TAG_PROCESS,
    TAG_PID,
    TAG_BACKTRACE,
    TAG_ADDRESSES,
    TAG_FRAME,
    TAG_BINARY,
    TAG_SOURCE,
    TAG_PATH,
    TAGS,
};

/* What an element stands for. Which members are set depends on its tag. */
struct value {
    uint64_t number; /* a time, weight, pid or tid; a binary's load address; a source's line */
    uint32_t id;     /* a string, frame or module; where a backtrace starts in `frames` */
    uint32_t count;  /* of a backtrace's frames */
};

struct element {
    enum tag tag;
    bool has_id, is_ref;
    uint64_t id;
    struct value value;
    struct frame frame; /* of TAG_FRAME, with its address in the process */
};

struct parser {
    struct importer *importer;
    bool (*take)(void *context, const struct xctrace_row *row);
    void *context;
    ARRAY(struct element) open;
    struct map ids[TAGS]; /* -> index in `values` + 1 */
    ARRAY(struct value) values;
    struct frame_list frames;
    string_id table;
    struct xctrace_row row;
    struct value backtrace;
};

static enum tag tag_named(struct span name)
{
    static const struct {
        const char *name;
        enum tag tag;
    } tags[] = {
        {"frame", TAG_FRAME},
        {"row", TAG_ROW},
        {"sample-time", TAG_TIME},
        {"thread", TAG_THREAD},
        {"process", TAG_PROCESS},
        {"thread-state", TAG_STATE},
        {"weight", TAG_WEIGHT},
        {"cycle-weight", TAG_CYCLES},
        {"backtrace", TAG_BACKTRACE},
        {"tagged-backtrace", TAG_BACKTRACE},
        {"binary", TAG_BINARY},
        {"text-addresses", TAG_ADDRESSES},
        {"source", TAG_SOURCE},
        {"path", TAG_PATH},
        {"tid", TAG_TID},
        {"pid", TAG_PID},
        {"schema", TAG_SCHEMA},
    };
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (span_equal(name, span_of(tags[i].name)))
            return tags[i].tag;
    return TAG_OTHER;
}

static void open_frame(struct parser *parser, struct frame *frame, const struct xml_attributes *attributes)
{
    frame->has_address = parse_number(xml_attribute(attributes, "addr"), &frame->address);
    struct span name = xml_attribute(attributes, "name");
    uint64_t address;
    if (span_starts_with(name, SPAN("0x")) && parse_number(name, &address))
        *frame = (struct frame){.address = address, .has_address = true, .lookup = LOOKUP_NAME};
    else if (span_equal(name, SPAN("<Call stack limit reached>")))
        frame->name = importer_name(parser->importer, SPAN(TRUNCATED_NAME));
    else
        frame->name = importer_name(parser->importer, name);
}

static void open_binary(struct parser *parser, struct value *value, const struct xml_attributes *attributes)
{
    struct buffer *build_id = &parser->importer->scratch;
    struct span uuid = xml_attribute(attributes, "UUID");
    build_id->size = 0;
    for (size_t i = 0; i < uuid.size; i++)
        if (isxdigit((unsigned char)uuid.data[i]))
            buffer_add_byte(build_id, (char)tolower((unsigned char)uuid.data[i]));
    parse_number(xml_attribute(attributes, "load-addr"), &value->number);
    struct span path = xml_attribute(attributes, "path");
    value->id = profile_add_module(parser->importer->profile, path.size ? path : xml_attribute(attributes, "name"),
                                   buffer_span(build_id));
}

/* A process is shown as "NAME (PID)". */
static string_id process_name(struct parser *parser, struct span shown)
{
    const char *bracket = memrchr(shown.data, '(', shown.size);
    return profile_add_string(parser->importer->profile,
                              span_trim(bracket ? span_between(shown.data, bracket) : shown));
}

static void read_attributes(struct parser *parser, struct element *element, const struct xml_attributes *attributes)
{
    if (element->tag == TAG_SCHEMA) {
        parser->table = profile_add_string(parser->importer->profile, xml_attribute(attributes, "name"));
    } else if (element->tag == TAG_ROW) {
        parser->row = (struct xctrace_row){0};
        parser->backtrace = (struct value){0};
    } else if (element->tag == TAG_PROCESS) {
        element->value.id = process_name(parser, xml_attribute(attributes, "fmt"));
    } else if (element->tag == TAG_FRAME) {
        open_frame(parser, &element->frame, attributes);
    } else if (element->tag == TAG_BINARY) {
        open_binary(parser, &element->value, attributes);
    } else if (element->tag == TAG_SOURCE) {
        parse_number(xml_attribute(attributes, "line"), &element->value.number);
    }
}

static bool is_remembered(const struct parser *parser, enum tag tag)
{
    return tag != TAG_OTHER && (tag != TAG_TIME || sink_needs_times(parser->importer->sink));
}

static bool on_open(void *context, struct span name, const struct xml_attributes *attributes)
{
    struct parser *parser = context;
    struct element element = {.tag = tag_named(name)};
    element.is_ref = parse_number(xml_attribute(attributes, "ref"), &element.id);
    if (!element.is_ref) {
        element.has_id = parse_number(xml_attribute(attributes, "id"), &element.id);
        read_attributes(parser, &element, attributes);
    } else if (is_remembered(parser, element.tag)) {
        uint64_t index = map_get(&parser->ids[element.tag], element.id);
        if (!index)
            return error_set(parser->importer->error, "<%.*s> refers to id %llu, which has not been defined",
                             SPAN_ARGS(name), (unsigned long long)element.id);
        element.value = parser->values.items[index - 1];
    }
    ARRAY_PUSH(&parser->open, element);
    return true;
}

/* A backtrace's frames are consecutive, so they are moved to the end if something has come between. */
static bool extend_backtrace(struct parser *parser, struct value *backtrace, frame_id frame)
{
    struct frame_list *frames = &parser->frames;
    if (backtrace->id + backtrace->count != frames->count) {
        size_t from = backtrace->id;
        backtrace->id = (uint32_t)frames->count;
        for (size_t i = 0; i < backtrace->count; i++)
            ARRAY_PUSH(frames, frames->items[from + i]);
    }
    ARRAY_PUSH(frames, frame);
    enum {
        FRAMES_PER_ENTRY = 16
    };
    return importer_may_descend(parser->importer, ++backtrace->count) &&
           importer_may_hold(parser->importer, frames->count / FRAMES_PER_ENTRY, "backtraces");
}

/* Before Xcode 14.3, a backtrace was made of lists of addresses. */
static bool close_addresses(struct parser *parser, struct value *value, struct span text)
{
    struct frame frame = {.has_address = true, .lookup = LOOKUP_NAME};
    for (text = span_trim(text); span_take_decimal(&text, &frame.address); text = span_trim(text))
        if (frame.address && !extend_backtrace(parser, value, profile_add_frame(parser->importer->profile, &frame)))
            return false;
    return true;
}

static bool finish_value(struct parser *parser, struct element *element, struct span text)
{
    struct profile *profile = parser->importer->profile;
    switch (element->tag) {
    case TAG_TIME:
    case TAG_WEIGHT:
    case TAG_CYCLES:
        return parse_number(text, &element->value.number) ||
               error_set(parser->importer->error, "a time or weight is no number, or overflows the limit of 64 bits");
    case TAG_TID:
    case TAG_PID:
        parse_number(text, &element->value.number);
        return true;
    case TAG_STATE:
    case TAG_PATH:
        element->value.id = profile_add_string(profile, span_trim(text));
        return true;
    case TAG_FRAME:
        if (!element->frame.module && element->frame.lookup == LOOKUP_NONE)
            element->frame.address = element->frame.has_address = false;
        element->value.id = profile_add_frame(profile, &element->frame);
        return true;
    case TAG_ADDRESSES:
        return close_addresses(parser, &element->value, text);
    default:
        return true;
    }
}

static void give_to_row(struct parser *parser, const struct element *child)
{
    struct xctrace_row *row = &parser->row;
    if (child->tag == TAG_TIME) {
        row->has_time = !child->is_ref || is_remembered(parser, TAG_TIME);
        row->time = child->value.number;
    } else if (child->tag == TAG_WEIGHT || child->tag == TAG_CYCLES) {
        row->in_cycles = child->tag == TAG_CYCLES;
        row->weight = child->value.number;
    } else if (child->tag == TAG_STATE) {
        row->state = child->value.id;
    } else if (child->tag == TAG_THREAD) {
        row->tid = child->value.number;
    } else if (child->tag == TAG_PROCESS) {
        row->command = child->value.id;
        row->pid = child->value.number;
    } else if (child->tag == TAG_BACKTRACE) {
        parser->backtrace = child->value;
    }
}

static void give_to_frame(struct frame *frame, const struct element *child)
{
    if (child->tag == TAG_SOURCE) {
        frame->file = child->value.id;
        frame->line = importer_line((int64_t)child->value.number);
    } else if (child->tag == TAG_BINARY && frame->address >= child->value.number) {
        frame->module = child->value.id;
        frame->address -= child->value.number;
    }
}

static bool give_to_backtrace(struct parser *parser, struct value *backtrace, const struct element *child)
{
    if (child->tag == TAG_FRAME)
        return extend_backtrace(parser, backtrace, child->value.id);
    if (child->tag != TAG_BACKTRACE && child->tag != TAG_ADDRESSES)
        return true;
    if (backtrace->count == 0) {
        *backtrace = child->value;
        return true;
    }
    for (size_t i = 0; i < child->value.count; i++)
        if (!extend_backtrace(parser, backtrace, parser->frames.items[child->value.id + i]))
            return false;
    return true;
}

static bool give_to_parent(struct parser *parser, struct element *parent, const struct element *child)
{
    if (parent->tag == TAG_BACKTRACE)
        return give_to_backtrace(parser, &parent->value, child);
    if (parent->tag == TAG_ROW)
        give_to_row(parser, child);
    else if (parent->tag == TAG_FRAME)
        give_to_frame(&parent->frame, child);
    else if (parent->tag == TAG_SOURCE && child->tag == TAG_PATH)
        parent->value.id = child->value.id;
    else if ((parent->tag == TAG_THREAD && child->tag == TAG_TID) ||
             (parent->tag == TAG_PROCESS && child->tag == TAG_PID))
        parent->value.number = child->value.number;
    return true;
}

static bool on_close(void *context, struct span text)
{
    struct parser *parser = context;
    struct element element = parser->open.items[--parser->open.count];
    if (!element.is_ref && !finish_value(parser, &element, text))
        return false;
    if (element.has_id && is_remembered(parser, element.tag)) {
        ARRAY_PUSH(&parser->values, element.value);
        *map_slot(&parser->ids[element.tag], element.id) = parser->values.count;
        if (!importer_may_hold(parser->importer, parser->values.count, "ids"))
            return false;
    }
    if (element.tag != TAG_ROW)
        return !parser->open.count || give_to_parent(parser, &parser->open.items[parser->open.count - 1], &element);
    parser->row.table = profile_string(parser->importer->profile, parser->table);
    parser->row.frame_count = parser->backtrace.count;
    parser->row.frames = parser->backtrace.count ? parser->frames.items + parser->backtrace.id : NULL;
    return parser->take(parser->context, &parser->row);
}

bool xctrace_read_rows(struct importer *importer, bool (*take)(void *context, const struct xctrace_row *row),
                       void *context)
{
    struct parser parser = {.importer = importer, .take = take, .context = context};
    bool cut,
        read = xml_walk(importer->input, &(struct xml_handler){on_open, on_close, &parser}, &cut, importer->error);
    if (read && cut && !input_was_cut(importer->input))
        importer_warn_cut(importer, "the rows before that are used");
    for (size_t tag = 0; tag < TAGS; tag++)
        map_deinit(&parser.ids[tag]);
    free(parser.open.items);
    free(parser.values.items);
    free(parser.frames.items);
    return read;
}

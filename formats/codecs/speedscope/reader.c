/* Reads a speedscope file's frames, and chooses among its profiles. */
#include <stdlib.h>

#include "formats/codecs/speedscope/speedscope.h"
#include "formats/codecs/speedscope/stacks.h"
#include "formats/exchange/note.h"

/* Each is a thread, as a rule. */
#define LIMIT_SPEEDSCOPE_PROFILES ((size_t)50000)

enum {
    MERGED_NAMED = 12
};

struct reader {
    struct importer *importer;
    struct json_cursor shared, profiles;
    int64_t active;
    struct frame_list frames;
    ARRAY(struct speedscope_part) parts;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->frames.items);
    free(reader->parts.items);
}

/* This pass checks the syntax of the whole file. */
static bool read_outline(struct reader *reader, struct span text)
{
    struct importer *importer = reader->importer;
    struct profile_facts *facts = &importer->profile->facts;
    struct json_cursor json = {.text = text};
    struct span key;
    reader->shared = reader->profiles = json_absent();
    facts->root = ROOT_NONE;
    for (bool entered = json_enter_object(&json); entered && json_next_member(&json, &key);) {
        if (span_equal(key, SPAN("shared")))
            reader->shared = json_mark(&json);
        else if (span_equal(key, SPAN("profiles")))
            reader->profiles = json_mark(&json);
        else if (span_equal(key, SPAN("activeProfileIndex")))
            reader->active = json_take_integer(&json);
        else if (span_equal(key, SPAN("name")))
            facts_set_command(facts, json_take_string(&json, &importer->scratch));
        else if (!span_equal(key, SPAN("flamepipe")))
            json_skip(&json);
        else if (note_parse(json_take_string(&json, &importer->scratch), facts))
            importer->style = NAMES_FINAL;
    }
    json_expect_end(&json);
    return json_cursor_check(&json, importer->error);
}

static enum frame_kind kind_named(struct span name)
{
    static const char *const kinds[] = {SPEEDSCOPE_KINDS};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (span_equal(name, span_of(kinds[kind])))
            return (enum frame_kind)kind;
    return FRAME_NATIVE;
}

static frame_id take_frame(struct importer *importer, struct json_cursor *json, struct buffer *text)
{
    struct frame frame = {0};
    struct span key;
    for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);) {
        if (span_equal(key, SPAN("name")))
            frame.name = importer_name(importer, json_take_string(json, text));
        else if (span_equal(key, SPAN("file")))
            frame.file = profile_add_string(importer->profile, json_take_string(json, text));
        else if (span_equal(key, SPAN("line")))
            frame.line = importer_line(json_take_integer(json));
        else if (span_equal(key, SPAN("kind")) && importer->style == NAMES_FINAL)
            frame.kind = (uint8_t)kind_named(json_take_string(json, text));
        else
            json_skip(json);
    }
    if (!frame.name)
        frame.name = importer_name(importer, SPAN(""));
    return profile_add_frame(importer->profile, &frame);
}

static bool read_frames(struct reader *reader)
{
    struct importer *importer = reader->importer;
    struct json_cursor *json = &reader->shared;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct span key;
    for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);) {
        if (!span_equal(key, SPAN("frames"))) {
            json_skip(json);
            continue;
        }
        for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
            ARRAY_PUSH(&reader->frames, take_frame(importer, json, &text));
            if (!importer_may_hold(importer, reader->frames.count, "frames"))
                return false;
        }
    }
    return json_cursor_check(json, importer->error) && profile_check(importer->profile, importer->error);
}

static struct unit take_unit(struct importer *importer, struct json_cursor *json)
{
    struct span name = json_take_string(json, &importer->scratch);
    string_id kept = profile_add_string(importer->profile, span_equal(name, SPAN("none")) ? SPAN("") : name);
    return metric_parse_unit(profile_string(importer->profile, kept));
}

static struct speedscope_part take_part(struct importer *importer, struct json_cursor *json)
{
    struct speedscope_part part = {.unit.name = SPAN("")};
    part.samples = part.weights = part.events = part.end_value = json_absent();
    struct span key;
    for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);) {
        if (span_equal(key, SPAN("type")))
            part.evented = span_equal(json_take_string(json, &importer->scratch), SPAN("evented"));
        else if (span_equal(key, SPAN("name")))
            part.name = profile_add_string(importer->profile, json_take_string(json, &importer->scratch));
        else if (span_equal(key, SPAN("unit")))
            part.unit = take_unit(importer, json);
        else if (span_equal(key, SPAN("samples")))
            part.samples = json_mark(json);
        else if (span_equal(key, SPAN("weights")))
            part.weights = json_mark(json);
        else if (span_equal(key, SPAN("events")))
            part.events = json_mark(json);
        else if (span_equal(key, SPAN("endValue")))
            part.end_value = json_mark(json);
        else
            json_skip(json);
    }
    return part;
}

static bool read_parts(struct reader *reader)
{
    struct json_cursor *json = &reader->profiles;
    struct error *error = reader->importer->error;
    for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
        if (reader->parts.count == LIMIT_SPEEDSCOPE_PROFILES)
            return error_set(error, "has more than the limit of %zu profiles", LIMIT_SPEEDSCOPE_PROFILES);
        ARRAY_PUSH(&reader->parts, take_part(reader->importer, json));
    }
    return json_cursor_check(json, error) && (reader->parts.count || error_set(error, "has no 'profiles'"));
}

/* The format does not say whether profiles are threads or events. Those of one unit are taken for threads of one event,
 * unless --event asks for one of them by its name. */
static void declare_metrics(struct reader *reader)
{
    const struct importer *importer = reader->importer;
    bool by_name = importer->sink->selector.selection->event;
    size_t active = (uint64_t)reader->active < reader->parts.count ? (size_t)reader->active : 0;
    const struct speedscope_part *shown = &reader->parts.items[active];
    metric_id shown_metric = NO_METRIC;
    for (size_t i = 0; i < reader->parts.count; i++) {
        struct speedscope_part *part = &reader->parts.items[i];
        bool is_shown = !by_name && span_equal(part->unit.name, shown->unit.name);
        struct metric metric = {.event = profile_string(importer->profile, is_shown ? shown->name : part->name),
                                .unit.name = part->unit.name,
                                .is_default = is_shown};
        if (is_shown && shown_metric != NO_METRIC)
            part->metric = shown_metric;
        else
            part->metric = (by_name ? sink_metric : sink_add_metric)(importer->sink, metric);
        shown_metric = is_shown ? part->metric : shown_metric;
    }
}

static bool read_chosen(struct reader *reader)
{
    struct importer *importer = reader->importer;
    struct profile_facts *facts = &importer->profile->facts, noted = *facts;
    metric_id chosen;
    if (!sink_choose_metric(importer->sink, &chosen, importer->error))
        return false;
    bool is_ours = importer->style == NAMES_FINAL;
    struct span unit = importer->sink->selector.metrics.items[chosen].unit.name;
    facts_set_event(facts, is_ours ? span_of(noted.event) : SPAN(""), is_ours ? span_of(noted.unit) : unit);
    bool is_partial = selection_filters(importer->sink->selector.selection);
    sink_set_origin(importer->sink, 0);
    for (size_t i = 0; i < reader->parts.count; i++) {
        struct speedscope_part *part = &reader->parts.items[i];
        if (part->metric != chosen || !span_equal(part->unit.name, unit))
            is_partial = true;
        else if (!speedscope_read_stacks(importer, &reader->frames, part))
            return false;
    }
    if (is_partial)
        memset(facts->counts, 0, sizeof facts->counts);
    return true;
}

static void name_merged(const struct reader *reader)
{
    const struct importer *importer = reader->importer;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < reader->parts.count; i++)
        if (reader->parts.items[i].metric == importer->sink->selector.chosen && count++ < MERGED_NAMED)
            buffer_format(&names, "%s%.80s", count > 1 ? ", " : "",
                          profile_string(importer->profile, reader->parts.items[i].name).data);
    if (count > 1 && !importer->sink->selector.selection->event)
        diagnostics_note(importer->diagnostics, "%s: merged the profiles that share a unit; --event picks one: %s%s",
                         input_name(importer->input), buffer_text(&names), count > MERGED_NAMED ? ", ..." : "");
}

bool speedscope_read(struct importer *importer)
{
    CLEANUP(reader_deinit) struct reader reader = {.importer = importer};
    importer->style = NAMES_FREE_TEXT;
    struct span text;
    if (!input_whole(importer->input, &text, importer->error) || !read_outline(&reader, text) ||
        !read_frames(&reader) || !read_parts(&reader))
        return false;
    declare_metrics(&reader);
    if (!read_chosen(&reader))
        return false;
    name_merged(&reader);
    return true;
}

/* Reads a speedscope file's frames, and chooses among its profiles. */
#include <stdlib.h>

#include "formats/codecs/speedscope/speedscope.h"
#include "formats/codecs/speedscope/stacks.h"
#include "formats/exchange/events.h"
#include "formats/exchange/note.h"

/* Each is a thread, as a rule. */
#define LIMIT_SPEEDSCOPE_PROFILES ((size_t)50000)

struct reader {
    struct importer importer;
    struct json_cursor shared, profiles;
    int64_t active;
    struct frame_list frames;
    ARRAY(struct speedscope_part) parts;
};

static void reader_deinit(struct reader *reader)
{
    importer_deinit(&reader->importer);
    free(reader->frames.items);
    free(reader->parts.items);
}

/* This pass checks the syntax of the whole file. */
static bool read_outline(struct reader *reader, struct span text)
{
    struct importer *importer = &reader->importer;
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
    struct importer *importer = &reader->importer;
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
    return unit_parse(profile_string(importer->profile, kept));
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
    struct error *error = reader->importer.error;
    for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
        if (reader->parts.count == LIMIT_SPEEDSCOPE_PROFILES)
            return error_set(error, "has more than the limit of %zu profiles", LIMIT_SPEEDSCOPE_PROFILES);
        ARRAY_PUSH(&reader->parts, take_part(&reader->importer, json));
    }
    return json_cursor_check(json, error) && (reader->parts.count || error_set(error, "has no 'profiles'"));
}

/* The format does not say whether profiles are threads or events. Those of one unit are taken for threads. */
static bool goes_with(const struct reader *reader, const struct speedscope_part *part,
                      const struct speedscope_part *chosen)
{
    return span_equal(part->unit.name, chosen->unit.name) &&
           (!reader->importer.options->event || part->name == chosen->name);
}

static void name_parts(const struct reader *reader, const struct speedscope_part *chosen, bool taken,
                       struct span *names)
{
    const struct importer *importer = &reader->importer;
    size_t count = 0;
    for (size_t i = 0; i < reader->parts.count; i++)
        if (goes_with(reader, &reader->parts.items[i], chosen) == taken)
            names[count++] = profile_string(importer->profile, reader->parts.items[i].name);
    CLEANUP(buffer_deinit) struct buffer list = {0};
    events_list(&list, names, count, SIZE_MAX);
    if (count > (taken ? 1 : 0))
        diagnostics_note(importer->options->diagnostics, "%s: %s; --event picks one: %s", input_name(importer->input),
                         taken ? "merged the profiles that share a unit" : "left out the profiles of another unit",
                         buffer_text(&list));
}

static const struct speedscope_part *choose_part(const struct reader *reader)
{
    const struct importer *importer = &reader->importer;
    size_t count = reader->parts.count, chosen = (uint64_t)reader->active < count ? (size_t)reader->active : 0;
    struct span *names = memory_alloc(count, sizeof *names);
    bool found = true;
    if (importer->options->event) {
        for (size_t i = 0; i < count; i++)
            names[i] = profile_string(importer->profile, reader->parts.items[i].name);
        found = events_choose(names, count, &chosen, importer->input, importer->options, importer->error);
    } else {
        name_parts(reader, &reader->parts.items[chosen], true, names);
        name_parts(reader, &reader->parts.items[chosen], false, names);
    }
    free(names);
    return found ? &reader->parts.items[chosen] : NULL;
}

bool speedscope_read(struct input *input, struct profile *profile, const struct read_options *options,
                     struct error *error)
{
    CLEANUP(reader_deinit)
    struct reader reader = {
        .importer = {.input = input, .profile = profile, .options = options, .error = error, .style = NAMES_FREE_TEXT},
    };
    struct span text;
    if (!input_whole(input, &text, error) || !read_outline(&reader, text) || !read_frames(&reader) ||
        !read_parts(&reader))
        return false;
    const struct speedscope_part *chosen = choose_part(&reader);
    if (!chosen)
        return false;
    if (reader.importer.style != NAMES_FINAL)
        facts_set_event(&profile->facts, SPAN(""), chosen->unit.name);
    if (options->has_time_range)
        memset(profile->facts.counts, 0, sizeof profile->facts.counts);
    for (size_t i = 0; i < reader.parts.count; i++)
        if (goes_with(&reader, &reader.parts.items[i], chosen) &&
            !speedscope_read_stacks(&reader.importer, &reader.frames, &reader.parts.items[i]))
            return false;
    return true;
}

/* Writes a profile for each thread: an evented one, which has gaps, where the weights are times on a timeline, and else
 * a sampled one. */
#include <stdlib.h>

#include "formats/codecs/speedscope/speedscope.h"
#include "formats/core/text.h"
#include "formats/core/version.h"
#include "formats/exchange/note.h"
#include "formats/exchange/tracks.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"

enum {
    FLUSH_BYTES = 1 << 16
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    struct buffer out;
    const struct tracks *tracks;
    bool is_first_event;
};

static void flush(struct writer *writer, size_t above)
{
    if (writer->out.size > above) {
        fwrite(writer->out.data, 1, writer->out.size, writer->stream);
        writer->out.size = 0;
    }
}

static void add_text_member(struct buffer *out, const char *key, struct span text)
{
    buffer_format(out, ",\"%s\":", key);
    text_add_json(out, text);
}

static void write_head(struct writer *writer)
{
    const struct profile_facts *facts = &writer->profile->facts;
    buffer_add(&writer->out, SPAN("{\"$schema\":\"" SPEEDSCOPE_SCHEMA "\",\"exporter\":\"flamepipe@" FLAMEPIPE_VERSION
                                  "\",\"activeProfileIndex\":0"));
    if (facts->command[0])
        add_text_member(&writer->out, "name", span_of(facts->command));
    CLEANUP(buffer_deinit) struct buffer note = {0};
    note_add(&note, facts);
    add_text_member(&writer->out, "flamepipe", buffer_span(&note));
}

static void write_frames(struct writer *writer)
{
    static const char *const kinds[] = {SPEEDSCOPE_KINDS};
    struct buffer *out = &writer->out;
    buffer_add(out, SPAN(",\n\"shared\":{\"frames\":["));
    for (frame_id id = 1; id < profile_frame_count(writer->profile); id++) {
        const struct frame *frame = profile_frame(writer->profile, id);
        buffer_add(out, id > 1 ? SPAN(",\n{\"name\":") : SPAN("\n{\"name\":"));
        text_add_json(out, profile_string(writer->profile, frame->name));
        if (frame->file)
            add_text_member(out, "file", profile_string(writer->profile, frame->file));
        if (frame->line)
            buffer_format(out, ",\"line\":%u", frame->line);
        if (frame->kind != FRAME_NATIVE)
            add_text_member(out, "kind", span_of(kinds[frame->kind]));
        buffer_add_byte(out, '}');
        flush(writer, FLUSH_BYTES);
    }
    buffer_add(out, SPAN("]}"));
}

static void write_samples(struct writer *writer, const struct track *track)
{
    struct buffer *out = &writer->out;
    struct frame_list path = {0};
    for (size_t i = 0; i < track->count; i++) {
        for (stack_id at = track->steps[i].stack; at != ROOT_STACK; at = profile_stack(writer->profile, at).parent)
            ARRAY_PUSH(&path, profile_stack(writer->profile, at).frame);
        buffer_add(out, i ? SPAN(",\n[") : SPAN("\n["));
        while (path.count) {
            buffer_add_decimal(out, path.items[--path.count] - 1);
            if (path.count)
                buffer_add_byte(out, ',');
        }
        buffer_add_byte(out, ']');
        flush(writer, FLUSH_BYTES);
    }
    free(path.items);
}

static void write_sampled(struct writer *writer, const struct track *track)
{
    unsigned decimals = profile_decimals(writer->profile);
    struct buffer *out = &writer->out;
    uint64_t total = 0;
    for (size_t i = 0; i < track->count; i++)
        total += track->steps[i].weight;
    buffer_add(out, SPAN(",\"endValue\":"));
    amount_add_exact(out, total, decimals);
    buffer_add(out, SPAN(",\"samples\":["));
    write_samples(writer, track);
    buffer_add(out, SPAN("],\n\"weights\":["));
    for (size_t i = 0; i < track->count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        amount_add_exact(out, track->steps[i].weight, decimals);
        flush(writer, FLUSH_BYTES);
    }
    buffer_add_byte(out, ']');
}

static void write_event(void *context, frame_id frame, bool opens, uint64_t time)
{
    struct writer *writer = context;
    buffer_format(&writer->out, "%s\n{\"type\":\"%c\",\"frame\":%u,\"at\":%ju}", writer->is_first_event ? "" : ",",
                  opens ? 'O' : 'C', frame - 1, (uintmax_t)time);
    writer->is_first_event = false;
    flush(writer, FLUSH_BYTES);
}

static void write_evented(struct writer *writer, const struct track *track)
{
    buffer_add(&writer->out, SPAN(",\"events\":["));
    writer->is_first_event = true;
    uint64_t end = track_walk(writer->tracks, track, write_event, writer);
    buffer_format(&writer->out, "],\"endValue\":%ju", (uintmax_t)end);
}

static void write_profiles(struct writer *writer)
{
    const char *unit = writer->profile->facts.unit;
    bool is_time = strcmp(unit, UNIT_NANOSECONDS) == 0, is_evented = is_time && writer->tracks->is_timed;
    struct buffer *out = &writer->out;
    buffer_add(out, SPAN(",\n\"profiles\":["));
    for (size_t i = 0; i < writer->tracks->all.count; i++) {
        const struct track *track = &writer->tracks->all.items[i];
        buffer_format(out, "%s{\"type\":\"%s\",\"name\":", i ? ",\n" : "", is_evented ? "evented" : "sampled");
        track_add_name(out, writer->tracks, track);
        if (track->thread.tid) {
            out->size--; /* the closing quote */
            buffer_format(out, " %u/%u\"", track->thread.pid, track->thread.tid);
        }
        add_text_member(out, "unit", span_of(is_time || strcmp(unit, UNIT_BYTES) == 0 ? unit : "none"));
        buffer_add(out, SPAN(",\"startValue\":0"));
        (is_evented ? write_evented : write_sampled)(writer, track);
        buffer_add_byte(out, '}');
    }
    buffer_add(out, SPAN("]}\n"));
}

bool speedscope_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                      struct error *error)
{
    (void)diagnostics;
    CLEANUP(tracks_deinit) struct tracks tracks;
    if (!tracks_init(&tracks, profile, error))
        return false;
    struct writer writer = {.profile = tracks.profile, .tracks = &tracks, .stream = stream};
    write_head(&writer);
    write_frames(&writer);
    write_profiles(&writer);
    flush(&writer, 0);
    buffer_deinit(&writer.out);
    return true;
}

/* Writes Chrome's trace events, which Perfetto opens: nested slices on a track for each thread. */

#include "formats/core/map.h"
#include "formats/core/text.h"
#include "formats/exchange/tracks.h"
#include "formats/reading/codec.h"

struct writer {
    const struct profile *profile;
    FILE *stream;
    uint32_t pid, tid;
    struct buffer name;
};

static void write_slice_event(void *context, frame_id id, bool opens, uint64_t time)
{
    struct writer *writer = context;
    const struct frame *frame = profile_frame(writer->profile, id);
    struct buffer *rest = &writer->name;
    rest->size = 0;
    if (opens) {
        buffer_add(rest, SPAN(",\"name\":"));
        text_add_json(rest, profile_string(writer->profile, frame->name));
    }
    if (opens && frame->file) {
        buffer_format(rest, ",\"args\":{\"line\":%u,\"file\":", frame->line);
        text_add_json(rest, profile_string(writer->profile, frame->file));
        buffer_add_byte(rest, '}');
    }
    fprintf(writer->stream, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"ts\":%ju.%03u%s}", opens ? 'B' : 'E',
            writer->pid, writer->tid, (uintmax_t)(time / 1000), (unsigned)(time % 1000), buffer_text(rest));
}

/* A thread that changes its name has a track for each, and their slices must not share an id. */
static uint32_t unused_id(struct map *used, uint32_t pid, uint32_t tid, uint32_t *spare)
{
    while (!tid || map_get(used, (uint64_t)pid << 32 | tid))
        tid = (*spare)++;
    *map_slot(used, (uint64_t)pid << 32 | tid) = 1;
    return tid;
}

static void write_tracks(struct writer *writer, const struct tracks *tracks)
{
    CLEANUP(map_deinit) struct map used = {0};
    uint32_t spare = 1 << 23; /* above Linux's ids */
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", writer->stream);
    for (size_t i = 0; i < tracks->all.count; i++) {
        const struct track *track = &tracks->all.items[i];
        writer->pid = track->thread.pid ? track->thread.pid : 1;
        writer->tid = unused_id(&used, writer->pid, track->thread.tid, &spare);
        writer->name.size = 0;
        track_add_name(&writer->name, tracks, track);
        fprintf(writer->stream,
                "%s\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":%s}}",
                i ? "," : "", writer->pid, writer->tid, buffer_text(&writer->name));
        track_walk(tracks, track, write_slice_event, writer);
    }
    fputs("]}\n", writer->stream);
}

static bool write_trace(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                        struct error *error)
{
    if (strcmp(profile->facts.unit, UNIT_NANOSECONDS) != 0)
        return error_set(error,
                         "Perfetto draws a sample as long as it weighs, and this profile's weights are not times; "
                         "--to firefox takes any");
    CLEANUP(tracks_deinit) struct tracks tracks;
    if (!tracks_init(&tracks, profile, error))
        return false;
    tracks_note_missing_times(&tracks, diagnostics);
    struct writer writer = {.profile = tracks.profile, .stream = stream};
    write_tracks(&writer, &tracks);
    buffer_deinit(&writer.name);
    return true;
}

static const char *const extensions[] = {"perfetto.json", NULL};

const struct format format_perfetto = {
    .name = "perfetto",
    .summary = "trace events for Perfetto, a track for each thread",
    .extensions = extensions,
    .traits = FORMAT_WRITES_TIMELINE,
    .write = write_trace,
};

#include "collect/engines/heap/heap_profile.h"

#include <sys/mman.h>

#include "collect/system/procfs.h"
#include "collect/target/synthesize.h"
#include "formats/model/metric.h"

/* The last snapshot is cut into rounds of this size, which a reader can take one at a time. */
#define ROUND_BYTES ((size_t)1 << 20)
#define FAST_DRAIN_BELOW_RATE 16384

static struct buffer *output(const struct heap_profile *profile)
{
    return stream_buffer(profile->link.run->stream);
}

static struct perf_origin next_origin(struct heap_profile *profile, const struct image *image)
{
    return (struct perf_origin){image->pid, image->pid, ++profile->time};
}

/* Writes the image's mapping records from `*done` up to `size`, as of now. */
static void replay_mappings(struct heap_profile *profile, const struct image *image, size_t *done, size_t size)
{
    struct buffer *out = output(profile);
    while (*done < size) {
        const struct perf_event_header *record = (const struct perf_event_header *)(image->mappings.data + *done);
        buffer_append(out, record, record->size);
        ((struct perf_trailer *)(out->data + out->size))[-1].time = ++profile->time;
        *done += record->size;
    }
}

/* Written at once as well, so that fold opens the file while it exists. */
static void add_mapping(struct heap_profile *profile, struct image *image, struct span line)
{
    struct perf_mapping mapping;
    if (!synthesize_next_mapping(&line, &mapping) || !(mapping.protection & PROT_EXEC))
        return;
    size_t done = image->mappings.size;
    synthesize_mapping(&image->mappings, next_origin(profile, image), &mapping);
    replay_mappings(profile, image, &done, image->mappings.size);
}

static void receive(void *context, const struct message *message, struct span payload)
{
    struct heap_profile *profile = context;
    struct image *image = heap_sums_add(&profile->sums, message, payload);
    if (!image)
        return;
    if (message->kind == MESSAGE_START)
        perf_write_comm(output(profile), next_origin(profile, image), preload_link_name(image->name), true);
    else if (message->kind == MESSAGE_MAPPINGS)
        add_mapping(profile, image, payload);
    if (profile->on_message)
        profile->on_message(profile, image, message, payload);
}

static bool check_options(const struct run *run, const char *option, struct error *error)
{
    static const char *const others[] = {"frequency", "call-graph", "last", "rotate"};
    if (!options_given(run->options, option))
        return error_usage(error, "an option of --%s was given without it; add --%s", option, option);
    if (run->engine_asked)
        return error_usage(error, "--%s has an engine of its own; leave out --engine", option);
    if (run->target->scope != SCOPE_PROGRAM)
        return error_usage(
            error,
            "--%s cannot attach to a running process, since its hooks are loaded when a program starts; let collect "
            "start it, or see where it touches new memory with `collect -e page-faults -p PID`",
            option);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (options_given(run->options, others[i]))
            return error_usage(error, "--%s does not apply to --%s", others[i], option);
    return true;
}

enum start_result heap_profile_prepare(struct heap_profile *profile, struct run *run, const char *option,
                                       struct preload_settings settings, struct error *error)
{
    if (!check_options(run, option, error) ||
        !preload_link_prepare(&profile->link, run, settings, receive, profile, error))
        return START_FAILED;
    profile->sums.rate = settings.heap_rate;
    if (settings.heap_rate < FAST_DRAIN_BELOW_RATE)
        preload_link_drain_often(&profile->link);
    return START_DONE;
}

static struct event_description describe(const struct heap_event *event, bool is_default, bool may_be_empty)
{
    return (struct event_description){.name = event->name,
                                      .unit = event->counts_objects ? UNIT_COUNT : UNIT_BYTES,
                                      .is_default = is_default,
                                      .counted = true,
                                      .snapshots = true,
                                      .may_be_empty = may_be_empty};
}

void heap_profile_declare(struct heap_profile *profile, const struct heap_event *events, size_t count)
{
    perf_attr_init(&profile->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    profile->attr.sample_type |= PERF_SAMPLE_WEIGHT;
    profile->attr.sample_period = 1;
    profile->events = events;
    profile->event_count = count;
    profile->time = loop_now();
    for (size_t i = 0; i < count; i++) {
        struct event_description description = describe(&events[i], i == 0, events[i].may_be_empty);
        profile->ids[i] = stream_add_event(profile->link.run->stream, &profile->attr, &description, NULL, 0);
    }
}

void heap_profile_restate(struct heap_profile *profile, size_t event, bool is_default, bool may_be_empty)
{
    struct event_description description = describe(&profile->events[event], is_default, may_be_empty);
    stream_restate_event(profile->link.run->stream, profile->ids[event], &description);
}

static struct perf_sample_fields read_site(const struct heap_profile *profile, const struct image *image,
                                           const struct site *site, size_t index)
{
    const struct heap_event *event = &profile->events[index];
    struct tally tally = heap_sums_read(image, site, event->column);
    uint64_t objects = (tally.object_parts + HEAP_OBJECT_PARTS / 2) / HEAP_OBJECT_PARTS;
    return (struct perf_sample_fields){
        .id = profile->ids[index], .period = event->counts_objects ? objects : tally.bytes, .weight = tally.samples};
}

/* How far the stream has come in one image. Starts zeroed, but for `image`. */
struct image_writer {
    const struct image *image;
    size_t replayed;
    bool has_begun;
};

/* `sample` has its id and its amounts. */
static void write_sample(struct heap_profile *profile, struct image_writer *writer, const struct site *site,
                         const struct perf_event_attr *attr, struct perf_sample_fields sample)
{
    const struct image *image = writer->image;
    if (!writer->has_begun)
        perf_write_comm(output(profile), next_origin(profile, image), preload_link_name(image->name), true);
    writer->has_begun = true;
    replay_mappings(profile, image, &writer->replayed, site->mappings_size);
    /* Readers take the first address as it stands, so it is moved back into the call. */
    uint64_t chain[SHARED_MAX_FRAMES + 1];
    chain[0] = (uint64_t)PERF_CONTEXT_USER;
    memcpy(chain + 1, image->frames.items + site->first_frame, site->frame_count * sizeof *chain);
    chain[1] = site->frame_count ? chain[1] - 1 : 0;
    sample.origin = next_origin(profile, image);
    sample.ip = chain[1];
    sample.callchain = chain;
    sample.callchain_count = site->frame_count + 1;
    perf_write_sample(output(profile), attr, &sample);
}

static bool is_running(struct image *image)
{
    /* A process that has ended but has not been waited for has no memory, and so no VmSize. */
    if (!image->has_ended && procfs_status_number((pid_t)image->pid, "VmSize") < 0 &&
        procfs_status_number((pid_t)image->pid, "Threads") <= 1)
        image->has_ended = true;
    return !image->has_ended;
}

static void write_image(struct heap_profile *profile, const struct image *image, bool counts_in_use, bool is_last)
{
    struct image_writer writer = {.image = image};
    for (const struct site *site = image->sites.items; site < image->sites.items + image->sites.count; site++) {
        for (size_t i = 0; i < profile->event_count; i++) {
            struct perf_sample_fields sample = read_site(profile, image, site, i);
            if (sample.period && (counts_in_use || profile->events[i].column != COLUMN_IN_USE))
                write_sample(profile, &writer, site, &profile->attr, sample);
        }
        /* While the program runs, a later round could be dropped, and leave half a snapshot. */
        if (is_last && output(profile)->size > ROUND_BYTES)
            stream_end_round(profile->link.run->stream);
    }
}

static void catch_up_with_clock(struct heap_profile *profile)
{
    uint64_t now = loop_now();
    profile->time = now > profile->time ? now : profile->time + 1;
}

void heap_profile_write_snapshot(struct heap_profile *profile, bool is_last)
{
    catch_up_with_clock(profile);
    perf_write_snapshot(output(profile), profile->time, ++profile->snapshot_count);
    for (size_t i = 0; i < profile->sums.images.count; i++) {
        struct image *image = &profile->sums.images.items[i];
        write_image(profile, image, is_last || is_running(image), is_last);
    }
    stream_end_round(profile->link.run->stream);
}

static void write_changes_of(struct heap_profile *profile, struct image *image)
{
    struct image_writer writer = {.image = image};
    for (struct site *site = image->sites.items; site < image->sites.items + image->sites.count; site++) {
        struct tally allocated = heap_sums_read(image, site, COLUMN_ALLOCATED);
        uint64_t freed = allocated.bytes - (image->is_released ? 0 : heap_sums_read(image, site, COLUMN_IN_USE).bytes);
        struct perf_sample_fields sample = {.id = profile->changes_id,
                                            .period = allocated.bytes - site->written.bytes,
                                            .weight = allocated.samples - site->written.samples,
                                            .address = freed - site->written.freed};
        if (sample.period || sample.address)
            write_sample(profile, &writer, site, &profile->changes_attr, sample);
        site->written.bytes = allocated.bytes;
        site->written.samples += sample.period ? sample.weight : 0;
        site->written.freed = freed;
    }
}

void heap_profile_declare_changes(struct heap_profile *profile)
{
    profile->changes_attr = profile->attr;
    profile->changes_attr.sample_type |= PERF_SAMPLE_ADDR;
    struct event_description description = {
        .name = "heap_changes", .unit = UNIT_BYTES, .counted = true, .heap_changes = true};
    profile->changes_id = stream_add_event(profile->link.run->stream, &profile->changes_attr, &description, NULL, 0);
}

size_t heap_profile_write_changes(struct heap_profile *profile, bool is_last)
{
    catch_up_with_clock(profile);
    for (size_t i = 0; i < profile->sums.images.count; i++) {
        struct image *image = &profile->sums.images.items[i];
        if (image->is_released && !image->has_news)
            continue;
        /* What it held at its end shows for one more turn. */
        image->is_released |= image->has_ended && !image->has_news && !is_last;
        if (image->has_news || image->is_released)
            write_changes_of(profile, image);
        else
            (void)is_running(image);
        image->has_news = false;
    }
    return output(profile)->size;
}

void heap_profile_drain(void *state)
{
    preload_link_drain(&((struct heap_profile *)state)->link);
}

void heap_profile_set_paused(void *state, bool paused)
{
    preload_link_set_paused(&((struct heap_profile *)state)->link, paused);
}

void heap_profile_destroy(void *state)
{
    struct heap_profile *profile = state;
    preload_link_deinit(&profile->link);
    heap_sums_deinit(&profile->sums);
}

#include "formats/codecs/folded/schedule_lines.h"

#include <jansson.h>

#include "formats/codecs/folded/process_lines.h"

#define AT(member) offsetof(struct thread_schedule, member)
static const struct {
    const char *key;
    size_t offset;
} figures[] = {
    {"run_ns", AT(run)},       {"switches", AT(switches)}, {"delays", AT(delays)},       {"sum_ns", AT(delay_sum)},
    {"p99_ns", AT(delay_p99)}, {"max_ns", AT(delay_max)},  {"max_at_ns", AT(max_start)}, {"averaged", AT(averaged)},
    {"missed", AT(missed)},    {"lost", AT(lost)},
};

void schedule_lines_write(const struct profile *profile, FILE *stream)
{
    size_t count;
    const struct thread_schedule *schedules = profile_schedules(profile, &count);
    char **lines = memory_alloc(count, sizeof *lines);
    for (size_t i = 0; i < count; i++) {
        struct profile_thread thread = profile_thread(profile, schedules[i].thread);
        struct buffer line = {0};
        buffer_format(&line, SCHEDULE_LINE_PREFIX "{\"pid\":%u,\"tid\":%u", thread.pid, thread.tid);
        process_line_add_text(&line, "name", profile_label(profile, thread.name));
        for (size_t k = 0; k < COUNT_OF(figures); k++) {
            uint64_t value = *(const uint64_t *)((const char *)&schedules[i] + figures[k].offset);
            if (value)
                buffer_format(&line, ",\"%s\":%ju", figures[k].key, (uintmax_t)(value < INT64_MAX ? value : INT64_MAX));
        }
        lines[i] = buffer_text(&line);
    }
    process_lines_finish(lines, count, stream);
}

bool schedule_line_parse(struct profile *profile, struct span line, struct thread_schedule *schedule)
{
    span_take(&line, SPAN(SCHEDULE_LINE_PREFIX));
    json_auto_t *object = json_loadb(line.data, line.size, 0, NULL);
    json_int_t pid, tid;
    const char *name;
    if (json_unpack(object, "{sI sI ss}", "pid", &pid, "tid", &tid, "name", &name) != 0)
        return false;
    schedule->thread = profile_add_thread(profile, (uint32_t)pid, (uint32_t)tid, span_of(name));
    for (size_t k = 0; k < COUNT_OF(figures); k++) {
        json_int_t value = 0;
        if (json_unpack(object, "{s?I}", figures[k].key, &value) != 0 || value < 0)
            return false;
        *(uint64_t *)((char *)schedule + figures[k].offset) = (uint64_t)value;
    }
    return true;
}

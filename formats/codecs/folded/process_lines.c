#include "formats/codecs/folded/process_lines.h"

#include <jansson.h>
#include <stdlib.h>

#include "formats/core/text.h"

void process_line_add_text(struct buffer *out, const char *key, struct span text)
{
    CLEANUP(buffer_deinit) struct buffer quoted = {0};
    text_add_json(&quoted, text);
    buffer_format(out, ",\"%s\":", key);
    for (size_t i = 0; i < quoted.size; i++)
        buffer_add(out, quoted.data[i] == ';' ? SPAN("\\u003b") : (struct span){quoted.data + i, 1});
}

static int compare_lines(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void process_lines_finish(char **lines, size_t count, FILE *stream)
{
    memory_sort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "%s}\n", lines[i]);
        free(lines[i]);
    }
    free(lines);
}

void process_lines_write(const struct profile *profile, FILE *stream)
{
    size_t count;
    const struct profile_process *processes = profile_processes(profile, &count);
    char **lines = memory_alloc(count, sizeof *lines);
    for (size_t i = 0; i < count; i++) {
        const struct profile_process *process = &processes[i];
        struct buffer line = {0};
        buffer_format(&line, PROCESS_LINE_PREFIX "{\"pid\":%u,\"parent\":%u", process->pid, process->parent);
        if (process->has_start)
            buffer_format(&line, ",\"start_ns\":%jd", (intmax_t)process->start);
        if (process->has_end)
            buffer_format(&line, ",\"end_ns\":%jd", (intmax_t)process->end);
        if (process->ended)
            process_line_add_text(&line, "ended", profile_label(profile, process->ended));
        process_line_add_text(&line, "command", profile_label(profile, process->command));
        lines[i] = buffer_text(&line);
    }
    process_lines_finish(lines, count, stream);
}

bool process_line_parse(struct profile *profile, struct span line, struct profile_process *process)
{
    span_take(&line, SPAN(PROCESS_LINE_PREFIX));
    json_auto_t *object = json_loadb(line.data, line.size, 0, NULL);
    json_int_t pid, parent, start = 0, end = 0;
    const char *ended = "", *command;
    if (json_unpack(object, "{sI sI s?I s?I s?s ss}", "pid", &pid, "parent", &parent, "start_ns", &start, "end_ns",
                    &end, "ended", &ended, "command", &command) != 0)
        return false;
    *process = (struct profile_process){.pid = (uint32_t)pid,
                                        .parent = (uint32_t)parent,
                                        .command = profile_add_label(profile, span_of(command)),
                                        .ended = profile_add_label(profile, span_of(ended)),
                                        .has_start = json_object_get(object, "start_ns"),
                                        .has_end = json_object_get(object, "end_ns"),
                                        .start = start,
                                        .end = end};
    return true;
}

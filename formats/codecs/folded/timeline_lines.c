#include "formats/codecs/folded/timeline_lines.h"

#include <jansson.h>
#include <stdlib.h>
#include <zlib.h>

#include "formats/codecs/folded/process_lines.h"
#include "formats/codecs/folded/schedule_lines.h"
#include "formats/core/limits.h"
#include "formats/core/text.h"
#include "formats/core/text/words.h"
#include "formats/model/amount.h"

#define PREFIX "# flamepipe-at "
/* JSON escapes the quotes in a thread's name, so the last of these on a line ends the stack. */
#define MARKER " {\"threads\":["

enum {
    STEPS_ON_A_LINE = 4096,
    STEP_FIELDS = 4, /* without a sign: time after the step before, weight, length, samples */
};

/* The sum covers every number on the line, so that an edit which changes digits is noticed. */
static uint32_t add_to_check(uint32_t check, uint64_t pid, uint64_t tid, struct span steps)
{
    char ids[48];
    int size = snprintf(ids, sizeof ids, "%ju/%ju ", (uintmax_t)pid, (uintmax_t)tid);
    return (uint32_t)crc32_z(crc32_z(check, (const Bytef *)ids, (size_t)size), (const Bytef *)steps.data, steps.size);
}

static uint32_t start_check(uint64_t decimals, uint64_t resolution)
{
    return add_to_check(0, decimals, resolution, SPAN(""));
}

/* The order of the text must not depend on ids, which follow the order of the inputs. */
static int compare_labels(const struct profile *profile, label_id a, label_id b)
{
    return a == b ? 0 : span_compare(profile_label(profile, a), profile_label(profile, b));
}

static int compare_threads(const struct profile *profile, thread_id left, thread_id right)
{
    if (left == right)
        return 0;
    struct profile_thread a = profile_thread(profile, left), b = profile_thread(profile, right);
    return COMPARE(a.pid, b.pid) ?: COMPARE(a.tid, b.tid) ?: compare_labels(profile, a.name, b.name);
}

static int compare_steps(const void *left, const void *right, void *profile)
{
    const struct timeline_step *a = left, *b = right;
    return COMPARE(a->stack, b->stack)                   ?: compare_threads(profile, a->thread, b->thread)
           ?: compare_labels(profile, a->state, b->state) ?: COMPARE(a->time, b->time)
           ?: COMPARE(a->length, b->length)              ?: COMPARE(a->weight, b->weight)
           ?: COMPARE(a->samples, b->samples) ?: COMPARE(a->live_change, b->live_change);
}

/* The fields at the end that repeat those of the step before are left out. */
static void add_step(struct buffer *out, const struct timeline_step *step, const struct timeline_step *before)
{
    const uint64_t fields[STEP_FIELDS] = {step->time - before->time, step->weight, step->length, step->samples};
    bool has_live_change = step->live_change != before->live_change;
    size_t count = has_live_change || step->samples != before->samples ? 4
                   : step->length != before->length                    ? 3
                   : step->weight != before->weight                    ? 2
                                                                       : 1;
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, i ? SPAN(":") : SPAN(""));
        buffer_add_decimal(out, fields[i]);
    }
    if (has_live_change)
        buffer_format(out, ":%jd", (intmax_t)step->live_change);
}

/* Writes the steps from `step` on that have its thread and state, and returns the next. */
static const struct timeline_step *add_thread(struct buffer *out, const struct profile *profile,
                                              const struct timeline_step *step, const struct timeline_step *end,
                                              uint32_t *check)
{
    const struct timeline_step *first = step;
    struct profile_thread thread = profile_thread(profile, first->thread);
    buffer_format(out, "{\"pid\":%u,\"tid\":%u,\"name\":", thread.pid, thread.tid);
    text_add_json(out, profile_label(profile, thread.name));
    buffer_add(out, SPAN(",\"state\":"));
    text_add_json(out, profile_label(profile, first->state));
    buffer_add(out, SPAN(",\"steps\":\""));
    size_t start = out->size;
    for (; step < end && step->thread == first->thread && step->state == first->state; step++) {
        buffer_add(out, step > first ? SPAN(",") : SPAN(""));
        add_step(out, step, step > first ? step - 1 : &(struct timeline_step){.samples = 1});
    }
    *check = add_to_check(*check, thread.pid, thread.tid, span_after(buffer_span(out), start));
    buffer_add(out, SPAN("\"}"));
    return step;
}

static void add_line(struct buffer *out, const struct profile *profile, struct span stack,
                     const struct timeline_step *step, const struct timeline_step *end)
{
    uint32_t check = start_check(profile_decimals(profile), profile->timeline.resolution);
    buffer_add(out, SPAN(PREFIX));
    buffer_add(out, stack);
    buffer_add(out, SPAN(MARKER));
    while (step < end) {
        step = add_thread(out, profile, step, end, &check);
        buffer_add_byte(out, step < end ? ',' : ']');
    }
    if (profile_decimals(profile))
        buffer_format(out, ",\"decimals\":%u", profile_decimals(profile));
    if (profile->timeline.resolution)
        buffer_format(out, ",\"resolution_ns\":%ju", (uintmax_t)profile->timeline.resolution);
    buffer_format(out, ",\"check\":%u}\n", check);
}

struct stack_steps {
    struct buffer text;
    const struct timeline_step *first, *end;
};

static int compare_stack_texts(const void *a, const void *b)
{
    return span_compare(buffer_span(&((const struct stack_steps *)a)->text),
                        buffer_span(&((const struct stack_steps *)b)->text));
}

void timeline_lines_write(const struct profile *profile, FILE *stream)
{
    size_t count;
    const struct timeline_step *all = profile_timeline(profile, &count);
    if (!count)
        return;
    struct timeline_step *steps = memcpy(memory_resize(NULL, count, sizeof *all), all, count * sizeof *all);
    qsort_r(steps, count, sizeof *steps, compare_steps, (void *)profile);
    ARRAY(struct stack_steps) stacks = {0};
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && steps[end].stack == steps[i].stack)
            end++;
        struct stack_steps stack = {.first = steps + i, .end = steps + end};
        if (!profile_weight(profile, steps[i].stack))
            continue;
        stack_text_add(&stack.text, profile, steps[i].stack);
        ARRAY_PUSH(&stacks, stack);
    }
    memory_sort(stacks.items, stacks.count, sizeof *stacks.items, compare_stack_texts);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    for (size_t i = 0; i < stacks.count; i++) {
        struct stack_steps *stack = &stacks.items[i];
        for (const struct timeline_step *step = stack->first, *end; step < stack->end; step = end) {
            end = stack->end - step > STEPS_ON_A_LINE ? step + STEPS_ON_A_LINE : stack->end;
            line.size = 0;
            add_line(&line, profile, buffer_span(&stack->text), step, end);
            fwrite(line.data, 1, line.size, stream);
        }
        buffer_deinit(&stack->text);
    }
    process_lines_write(profile, stream);
    schedule_lines_write(profile, stream);
    free(stacks.items);
    free(steps);
}

bool timeline_line_is(struct span line)
{
    return span_starts_with(line, SPAN(PREFIX)) || span_starts_with(line, SPAN(PROCESS_LINE_PREFIX)) ||
           span_starts_with(line, SPAN(SCHEDULE_LINE_PREFIX)) ||
           (span_ends_with(line, SPAN("}")) && span_find(line, SPAN(MARKER)));
}

void timeline_lines_deinit(struct timeline_lines *lines)
{
    stack_parser_deinit(&lines->stacks);
    free(lines->steps.items);
    free(lines->processes.items);
    free(lines->schedules.items);
}

static bool take_step(struct span text, struct timeline_step *step)
{
    uint64_t gap = 0, *const fields[STEP_FIELDS] = {&gap, &step->weight, &step->length, &step->samples};
    for (size_t i = 0; i < STEP_FIELDS && (i == 0 || span_take(&text, SPAN(":"))); i++)
        if (!span_take_decimal(&text, fields[i]))
            return false;
    if (span_take(&text, SPAN(":"))) {
        bool is_negative = span_take(&text, SPAN("-"));
        uint64_t bytes;
        if (!span_take_decimal(&text, &bytes))
            return false;
        step->live_change = (int64_t)(is_negative ? -bytes : bytes);
    }
    return text.size == 0 && !__builtin_add_overflow(step->time, gap, &step->time);
}

static bool take_thread(struct timeline_lines *lines, json_t *thread, struct timeline_step step, uint32_t *check)
{
    struct profile *profile = lines->stacks.profile;
    json_int_t pid, tid;
    const char *name, *state, *text;
    if (json_unpack(thread, "{sI sI ss ss ss}", "pid", &pid, "tid", &tid, "name", &name, "state", &state, "steps",
                    &text) != 0)
        return false;
    *check = add_to_check(*check, (uint64_t)pid, (uint64_t)tid, span_of(text));
    step.thread = profile_add_thread(profile, (uint32_t)pid, (uint32_t)tid, span_of(name));
    step.state = profile_add_label(profile, span_of(state));
    for (struct span rest = span_of(text), field; span_take_field(&rest, ',', &field);) {
        if (!take_step(field, &step))
            return false;
        ARRAY_PUSH(&lines->steps, step);
    }
    return true;
}

/* Brings the steps from `first` on, and the earlier ones, to the same number of decimals. */
static bool match_decimals(struct timeline_lines *lines, size_t first, unsigned decimals)
{
    bool is_finer = decimals > lines->decimals;
    uint64_t factor = amount_power_of_ten(is_finer ? decimals - lines->decimals : lines->decimals - decimals);
    lines->decimals = is_finer ? decimals : lines->decimals;
    for (size_t i = is_finer ? 0 : first; i < (is_finer ? first : lines->steps.count); i++)
        if (__builtin_mul_overflow(lines->steps.items[i].weight, factor, &lines->steps.items[i].weight))
            return false;
    return true;
}

static bool take_line(struct timeline_lines *lines, struct span line)
{
    span_take(&line, SPAN(PREFIX));
    const char *marker = find_last(line, SPAN(MARKER));
    json_auto_t *object = marker ? json_loadb(marker, (size_t)(span_end(line) - marker), 0, NULL) : NULL;
    json_t *threads;
    json_int_t decimals = 0, resolution = 0, stated;
    if (json_unpack(object, "{so s?I s?I sI}", "threads", &threads, "decimals", &decimals, "resolution_ns", &resolution,
                    "check", &stated) != 0 ||
        decimals < 0 || decimals > LIMIT_WEIGHT_DECIMALS || resolution < 0)
        return false;
    struct timeline_step step = {
        .stack = stack_parser_add(&lines->stacks, span_between(line.data, marker)), .has_time = true, .samples = 1};
    uint32_t check = start_check((uint64_t)decimals, (uint64_t)resolution);
    size_t first = lines->steps.count;
    for (size_t i = 0; i < json_array_size(threads); i++)
        if (!take_thread(lines, json_array_get(threads, i), step, &check))
            return false;
    if ((uint64_t)resolution > lines->steps.resolution)
        lines->steps.resolution = (uint64_t)resolution;
    return check == stated && match_decimals(lines, first, (unsigned)decimals);
}

void timeline_lines_add(struct timeline_lines *lines, struct span line)
{
    lines->has_any = true;
    struct profile_process process;
    struct thread_schedule schedule;
    if (span_starts_with(line, SPAN(SCHEDULE_LINE_PREFIX)) &&
        schedule_line_parse(lines->stacks.profile, line, &schedule))
        ARRAY_PUSH(&lines->schedules, schedule);
    else if (!span_starts_with(line, SPAN(PROCESS_LINE_PREFIX)))
        lines->is_damaged = lines->is_damaged || !take_line(lines, line);
    else if (process_line_parse(lines->stacks.profile, line, &process))
        ARRAY_PUSH(&lines->processes, process);
    else
        lines->is_damaged = true;
}

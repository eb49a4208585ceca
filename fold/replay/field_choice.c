#include "fold/replay/field_choice.h"

#include "formats/core/text.h"

static bool find_field(struct span format, const struct recorded_event *event, const char *name,
                       struct tracepoint_field *field, struct error *error)
{
    if (!name || (tracepoint_find_field(format, span_of(name), field) && field->kind != FIELD_OTHER))
        return true;
    if (!format.size || !(event->attr.sample_type & PERF_SAMPLE_RAW))
        return error_usage(error, "%s has no fields; record a tracepoint, such as `collect -e syscalls:sys_exit_write`",
                           event->name);
    CLEANUP(buffer_deinit) struct buffer names = {0};
    tracepoint_list_fields(format, &names);
    return error_usage(error, "%s has no number or text called '%s'; choose one of: %s", event->name, name,
                       buffer_text(&names));
}

bool field_choice_find(struct field_choice *choice, const struct recording *recording,
                       const struct recorded_event *event, struct error *error)
{
    if (choice->event == event || !(choice->weight_name || choice->frame_name))
        return true;
    choice->event = event;
    struct span format = recording_format(recording, event);
    if (!find_field(format, event, choice->weight_name, &choice->weight, error) ||
        !find_field(format, event, choice->frame_name, &choice->frame, error))
        return false;
    return choice->weight.kind == FIELD_UNSIGNED || choice->weight.kind == FIELD_SIGNED ||
           error_usage(error, "the field '%s' is no amount; --frame-field can show it", choice->weight_name);
}

uint64_t field_choice_weight(struct field_choice *choice, const struct sample_record *sample)
{
    uint64_t value = tracepoint_number(&choice->weight, sample->raw), weight;
    if (choice->weight.kind == FIELD_SIGNED && (int64_t)value < 0) {
        choice->negative++;
        return 0;
    }
    /* A sample stands for as many events as its period, unless the tracepoint counts something else by that, such as
     * nanoseconds. Only a period that was asked for is surely the former. */
    uint64_t events = sample->event->attr.freq ? sample->period : sample->event->attr.sample_period ?: 1;
    return __builtin_mul_overflow(value, events, &weight) ? UINT64_MAX : weight;
}

void field_choice_name_frame(const struct field_choice *choice, const struct sample_record *sample, struct buffer *out)
{
    size_t start = out->size;
    uint64_t value = tracepoint_number(&choice->frame, sample->raw);
    buffer_format(out, "[%s=", choice->frame_name);
    if (choice->frame.kind == FIELD_SIGNED)
        buffer_format(out, "%jd", (intmax_t)value);
    else if (choice->frame.kind == FIELD_UNSIGNED)
        buffer_add_decimal(out, value);
    else if (choice->frame.kind == FIELD_POINTER)
        buffer_format(out, "0x%jx", (uintmax_t)value);
    else
        text_add_printable(out, tracepoint_text(&choice->frame, sample->raw));
    buffer_add_byte(out, ']');
    for (size_t i = start; i < out->size; i++)
        out->data[i] = (char)(out->data[i] == ';' ? ':' : out->data[i]);
}

#include "formats/model/facts.h"

#include "formats/core/text.h"

static void set_text(char *field, size_t room, struct span text)
{
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_add_printable(&printable, span_head(text, 2 * room));
    struct span kept = span_head(buffer_span(&printable), room - 1);
    while (kept.size && kept.size < printable.size && (printable.data[kept.size] & 0xc0) == 0x80)
        kept.size--;
    memset(field, 0, room);
    memcpy(field, kept.data, kept.size);
}

void facts_set_event(struct profile_facts *facts, struct span event, struct span unit)
{
    set_text(facts->event, sizeof facts->event, event);
    set_text(facts->unit, sizeof facts->unit, unit);
}

void facts_set_command(struct profile_facts *facts, struct span command)
{
    set_text(facts->command, sizeof facts->command, command);
}

void facts_set_ended(struct profile_facts *facts, struct span ended)
{
    set_text(facts->ended, sizeof facts->ended, ended);
}

bool facts_compatible(const struct profile_facts *a, const struct profile_facts *b, struct error *error)
{
    if (a->event[0] && b->event[0] && !metric_common_event(span_of(a->event), span_of(b->event)).size)
        return error_set(error,
                         "the events differ, %s and %s, and are not added or compared; pick one with --event, or keep "
                         "the profiles apart",
                         a->event, b->event);
    if (a->unit[0] && b->unit[0] && !metric_common_unit(span_of(a->unit), span_of(b->unit)).size)
        return error_set(
            error, "the units differ, %s and %s, and are not added or compared; fold the profiles with the same flags",
            a->unit, b->unit);
    return true;
}

static bool is_blank(const struct profile_facts *facts)
{
    return !facts->has_header && !facts->event[0] && !facts->unit[0] && !facts->counts[COUNT_SAMPLES];
}

static struct span stated(const char *text, const char *otherwise)
{
    return span_of(text[0] ? text : otherwise);
}

static bool merge_alike(struct profile_facts *into, const struct profile_facts *from, struct error *error)
{
    for (size_t i = 0; i < FACT_COUNTS; i++)
        if (__builtin_add_overflow(into->counts[i], from->counts[i], &into->counts[i]) || into->counts[i] > INT64_MAX)
            return error_set(error, "a count of the header overflows the limit of 63 bits");
    facts_set_event(into, metric_common_event(stated(into->event, from->event), stated(from->event, into->event)),
                    metric_common_unit(stated(into->unit, from->unit), stated(from->unit, into->unit)));
    if (strcmp(into->command, from->command) != 0)
        facts_set_command(into, SPAN(""));
    if (from->ended[0] && strcmp(into->ended, from->ended) != 0)
        facts_set_ended(into, span_of(into->ended[0] ? "mixed" : from->ended));
    if (from->root != ROOT_UNSTATED && into->root != from->root)
        into->root = into->root == ROOT_UNSTATED ? from->root : ROOT_NONE;
    into->period = into->period == from->period ? into->period : 0;
    into->window = into->window > from->window ? into->window : from->window;
    into->complete &= from->complete;
    into->time_order &= from->time_order;
    into->has_timeline &= from->has_timeline;
    return true;
}

bool facts_merge(struct profile_facts *into, const struct profile_facts *from, struct error *error)
{
    if (!facts_compatible(into, from, error))
        return false;
    /* Facts that have no header would not survive as folded text, so they must not change those that have one. */
    if (is_blank(into) || (from->has_header && !into->has_header))
        *into = *from;
    else if (!is_blank(from) && into->has_header == from->has_header)
        return merge_alike(into, from, error);
    return true;
}

#include "formats/codecs/folded/header.h"

#include <jansson.h>
#include <stdlib.h>

#include "formats/codecs/folded/modules.h"
#include "formats/core/text.h"

enum {
    HEADER_VERSION = 1
};

static const char *const count_keys[FACT_COUNTS] = {
    [COUNT_SAMPLES] = "samples",
    [COUNT_WHOLE] = "whole",
    [COUNT_TRUNCATED] = "truncated",
    [COUNT_FRAMES] = "frames",
    [COUNT_NAMED] = "named",
    [COUNT_LOST] = "lost",
    [COUNT_UNSEEN_KERNEL] = "unseen_kernel_ns",
    [COUNT_DURATION] = "duration_ns",
    [COUNT_MERGED] = "merged",
    [COUNT_SAMPLED_TIME] = "sampled_ns",
    [COUNT_KERNEL_TIME] = "kernel_ns",
    [COUNT_UNSAMPLED_TIME] = "unsampled_ns",
    [COUNT_LOST_TIME] = "lost_ns",
    [COUNT_CPU] = "cpu_ns",
    [COUNT_ELAPSED] = "elapsed_ns",
    [COUNT_PEAK_MEMORY] = "peak_rss_bytes",
    [COUNT_INSTRUCTIONS] = "instructions",
};

static const char *const root_names[] = {"", "none", "comm", "pid", "tid"};

static void add_text(struct buffer *out, const char *key, const char *text)
{
    if (!text[0])
        return;
    buffer_format(out, ",\"%s\":", key);
    text_add_json(out, span_of(text));
}

static void add_number(struct buffer *out, const char *key, uint64_t value)
{
    if (value)
        buffer_format(out, ",\"%s\":%ju", key, (uintmax_t)(value < INT64_MAX ? value : INT64_MAX));
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_modules(struct buffer *out, const struct profile *profile)
{
    ARRAY(char *) entries = {0};
    for (module_id id = 1; id < profile_module_count(profile); id++) {
        const struct module *module = profile_module(profile, id);
        if (folded_module_is_bare(profile, module))
            continue;
        struct buffer entry = {0};
        buffer_add(&entry, SPAN("{\"path\":"));
        text_add_json(&entry, profile_string(profile, module->path));
        add_text(&entry, "build_id", profile_string(profile, module->build_id).data);
        add_text(&entry, "unnamed_as", profile_string(profile, module->short_name).data);
        if (module->code.is_known && module->code.offset <= INT64_MAX && module->code.address <= INT64_MAX)
            buffer_format(&entry, ",\"code\":[%ju,%ju]", (uintmax_t)module->code.offset,
                          (uintmax_t)module->code.address);
        buffer_add_byte(&entry, '}');
        ARRAY_PUSH(&entries, buffer_text(&entry));
    }
    memory_sort(entries.items, entries.count, sizeof *entries.items, compare_texts);
    for (size_t i = 0; i < entries.count; i++) {
        buffer_format(out, "%s%s%s", i ? "," : ",\"modules\":[", entries.items[i], i + 1 == entries.count ? "]" : "");
        free(entries.items[i]);
    }
    free(entries.items);
}

void folded_header_add(struct buffer *out, const struct profile *profile)
{
    const struct profile_facts *facts = &profile->facts;
    buffer_format(out, FOLDED_HEADER_PREFIX "\"version\":%d", HEADER_VERSION);
    add_text(out, "event", facts->event);
    add_text(out, "unit", facts->unit);
    if (facts->complete && facts->counts[COUNT_SAMPLES] == 0)
        buffer_add(out, SPAN(",\"samples\":0"));
    for (size_t i = 0; i < FACT_COUNTS; i++)
        add_number(out, count_keys[i], facts->counts[i]);
    add_number(out, "period", facts->period);
    add_text(out, "root", root_names[facts->root]);
    add_text(out, "command", facts->command);
    add_text(out, "ended", facts->ended);
    add_text(out, "order", facts->time_order ? "time" : "");
    add_number(out, "window", facts->window);
    if (facts->complete)
        buffer_add(out, SPAN(",\"complete\":true"));
    add_modules(out, profile);
    buffer_add_byte(out, '}');
}

static struct span get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return span_of(text ? text : "");
}

static bool get_number(const json_t *object, const char *key, uint64_t *value, struct error *error)
{
    const json_t *number = json_object_get(object, key);
    if (number && (!json_is_integer(number) || json_integer_value(number) < 0))
        return error_set(error, "the header's \"%s\" is not a whole number of 0 or more", key);
    *value = (uint64_t)json_integer_value(number);
    return true;
}

static bool get_facts(const json_t *header, struct profile_facts *facts, struct error *error)
{
    uint64_t version;
    if (!get_number(header, "version", &version, error))
        return false;
    if (version > HEADER_VERSION)
        return error_set(error, "the header has version %ju, which needs a newer flamepipe", (uintmax_t)version);
    for (size_t i = 0; i < FACT_COUNTS; i++)
        if (!get_number(header, count_keys[i], &facts->counts[i], error))
            return false;
    facts_set_event(facts, get_text(header, "event"), get_text(header, "unit"));
    facts_set_command(facts, get_text(header, "command"));
    facts_set_ended(facts, get_text(header, "ended"));
    for (size_t i = 0; i < COUNT_OF(root_names); i++)
        if (span_equal(get_text(header, "root"), span_of(root_names[i])))
            facts->root = (enum root_kind)i;
    facts->time_order = span_equal(get_text(header, "order"), SPAN("time"));
    facts->complete = json_is_true(json_object_get(header, "complete"));
    return get_number(header, "period", &facts->period, error) && get_number(header, "window", &facts->window, error);
}

static void get_module(const json_t *entry, struct profile *profile)
{
    const json_t *code = json_object_get(entry, "code");
    const json_t *offset = json_array_get(code, 0), *address = json_array_get(code, 1);
    module_id id = profile_add_module(profile, get_text(entry, "path"), get_text(entry, "build_id"));
    profile_describe_module(profile, id, get_text(entry, "unnamed_as"),
                            (struct code_start){json_is_integer(offset) && json_is_integer(address),
                                                (uint64_t)json_integer_value(offset),
                                                (uint64_t)json_integer_value(address)});
}

bool folded_header_parse(struct profile *profile, struct span line, struct error *error)
{
    struct span text = span_after(line, sizeof FOLDED_HEADER_PREFIX - 2);
    json_error_t fault;
    json_auto_t *header = json_loadb(text.data, text.size, 0, &fault);
    if (!header)
        return error_set(error, "the header is damaged (%s); mend or remove that line", fault.text);
    struct profile_facts facts = {.has_header = true};
    if (!get_facts(header, &facts, error))
        return false;
    bool time_order = profile->facts.time_order || facts.time_order;
    if (!facts_merge(&profile->facts, &facts, error))
        return false;
    profile->facts.time_order = time_order;
    const json_t *modules = json_object_get(header, "modules");
    for (size_t i = 0; i < json_array_size(modules); i++)
        get_module(json_array_get(modules, i), profile);
    return true;
}

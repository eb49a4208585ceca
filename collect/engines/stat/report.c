#include "collect/engines/stat/report.h"

#include <inttypes.h>

#include "collect/events/generic.h"
#include "collect/system/clock.h"
#include "formats/core/text.h"
#include "formats/model/metric.h"

#define JSON_VERSION 1

static const struct ratio {
    const char *key, *text;
    const char *numerator, *denominator; /* NULL for the elapsed time */
    bool is_share;
} ratios[] = {
    {"cpus_used", "CPUs in use", "task-clock", NULL, false},
    {"ghz", "GHz", "cycles", "task-clock", false},
    {"ipc", "instructions a cycle", "instructions", "cycles", false},
    {"branch_miss_rate", "of branches missed", "branch-misses", "branches", true},
    {"cache_miss_rate", "of cache references missed", "cache-misses", "cache-references", true},
    {"l1d_miss_rate", "of L1 data loads missed", "L1-dcache-load-misses", "L1-dcache-loads", true},
    {"llc_miss_rate", "of last-level loads missed", "LLC-load-misses", "LLC-loads", true},
    {"dtlb_miss_rate", "of data TLB loads missed", "dTLB-load-misses", "dTLB-loads", true},
};

static bool has_count(const struct counter *counter)
{
    struct counter_reading reading = counter->reading;
    bool works = reading.running_ns && (reading.count || !event_is_constant(counter->event));
    return counter->status == COUNTER_OPEN && (works || !reading.enabled_ns);
}

static const char *status_text(const struct counter *counter)
{
    return counter->status == COUNTER_UNSUPPORTED     ? "not supported"
           : counter->status == COUNTER_NOT_PERMITTED ? "not permitted"
           : has_count(counter)                       ? "counted"
                                                      : "not counted";
}

static double live_share(struct counter_reading reading)
{
    return reading.running_ns < reading.enabled_ns ? (double)reading.running_ns / (double)reading.enabled_ns : 1;
}

static uint64_t scaled_count(struct counter_reading reading)
{
    if (reading.running_ns == 0 || reading.running_ns >= reading.enabled_ns)
        return reading.count;
    __uint128_t scaled = (__uint128_t)reading.count * reading.enabled_ns / reading.running_ns;
    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/* Under any of its names. */
static bool counts(const struct counter *counter, const char *name)
{
    struct event named;
    const struct perf_event_attr *attr = &counter->event->attr;
    return has_count(counter) && generic_encode(span_of(name), &named) && attr->type == named.attr.type &&
           attr->config == named.attr.config;
}

/* A clock counts the kernel's time too, whatever it is told. */
static bool cover_the_same(const struct counter *a, const struct counter *b)
{
    const struct perf_event_attr *first = &a->event->attr, *second = &b->event->attr;
    if (counts(b, "task-clock"))
        return !first->exclude_kernel && !first->exclude_user;
    return first->exclude_kernel == second->exclude_kernel && first->exclude_user == second->exclude_user;
}

/* False unless `counter` is the ratio's numerator, and its denominator was counted too. */
static bool find_ratio(const struct stat_report *report, const struct counter *counter, const struct ratio *ratio,
                       double *value)
{
    if (!counts(counter, ratio->numerator))
        return false;
    uint64_t denominator = ratio->denominator ? 0 : report->elapsed_ns;
    for (size_t i = 0; ratio->denominator && i < report->counter_count; i++)
        if (counts(&report->counters[i], ratio->denominator) && cover_the_same(counter, &report->counters[i]))
            denominator = scaled_count(report->counters[i].reading);
    if (denominator)
        *value = (double)scaled_count(counter->reading) / (double)denominator;
    return denominator != 0;
}

static void add_grouped(struct buffer *out, uint64_t value)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, value);
    for (int i = 0; i < count; i++)
        buffer_format(out, "%s%c", i && (count - i) % 3 == 0 ? "," : "", digits[i]);
}

static void add_remarks(struct buffer *out, const struct stat_report *report, const struct counter *counter)
{
    double value;
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++)
        if (find_ratio(report, counter, ratio, &value))
            buffer_format(out, "  %.2f%s %s", ratio->is_share ? 100 * value : value, ratio->is_share ? "%" : "",
                          ratio->text);
    if (has_count(counter) && counter->misses_kernel)
        buffer_add(out, SPAN("  (user mode only)"));
}

static void write_row(const struct stat_report *report, const struct counter *counter, FILE *stream)
{
    CLEANUP(buffer_deinit) struct buffer amount = {0};
    CLEANUP(buffer_deinit) struct buffer name = {0};
    CLEANUP(buffer_deinit) struct buffer remarks = {0};
    uint64_t count = scaled_count(counter->reading);
    text_add_printable(&name, span_of(counter->event->name));
    if (!has_count(counter)) {
        fprintf(stream, "%18s  %s\n", status_text(counter), buffer_text(&name));
        return;
    }
    if (strcmp(counter->event->unit, UNIT_NANOSECONDS) == 0)
        buffer_format(&amount, "%.2f ms", (double)count / NS_PER_MS);
    else
        add_grouped(&amount, count);
    add_remarks(&remarks, report, counter);
    fprintf(stream, "%18s  %-24s %5.1f%%%s\n", buffer_text(&amount), buffer_text(&name),
            100 * live_share(counter->reading), buffer_text(&remarks));
}

void stat_report_write_text(const struct stat_report *report, FILE *stream)
{
    CLEANUP(buffer_deinit) struct buffer command = {0};
    text_add_printable(&command, report->command);
    fprintf(stream, "%s: %.3f s\n\n%18s  %-24s %6s\n", buffer_text(&command),
            (double)report->elapsed_ns / NS_PER_SECOND, "total", "event", "live");
    bool is_scaled = false, is_denied = false;
    for (const struct counter *counter = report->counters; counter < report->counters + report->counter_count;
         counter++) {
        write_row(report, counter, stream);
        is_scaled |= live_share(counter->reading) < 1;
        is_denied |= counter->status == COUNTER_NOT_PERMITTED;
    }
    if (is_scaled)
        fputs("\nAn event that was not live all the time is scaled up. Count fewer at once for exact totals.\n",
              stream);
    if (is_denied)
        fputs("\n`collect --doctor` says how to permit more.\n", stream);
}

static void add_json_counter(struct buffer *out, const struct stat_report *report, const struct counter *counter)
{
    buffer_add(out, SPAN("{\"event\":"));
    text_add_json(out, span_of(counter->event->name));
    buffer_format(out, ",\"unit\":\"%s\",\"status\":\"%s\"", counter->event->unit, status_text(counter));
    if (has_count(counter))
        buffer_format(out, ",\"total\":%" PRIu64 ",\"unscaled\":%" PRIu64 ",\"live\":%.6g,\"user_only\":%s",
                      scaled_count(counter->reading), counter->reading.count, live_share(counter->reading),
                      counter->misses_kernel ? "true" : "false");
    double value;
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++)
        if (find_ratio(report, counter, ratio, &value))
            buffer_format(out, ",\"%s\":%.6g", ratio->key, value);
    buffer_add_byte(out, '}');
}

void stat_report_write_json(const struct stat_report *report, FILE *stream)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};
    buffer_format(&out, "{\"version\":%d,\"command\":", JSON_VERSION);
    text_add_json(&out, report->command);
    buffer_format(&out, ",\"elapsed_ns\":%" PRIu64 ",\"counters\":[", report->elapsed_ns);
    for (size_t i = 0; i < report->counter_count; i++) {
        buffer_add(&out, i ? SPAN(",\n") : SPAN("\n"));
        add_json_counter(&out, report, &report->counters[i]);
    }
    fprintf(stream, "%s\n]}\n", buffer_text(&out));
}

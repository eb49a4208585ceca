/* A command's name may hold anything that the fields after it hold. So each word boundary is tried as its end, and the
 * widths that perf pads to tell a thread id from a period or an address. */
#include "formats/codecs/perf_script/header_line.h"

#include "formats/core/text/words.h"

enum {
    KERNEL_COMM_BYTES = 15,
    LONGEST_COMM = 128, /* from tools that imitate perf, and for workqueues */
    ID_WIDTH = 5,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
    NANOSECOND_DIGITS = 9,
    MISC_WIDTH = 6,
    /* Beside 2 for each field. A time is rarely there by chance, and one that follows an id never. */
    TIME_SCORE = 8,
    USUAL_SCORE = 16,
    ID_AND_TIME_SCORE = 32,
};

/* A word and the blanks before it, less the one that ends the field before. */
struct field {
    struct span word;
    size_t width;
    struct span from, after;
};

static struct field field_at(struct span rest, bool starts_line)
{
    struct field field = {.from = rest};
    field.word = take_word(&rest);
    field.width = field.from.size - rest.size - (!starts_line && field.word.size);
    field.after = rest;
    return field;
}

static struct field next_field(const struct field *field)
{
    return field_at(field->after, false);
}

static bool is_cpu(struct span word)
{
    return span_take(&word, SPAN("[")) && take_suffix(&word, SPAN("]")) &&
           (consists_of(word, is_digit) || span_equal(word, SPAN("-01")));
}

static bool is_event(struct span word)
{
    return word.size > 1 && word.data[word.size - 1] == ':';
}

static bool is_misc_letter(char byte)
{
    return byte && strchr("KUHGgMESp", byte);
}

static bool is_misc(const struct field *field, bool follows_fields)
{
    if (!consists_of(field->word, is_misc_letter))
        return false;
    size_t padding = field->after.size - without_leading_blanks(field->after).size;
    return follows_fields || field->word.size + padding >= MISC_WIDTH;
}

static bool is_date(struct span word)
{
    return word.size == strlen("2025-03-03") && is_digit(word.data[0]) && word.data[4] == '-' && word.data[7] == '-';
}

static bool parse_time(struct span word, uint64_t *time)
{
    uint64_t seconds, fraction = 0;
    if (!is_event(word) || !span_take_decimal(&word, &seconds) || !span_take(&word, SPAN(".")))
        return false;
    struct span digits = take_while(&word, is_digit);
    if (digits.size == 0 || word.size != 1)
        return false;
    for (size_t i = 0; i < NANOSECOND_DIGITS; i++)
        fraction = fraction * 10 + (i < digits.size ? (unsigned)(digits.data[i] - '0') : 0);
    *time = seconds * 1000000000 + fraction;
    return true;
}

static struct span take_id(struct span *rest)
{
    struct span all = *rest;
    return span_take(rest, SPAN("-1")) ? span_head(all, 2) : take_while(rest, is_digit);
}

static bool parse_ids(const struct field *field, bool starts_line, bool narrow_ids, struct header_line *header)
{
    struct span rest = field->word, pid = SPAN(""), tid = take_id(&rest);
    if (tid.size && span_take(&rest, SPAN("/"))) {
        pid = tid;
        tid = take_id(&rest);
    }
    if (tid.size == 0 || rest.size)
        return false;
    bool narrow = !pid.size && field->width < ID_WIDTH;
    if (narrow && !narrow_ids)
        return false;
    if (!pid.size && field->width >= PERIOD_WIDTH) {
        struct span next = next_field(field).word;
        uint64_t time;
        if (starts_line || !(is_cpu(next) || parse_time(next, &time)))
            return false;
    }
    header->pid = pid;
    header->tid = tid;
    header->has_narrow_id = narrow;
    return true;
}

static bool parse_period(const struct field *field, struct header_line *header)
{
    struct span digits = field->word;
    if (!span_take_decimal(&digits, &header->period) || digits.size)
        return false;
    if (field->width == PERIOD_WIDTH || (field->width > PERIOD_WIDTH && field->width < ADDRESS_WIDTH))
        return true;
    return (header->fields & FIELD_TIME) && is_event(next_field(field).word);
}

static void accept_field(struct header_line *header, unsigned kind, struct field *field)
{
    header->fields |= kind;
    *field = next_field(field);
}

/* Reads what follows the command's name. Returns how well that went. */
static int parse_fields(struct span rest, bool starts_line, bool narrow_ids, struct header_line *header)
{
    struct field field = field_at(rest, starts_line);
    if (parse_ids(&field, starts_line, narrow_ids, header))
        accept_field(header, FIELD_IDS, &field);
    if (is_cpu(field.word))
        accept_field(header, FIELD_CPU, &field);
    if (is_misc(&field, header->fields))
        accept_field(header, 0, &field);
    if (is_date(field.word)) {
        accept_field(header, 0, &field);
        accept_field(header, 0, &field);
    }
    if (parse_time(field.word, &header->time))
        accept_field(header, FIELD_TIME, &field);
    if (parse_period(&field, header))
        accept_field(header, FIELD_PERIOD, &field);
    else if ((header->fields & FIELD_TIME) && consists_of(field.word, is_digit) &&
             starts_with_huge_number(field.word) && is_event(next_field(&field).word))
        accept_field(header, FIELD_HUGE_PERIOD, &field);
    if (span_starts_with(field.word, SPAN("PERF_RECORD_"))) {
        header->fields |= FIELD_SIDE_BAND;
    } else if (is_event(field.word)) {
        header->event = span_head(field.word, field.word.size - 1);
        accept_field(header, FIELD_EVENT, &field);
    }
    header->payload = field.from;
    bool explains_all = field.word.size == 0 || (field.width >= ADDRESS_WIDTH && consists_of(field.word, is_hex_digit));
    int for_time = !(header->fields & FIELD_TIME) ? 0 : header->fields & FIELD_IDS ? ID_AND_TIME_SCORE : TIME_SCORE;
    return 2 * __builtin_popcount(header->fields) + for_time + explains_all;
}

static bool allows_long_comm(const struct header_line *header)
{
    return (header->fields & FIELD_TIME) || ((header->fields & FIELD_IDS) && (header->fields & FIELD_EVENT));
}

static bool starts_with_short_word(struct span line)
{
    return take_word(&line).size <= KERNEL_COMM_BYTES;
}

void header_line_parse(struct span line, struct header_hints hints, struct header_line *header)
{
    line = without_trailing_blanks(line);
    const char *start = without_leading_blanks(line).data;
    int best = -1;
    struct span rest = line, comm = {start, 0};
    /* A shortcut: where the samples have a name and an id, a line that starts with a letter starts with its name. */
    if ((hints.shape & FIELD_COMM) && (hints.shape & FIELD_IDS) && line.size && line.data[0] >= 'a' &&
        starts_with_short_word(line))
        comm = take_word(&rest);
    for (; comm.size <= LONGEST_COMM; comm = span_between(start, rest.data)) {
        struct header_line tried = {.comm = comm};
        int score = parse_fields(rest, comm.size == 0, hints.narrow_ids, &tried);
        tried.fields |= comm.size ? FIELD_COMM : 0;
        bool is_usual = hints.shape && (tried.fields & FIELDS_OF_SHAPE) == hints.shape;
        score += is_usual ? USUAL_SCORE : 0;
        bool fits = comm.size <= KERNEL_COMM_BYTES || (allows_long_comm(&tried) && line.data[0] != '#');
        /* Where no field is found at all, the first word is more likely a name than a payload. */
        if (fits && (score > best || (best == 0 && header->comm.size == 0))) {
            best = score;
            *header = tried;
            if ((tried.fields & FIELD_TIME) && (tried.fields & FIELD_IDS) && (is_usual || !hints.shape))
                return;
        }
        struct field field = field_at(rest, false);
        uint64_t time;
        if (field.word.size == 0 || (field.width >= ADDRESS_WIDTH && consists_of(field.word, is_hex_digit)) ||
            (comm.size > KERNEL_COMM_BYTES && parse_time(field.word, &time)))
            return;
        rest = field.after;
    }
}

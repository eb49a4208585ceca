#include "formats/codecs/perf_script/dialect.h"

#include "formats/codecs/perf_script/frame_line.h"
#include "formats/core/text/words.h"

enum {
    ENOUGH_SAMPLES = 200,
    PADDED_FRAME = 17,   /* a tab and an address */
    EXPANDED_FRAME = 24, /* the same, with 8 spaces for the tab */
};

struct survey {
    size_t shapes[FIELDS_OF_SHAPE + 1], loose_shapes[FIELDS_OF_SHAPE + 1];
    size_t samples, lines, evident, lone_frames, chains, tabless_chains, headerless_chains, with_module;
    size_t without_id, padded_ids, certain;
    struct skipped_lines others;
    size_t bytes;
};

static bool is_empty(struct span line)
{
    return without_leading_blanks(line).size == 0;
}

bool dialect_is_frame(const struct dialect *dialect, struct span line)
{
    struct frame_line frame;
    if (!frame_line_parse(line, &frame))
        return false;
    size_t width = (size_t)(span_end(frame.address) - line.data);
    if (line.data[0] == '\t' && (frame.has_brackets || frame.has_offset || width >= PADDED_FRAME))
        return true;
    /* Its tab became spaces, or was lost; but "add 4100 ... (/bin/add)" is a sample. */
    struct header_line header;
    header_line_parse(line, dialect->hints, &header);
    if (header.fields && frame_line_in_payload(header.payload).size)
        return false;
    if (!is_blank(line.data[0]))
        return frame.has_offset || span_find(line, SPAN(" (/")) || span_find(line, SPAN(" (["));
    return frame.has_brackets || frame.has_offset || width == EXPANDED_FRAME ||
           (dialect->lost_tabs && !header_line_is_certain(&header));
}

/* A frame padded as perf does where it is a sample's only one; a data address may come first. */
static bool is_lone_frame(struct span line)
{
    struct span rest = line;
    if (!consists_of(take_word(&rest), is_hex_digit) || line.data[0] != ' ')
        return false;
    return line.size - rest.size == PADDED_FRAME ||
           (line.size - rest.size == PADDED_FRAME - 1 && frame_line_in_payload(rest).size);
}

static bool starts_chain(const struct dialect *dialect, struct span line)
{
    return dialect_is_frame(dialect, line) && !is_lone_frame(line);
}

static void count_header(struct survey *survey, const struct header_line *header)
{
    survey->samples++;
    survey->shapes[header->fields & FIELDS_OF_SHAPE]++;
    survey->without_id += !(header->fields & FIELD_IDS);
    survey->padded_ids += (header->fields & FIELD_IDS) && !header->has_narrow_id;
}

static void survey_line(struct survey *survey, const struct dialect *dialect, struct span line, struct span next)
{
    struct header_line header;
    struct frame_line frame;
    header_line_parse(line, dialect->hints, &header);
    bool has_chain = starts_chain(dialect, next), is_certain = header_line_is_certain(&header);
    bool has_frame = frame_line_parse(has_chain ? next : frame_line_in_payload(header.payload), &frame);
    if (is_comment(line) && !has_chain && !is_certain)
        return;
    survey->lines += !is_empty(line);
    survey->certain += is_certain;
    if (header.fields & FIELD_SIDE_BAND)
        return;
    survey->loose_shapes[header.fields & FIELDS_OF_SHAPE] += !is_empty(line);
    if (!has_frame && !is_certain) {
        if (!is_empty(line) && !(header.fields & FIELD_TIME) && !frame_line_is_trailer(line) &&
            !(survey->samples && frame_line_is_source(line)))
            skipped_add(&survey->others, 0, line);
        return;
    }
    count_header(survey, &header);
    survey->chains += has_chain;
    survey->tabless_chains += has_chain && next.data[0] != '\t';
    survey->headerless_chains += has_chain && is_empty(line);
    survey->with_module += has_frame && frame.has_brackets;
    bool has_name = has_frame && !span_equal(frame.symbol, SPAN(UNKNOWN_NAME));
    survey->evident += has_frame && ((has_chain && next.data[0] == '\t') || frame.module.size);
    survey->lone_frames += !has_chain && (has_name || (header.fields & FIELD_TIME));
}

static void survey_text(struct span text, const struct dialect *dialect, struct survey *survey)
{
    *survey = (struct survey){0};
    struct span line = SPAN(""), next;
    bool in_chain = false;
    for (bool more = true; more && survey->samples < ENOUGH_SAMPLES; line = next) {
        more = span_take_field(&text, '\n', &next);
        if (!more)
            next = SPAN("");
        survey->bytes += line.size + 1;
        in_chain = span_starts_with(line, SPAN("\t")) || starts_chain(dialect, line) ||
                   (in_chain && frame_line_is_source(line));
        if (!in_chain)
            survey_line(survey, dialect, line, next);
    }
}

static unsigned commonest(const size_t *shapes)
{
    unsigned best = 0;
    for (unsigned shape = 1; shape <= FIELDS_OF_SHAPE; shape++)
        if (shapes[shape] && shapes[shape] >= shapes[best])
            best = shape;
    return best;
}

/* With few fields, a sample is a hex number and a word, as are the rows of many tables. */
static enum probe_answer weigh_evidence(const struct survey *survey)
{
    size_t timed = 0;
    for (unsigned shape = 0; shape <= FIELDS_OF_SHAPE; shape++)
        timed += (shape & FIELD_TIME) && (shape & (FIELD_IDS | FIELD_EVENT)) ? survey->loose_shapes[shape] : 0;
    size_t others = survey->others.count;
    bool is_mostly_other = skipped_is_most(&survey->others, survey->bytes);
    if (survey->certain)
        return is_mostly_other ? PROBE_STRAY : PROBE_LIKELY;
    if (is_mostly_other || (others > HEADING_LINES && others > survey->samples + timed))
        return PROBE_NO;
    if (survey->evident * 2 > survey->samples || timed * 2 > survey->lines || (survey->lone_frames && !others))
        return PROBE_LIKELY;
    return (survey->evident + survey->lone_frames + timed) * 2 > survey->lines ? PROBE_WEAK : PROBE_NO;
}

void dialect_survey(struct span prefix, struct dialect *dialect)
{
    struct survey survey;
    *dialect = (struct dialect){.hints.narrow_ids = true};
    survey_text(prefix, dialect, &survey);
    /* Padding may have been lost, so a short number is an id unless some samples have none. */
    if (!survey.padded_ids && survey.without_id) {
        struct survey narrow = survey;
        dialect->hints.narrow_ids = false;
        survey_text(prefix, dialect, &survey);
        survey.evident += narrow.evident;
        survey.certain += narrow.certain;
        survey.others = narrow.others.count < survey.others.count ? narrow.others : survey.others;
    }
    dialect->hints.shape = commonest(survey.samples ? survey.shapes : survey.loose_shapes);
    dialect->has_chains = survey.chains > 0;
    dialect->lost_tabs = survey.tabless_chains * 2 > survey.chains;
    dialect->has_modules = survey.with_module * 2 > survey.samples;
    dialect->headerless = survey.headerless_chains * 2 > survey.samples;
    dialect->evidence = weigh_evidence(&survey);
}

bool dialect_opens_record(const struct dialect *dialect, struct span line, struct span next, bool in_sample,
                          struct header_line *header)
{
    header_line_parse(line, dialect->hints, header);
    if (header_line_is_certain(header))
        return true;
    if (dialect->headerless || frame_line_is_trailer(line) || (dialect->has_chains && starts_chain(dialect, line)))
        return false;
    bool is_usual = (header->fields & FIELDS_OF_SHAPE) == dialect->hints.shape;
    if (is_usual && (dialect->hints.shape & ~FIELD_COMM) && (!is_comment(line) || (header->fields & FIELD_TIME)))
        return true;
    if (starts_chain(dialect, next))
        return is_usual || !in_sample;
    return !in_sample && (is_usual || (header->fields & FIELD_TIME)) && frame_line_in_payload(header->payload).size;
}

/* The line that ends at the end of `text`, which is consumed with it. */
static struct span take_last_line(struct span *text)
{
    struct span all = span_head(*text, text->size ? text->size - 1 : 0);
    const char *before = all.size ? memrchr(all.data, '\n', all.size) : NULL;
    text->size = before ? (size_t)(before + 1 - all.data) : 0;
    return span_after(all, text->size);
}

size_t dialect_cut(const struct dialect *dialect, struct span text)
{
    const char *end = memrchr(text.data, '\n', text.size);
    text.size = end ? (size_t)(end + 1 - text.data) : 0;
    for (struct span next = take_last_line(&text), line; text.size; next = line) {
        struct header_line header;
        line = take_last_line(&text);
        if (span_starts_with(line, SPAN("\t")))
            continue;
        if (dialect->headerless ? is_empty(line) && line.size < 2
                                : !is_empty(line) && !frame_line_is_source(line) &&
                                      dialect_opens_record(dialect, line, next, dialect->has_chains, &header))
            return text.size;
    }
    return 0;
}

#include "render/views/picture/caption.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "render/views/picture/changes.h"

/* Makes a line of what `text` holds, if anything, and empties it. */
static void end_line(struct caption *caption, enum line_role role, struct buffer *text)
{
    if (text->size)
        ARRAY_PUSH(&caption->lines, (struct caption_line){role, text_copy_printable(buffer_span(text))});
    text->size = 0;
}

static struct buffer *next_item(struct buffer *text)
{
    if (text->size)
        buffer_add(text, SPAN(" \xc2\xb7 "));
    return text;
}

/* Rounded down, so that 100% means all. */
static void add_share(struct buffer *text, double part, double whole, const char *what)
{
    double tenths = floor(1000 * part / whole);
    buffer_format(next_item(text), "%.*f%% %s", tenths >= 1000 ? 0 : 1, tenths / 10, what);
}

static void add_quality(struct buffer *text, const struct profile_facts *facts)
{
    const uint64_t *counts = facts->counts;
    /* A sample without any stack is neither whole nor truncated. */
    double judged = (double)counts[COUNT_WHOLE] + (double)counts[COUNT_TRUNCATED];
    if (judged > 0)
        add_share(text, (double)counts[COUNT_WHOLE], fmax(judged, (double)counts[COUNT_SAMPLES]), "whole stacks");
    if (counts[COUNT_FRAMES])
        add_share(text, (double)counts[COUNT_NAMED], (double)counts[COUNT_FRAMES], "named frames");
}

static void add_measurement(struct buffer *text, const struct picture *picture, const struct profile_facts *facts,
                            uint64_t weight, size_t runs)
{
    double amount = profile_amount(picture->profile, weight);
    bool timed = strcmp(facts->unit, UNIT_NANOSECONDS) == 0, sized = strcmp(facts->unit, UNIT_BYTES) == 0;
    picture_add_amount(next_item(text), picture, amount);
    if ((timed || sized) && facts->event[0] && !picture->options->countname)
        buffer_format(text, " (%s)", facts->event);
    if (runs > 1)
        buffer_format(text, ", the mean of %zu runs", runs);
    if (facts->counts[COUNT_DURATION]) {
        amount_add(next_item(text), (double)facts->counts[COUNT_DURATION] / (double)runs, UNIT_NANOSECONDS, "");
        buffer_add(text, SPAN(" elapsed"));
    }
    if (facts->counts[COUNT_SAMPLES] && (double)facts->counts[COUNT_SAMPLES] != amount)
        amount_add(next_item(text), (double)facts->counts[COUNT_SAMPLES], UNIT_SAMPLES, "");
    add_quality(text, facts);
}

static void add_gaps(struct buffer *text, const struct profile_facts *facts)
{
    const uint64_t *counts = facts->counts;
    if (counts[COUNT_LOST]) {
        amount_add(next_item(text), (double)counts[COUNT_LOST], UNIT_SAMPLES, "");
        buffer_add(text, SPAN(" lost"));
    }
    if (counts[COUNT_UNSEEN_KERNEL] > counts[COUNT_KERNEL_TIME]) {
        amount_add(next_item(text), (double)counts[COUNT_UNSEEN_KERNEL], UNIT_NANOSECONDS, "");
        buffer_add(text, SPAN(" in the kernel not sampled"));
    }
    if (counts[COUNT_SAMPLES] && counts[COUNT_SAMPLES] < 100 && strcmp(facts->unit, UNIT_NANOSECONDS) == 0)
        buffer_add(next_item(text), SPAN("few samples, so the widths are rough"));
}

static void describe_profile(struct caption *caption, const struct picture *picture, struct buffer *text)
{
    const struct profile *whole = picture->input->profile;
    const struct profile_facts *facts = &whole->facts;
    buffer_add(text, span_of(facts->command));
    add_measurement(text, picture, facts, profile_total_weight(whole), 1);
    end_line(caption, LINE_FACTS, text);
    add_gaps(text, facts);
    if (picture->timed && picture->timed->timeline.resolution) {
        buffer_add(next_item(text), SPAN("the timeline is only as fine as "));
        amount_add(text, (double)picture->timed->timeline.resolution, UNIT_NANOSECONDS, "");
    }
    end_line(caption, LINE_WARNING, text);
}

static void describe_diff(struct caption *caption, const struct picture *picture, struct buffer *text)
{
    const struct comparison *comparison = picture->comparison;
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        const struct comparison_side *own = comparison->sides + side;
        CLEANUP(buffer_deinit) struct buffer items = {0};
        buffer_add(&items, span_of(own->facts.command));
        add_measurement(&items, picture, &own->facts, own->totals[ROOT_STACK], own->runs);
        add_gaps(&items, &own->facts);
        buffer_format(text, "%s: %s", side == SIDE_BEFORE ? "Before" : "After", buffer_text(&items));
        end_line(caption, LINE_FACTS, text);
    }
    struct change whole = comparison_of_stack(comparison, ROOT_STACK, MEASURE_TOTAL);
    if (comparison->normalized) {
        buffer_add(text, SPAN("Both sides are scaled to one total"));
    } else {
        buffer_add(text, SPAN("Change: "));
        changes_add_signed(text, picture, whole.after - whole.before);
        if (whole.before > 0)
            buffer_format(text, " (%+.1f%%)", change_percent(whole));
        if (!comparison->ignores_noise)
            buffer_format(text, ", %s noise", whole.beyond_noise ? "beyond" : "within");
    }
    buffer_format(next_item(text), "colour follows each frame's %s, and deepens at 1, 5 and 20%% of the baseline",
                  comparison->colour_by == MEASURE_SELF ? "own part" : "total");
    end_line(caption, LINE_FACTS, text);
}

static void list_changes(struct caption *caption, const struct picture *picture)
{
    const rgb *neutral = picture->theme.diff + DIFF_SHADES;
    struct legend_entry shrank = {.text = "shrank", .count = DIFF_SHADES},
                        grew = {.text = "grew", .count = DIFF_SHADES};
    for (int i = 0; i < DIFF_SHADES; i++) {
        shrank.colours[i] = neutral[i - DIFF_SHADES];
        grew.colours[i] = neutral[i + 1];
    }
    ARRAY_PUSH(&caption->legend, shrank);
    ARRAY_PUSH(&caption->legend,
               (struct legend_entry){picture->comparison->ignores_noise ? "unchanged" : "within noise", {*neutral}, 1});
    ARRAY_PUSH(&caption->legend, grew);
}

static void list_categories(struct caption *caption, const struct picture *picture)
{
    unsigned present = picture->outline.merged_stacks ? 1U << CATEGORY_MERGED : 0;
    for (size_t i = OUTLINE_FIRST_FRAME; i < picture->outline.frames.count; i++)
        present |= 1U << picture->styles[i].category;
    if (!(present & ~(1U << CATEGORY_NATIVE | 1U << CATEGORY_PLAIN)))
        return;
    for (enum frame_category category = 0; category < CATEGORY_PLAIN; category++) {
        if (present >> category & 1)
            ARRAY_PUSH(&caption->legend,
                       (struct legend_entry){palette_category_name(picture->options->colors, category),
                                             {picture->swatches[category]},
                                             1});
    }
}

static const char *choose_title(const struct picture *picture)
{
    if (picture->options->title || picture->input->title)
        return picture->options->title ? picture->options->title : picture->input->title;
    if (picture->comparison)
        return "Differential Flame Graph";
    if (picture->order == ORDER_TIME || picture->wants_thread_chart)
        return "Flame Chart";
    if (picture->reversed)
        return picture->options->inverted ? "Reversed Icicle Graph" : "Reversed Flame Graph";
    return picture->options->inverted ? "Icicle Graph" : "Flame Graph";
}

static const char *explain_emptiness(const struct profile_facts *facts)
{
    if (!facts->complete)
        return "Nothing to show: the profile has no samples.";
    if (strstr(facts->event, "leak"))
        return "No leaks: the recording is complete, and found nothing left allocated.";
    return "Nothing to show: the recording is complete, and has no samples.";
}

void caption_init(struct caption *caption, const struct picture *picture, bool carries_profile)
{
    *caption = (struct caption){.title = text_copy_printable(span_of(choose_title(picture)))};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *subtitles[] = {picture->options->subtitle, picture->input->verdict};
    for (size_t i = 0; i < COUNT_OF(subtitles); i++) {
        buffer_add(&text, span_of(subtitles[i] ? subtitles[i] : ""));
        end_line(caption, LINE_SUBTITLE, &text);
    }
    if (picture->comparison) {
        describe_diff(caption, picture, &text);
        list_changes(caption, picture);
    } else {
        describe_profile(caption, picture, &text);
        list_categories(caption, picture);
    }
    uint64_t merged =
        picture->profile->facts.counts[COUNT_MERGED] + (carries_profile ? picture->outline.merged_stacks : 0);
    if (merged) {
        buffer_add(&text, SPAN("To keep the file small, the lightest "));
        amount_add_grouped(&text, (double)merged);
        buffer_format(&text, " stacks are merged into their %s%s.", picture->reversed ? "callees" : "callers",
                      picture->profile->facts.counts[COUNT_MERGED]
                          ? ", so a function's sums may be too low, and its own part too high"
                          : ". A sum that may lack some of them is marked \xe2\x89\xa5");
        end_line(caption, LINE_WARNING, &text);
    }
    if (!profile_total_weight(picture->profile))
        caption->emptiness = explain_emptiness(&picture->profile->facts);
}

void caption_deinit(struct caption *caption)
{
    for (size_t i = 0; i < caption->lines.count; i++)
        free(caption->lines.items[i].text);
    free(caption->lines.items);
    free(caption->legend.items);
    free(caption->title);
    *caption = (struct caption){0};
}

#include "render/views/picture/settings.h"

#include "formats/core/text.h"
#include "render/views/picture/function_tables.h"

static void add_string(struct buffer *out, const char *key, const char *text)
{
    buffer_format(out, "\"%s\":", key);
    if (text)
        text_add_json(out, span_of(text));
    else
        buffer_add(out, SPAN("null"));
    buffer_add_byte(out, ',');
}

static void add_flag(struct buffer *out, const char *key, bool value)
{
    buffer_format(out, "\"%s\":%s,", key, value ? "true" : "false");
}

/* Every member is written with a comma after it, and the last loses it here. */
static void close_with(struct buffer *out, char bracket)
{
    out->size -= out->data[out->size - 1] == ',';
    buffer_add_byte(out, bracket);
    buffer_add_byte(out, ',');
}

static void add_colours(struct buffer *out, const char *key, const rgb *colours, size_t count)
{
    buffer_format(out, "\"%s\":[", key);
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%u,", colours[i]);
    close_with(out, ']');
}

static void add_caption(struct buffer *out, const struct caption *caption)
{
    static const char *const roles[] = {
        [LINE_SUBTITLE] = "subtitle", [LINE_FACTS] = "facts", [LINE_WARNING] = "warning"};
    add_string(out, "title", caption->title);
    add_string(out, "emptiness", caption->emptiness);
    buffer_add(out, SPAN("\"lines\":["));
    for (size_t i = 0; i < caption->lines.count; i++) {
        buffer_add_byte(out, '{');
        add_string(out, "role", roles[caption->lines.items[i].role]);
        add_string(out, "text", caption->lines.items[i].text);
        close_with(out, '}');
    }
    close_with(out, ']');
    buffer_add(out, SPAN("\"legend\":["));
    for (size_t i = 0; i < caption->legend.count; i++) {
        const struct legend_entry *entry = caption->legend.items + i;
        buffer_add_byte(out, '{');
        add_string(out, "text", entry->text);
        add_colours(out, "colours", entry->colours, entry->count);
        close_with(out, '}');
    }
    close_with(out, ']');
}

void settings_add_fonts(struct buffer *out, const struct picture_options *options)
{
    if (!options->fonttype) {
        buffer_add(out, SPAN("Verdana, 'DejaVu Sans', sans-serif"));
        return;
    }
    /* Quotes would turn a list, or a generic name such as monospace, into one family. */
    bool quoted = strpbrk(options->fonttype, "0123456789") && !strpbrk(options->fonttype, ",'\"");
    buffer_add(out, quoted ? SPAN("'") : SPAN(""));
    text_add_printable(out, span_of(options->fonttype));
    buffer_add(out, quoted ? SPAN("', sans-serif") : SPAN(", sans-serif"));
}

static void add_style(struct buffer *out, const struct picture *picture)
{
    const struct picture_options *options = picture->options;
    const struct theme *theme = &picture->theme;
    CLEANUP(buffer_deinit) struct buffer fonts = {0};
    settings_add_fonts(&fonts, options);
    add_string(out, "fonts", buffer_text(&fonts));
    buffer_format(out, "\"fontSize\":%g,\"rowHeight\":%ju,", options->fontsize, (uintmax_t)options->height);
    buffer_format(out, "\"leastPixels\":%g,\"leastShare\":%g,",
                  options->minwidth.given && !options->minwidth.percent ? options->minwidth.value : 0,
                  options->minwidth.percent ? options->minwidth.value / 100 : 0);
    add_flag(out, "inverted", options->inverted);
    add_flag(out, "dark", theme->dark);
    buffer_format(out, "\"theme\":{\"top\":%u,\"bottom\":%u,\"ink\":%u,\"muted\":%u,\"warning\":%u},", theme->top,
                  theme->bottom, theme->ink, theme->muted, theme->warning);
    add_colours(out, "shades", theme->diff, COUNT_OF(theme->diff));
    add_colours(out, "activityColours", theme->activities, COUNT_OF(theme->activities));
    buffer_format(out, "\"memoryColour\":%u,", theme->memory);
    buffer_add(out, SPAN("\"categories\":["));
    for (enum frame_category category = 0; category < FRAME_CATEGORIES; category++) {
        const char *name = category == CATEGORY_NATIVE ? NULL : palette_category_name(options->colors, category);
        buffer_format(out, "\"%s\",", name ? name : "");
    }
    close_with(out, ']');
}

static void add_measures(struct buffer *out, const struct picture *picture)
{
    static const char *const roots[] = {[ROOT_UNSTATED] = "First frame",
                                        [ROOT_NONE] = NULL,
                                        [ROOT_COMM] = "Thread",
                                        [ROOT_PID] = "Process",
                                        [ROOT_TID] = "Thread"};
    const struct profile_facts *facts = &picture->profile->facts;
    add_string(out, "unit", facts->unit);
    add_string(out, "event", facts->event);
    add_string(out, "countName", picture->options->countname);
    add_string(out, "nameType", picture->options->nametype);
    add_string(out, "rootName", roots[facts->root]);
    bool widened = picture->span > profile_total_weight(picture->profile);
    buffer_format(out, "\"factor\":%.17g,\"span\":%.17g,", picture->options->factor,
                  widened ? profile_amount(picture->profile, picture->span) : 0);
    add_flag(out, "bySelf", picture->comparison && picture->comparison->colour_by == MEASURE_SELF);
    add_flag(out, "startsAsChart", picture->wants_thread_chart);
    add_flag(out, "startsReversed", picture->options->reverse && !picture->reversed);
}

static void add_links(struct buffer *out, const struct embedded_profile *embedded)
{
    buffer_add(out, SPAN("\"links\":{"));
    for (uint32_t i = 0; i < embedded->picture.outline.frames.count; i++) {
        const struct function_attributes *own = attribute_table_find(&embedded->attributes, &embedded->picture, i);
        if (!own)
            continue;
        buffer_format(out, "\"%u\":{", i);
        add_string(out, "title", own->title);
        add_string(out, "href", own->href);
        add_string(out, "target", own->target);
        close_with(out, '}');
    }
    close_with(out, '}');
}

void settings_add(struct buffer *out, const struct embedded_profile *embedded, bool page)
{
    const struct picture *picture = &embedded->picture;
    buffer_add_byte(out, '{');
    add_caption(out, &embedded->caption);
    add_style(out, picture);
    add_measures(out, picture);
    add_links(out, embedded);
    buffer_add(out, SPAN("\"functions\":{"));
    if (page && (picture->comparison || picture->outline.merged_stacks))
        function_tables_add(out, picture);
    close_with(out, '}');
    out->data[out->size - 1] = '}';
}

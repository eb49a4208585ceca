#include "render/views/reports/live.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>

#include "render/views/reports/top.h"

enum {
    /* The batch's number, the heading, the titles, the rest, and the cursor's line. */
    OTHER_LINES = 5,
    ROWS_OFF_TERMINAL = 20,
};

struct live {
    const struct analysis_settings *settings;
    FILE *stream;
    size_t shown;
};

static bool show(void *context, struct profile *profile, struct error *error)
{
    struct live *live = context;
    struct profile *filtered = filter_apply(live->settings->filter, profile);
    struct view_input input = {.profile = filtered ? filtered : profile,
                               .options = live->settings->options,
                               .diagnostics = live->shown ? NULL : live->settings->diagnostics,
                               .colour = diagnostics_may_colour(live->stream)};
    struct winsize screen = {0};
    bool on_terminal = ioctl(fileno(live->stream), TIOCGWINSZ, &screen) == 0;
    CLEANUP(table_deinit) struct table table = table_for(&input);
    table.screen_width = screen.ws_col;
    if (profile->facts.window) {
        buffer_format(&table.cell, "Batch %" PRIu64, profile->facts.window);
        table_end_row(&table, SPAN(""), STYLE_FAINT);
    }
    bool done =
        filter_check(live->settings->filter, error) &&
        top_fill(&table, &input, screen.ws_row > OTHER_LINES ? screen.ws_row - OTHER_LINES : ROWS_OFF_TERMINAL, error);
    if (done) {
        fputs(on_terminal ? "\033[H\033[J" : live->shown ? "\n" : "", live->stream);
        table_flush(&table, live->stream);
        done = fflush(live->stream) == 0 || error_system(error, errno, "cannot write to standard output");
    }
    live->shown++;
    profile_destroy(filtered);
    return done;
}

bool live_show(const struct analysis_settings *settings, const char *path, FILE *stream, struct error *error)
{
    struct live live = {.settings = settings, .stream = stream};
    struct loader loader = settings->loader;
    loader.columns = 1;
    loader.read.sink.on_window = show;
    loader.read.sink.window_context = &live;
    CLEANUP(runs_deinit) struct runs runs = {0};
    if (!load_file(&loader, path, &runs, error))
        return false;
    struct profile *rest = runs.sides[SIDE_AFTER].items[0];
    if (!live.shown)
        diagnostics_note(settings->diagnostics, "this input has no batches; `fold --every SECONDS` makes them");
    bool done = (live.shown && !profile_total_weight(rest)) || show(&live, rest, error);
    filter_warn_of_unused(settings->filter, settings->diagnostics);
    return done;
}

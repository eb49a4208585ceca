#include "formats/format.h"

#include <elf.h>

#include "formats/codecs/folded/modules.h"

#define ROW(name) extern const struct format name;
#include "formats/format_rows.def"
#undef ROW

/* A probe sees a prefix of one of these sizes however the bytes arrive, so a pipe and a file get the same answer. */
enum {
    FIRST_PREFIX = 64 << 10,
    PREFIX_GROWTH = 16,
    LAST_PREFIX = 16 << 20
};

enum {
    STRAY_CONTROLS = 64,
    BYTES_PER_CONTROL = 64
};

const struct format *const *format_table(void)
{
#define ROW(name) &(name),
    static const struct format *const rows[] = {
#include "formats/format_rows.def"
        NULL,
    };
#undef ROW
    return rows;
}

const struct format *format_named(const char *name)
{
    for (const struct format *const *row = format_table(); *row; row++)
        if (strcmp((*row)->name, name) == 0)
            return *row;
    return NULL;
}

void format_add_names(struct buffer *out)
{
    size_t start = out->size;
    for (const struct format *const *row = format_table(); *row; row++)
        if ((*row)->read)
            buffer_format(out, "%s%s", out->size > start ? ", " : "", (*row)->name);
}

static bool is_control(unsigned char byte)
{
    return byte < '\t' || (byte > '\r' && byte < ' ' && byte != '\x1b');
}

/* A tenth of random bytes are control codes, and far more of a program's. Text may have a stray one, or a hole of
 * zeros that a crash left, so a run counts once. */
static bool is_binary(struct span bytes)
{
    size_t controls = 0;
    for (size_t i = 1; i < bytes.size; i++)
        controls += is_control(bytes.data[i]) && !is_control(bytes.data[i - 1]);
    return controls > STRAY_CONTROLS && controls > bytes.size / BYTES_PER_CONTROL;
}

static const struct format *best_claim(struct span prefix, bool whole, enum probe_answer least)
{
    /* One stack amid other lines is enough for a script's text, and a large binary file has that shape by chance. */
    bool needs_signature = least < PROBE_CERTAIN && is_binary(prefix);
    const struct format *best = NULL;
    for (const struct format *const *row = format_table(); *row; row++) {
        enum probe_answer answer = (*row)->read && (*row)->probe ? (*row)->probe(prefix, whole) : PROBE_NO;
        if (needs_signature && answer < PROBE_CERTAIN && ((*row)->traits & FORMAT_SCRIPT_TEXT))
            continue;
        if (answer >= least) {
            best = *row;
            least = answer + 1;
        }
    }
    return best;
}

static const struct format *find_claim(struct input *input)
{
    /* A live stream may take long to fill a prefix, so a signature ends the wait. */
    struct span bytes = input_peek(input, 1);
    for (size_t seen = 0; seen < bytes.size && bytes.size < FIRST_PREFIX; bytes = input_peek(input, seen + 1)) {
        const struct format *format = best_claim(bytes, false, PROBE_CERTAIN);
        if (format)
            return format;
        seen = bytes.size;
    }
    for (size_t size = FIRST_PREFIX;; size *= PREFIX_GROWTH) {
        bytes = input_peek(input, size + 1);
        const struct format *format = best_claim(span_head(bytes, size), bytes.size <= size, PROBE_WEAK);
        if (format || bytes.size <= size || size >= LAST_PREFIX)
            return format;
    }
}

const struct format *format_detect(struct input *input, struct error *error)
{
    const struct format *format = input_peek(input, 1).size ? find_claim(input) : NULL;
    if (format || !input_check(input, error))
        return format;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    format_add_names(&names);
    if (input_peek(input, 1).size == 0)
        error_set(error, "the input is empty, so there are no samples; see what the command that made it printed");
    else if (span_starts_with(input_peek(input, SELFMAG), SPAN(ELFMAG)))
        error_set(error, "this is a program, not a profile in a known format; to profile a program, run: "
                         "collect PROGRAM | fold | render > out.svg");
    else
        error_set(error, "this is not a profile in a known format; these are read, and --from names one: %s",
                  buffer_text(&names));
    return NULL;
}

static bool check_selection(const struct format *format, const struct read_options *options, struct error *error)
{
    const struct {
        bool asked;
        unsigned trait;
        const char *flag, *lack;
    } needs[] = {
        {options->comm, FORMAT_SELECTS_COMM, "--comm", "command names"},
        {options->has_time_range, FORMAT_SELECTS_TIME, "--time", "times"},
        {options->state, FORMAT_SELECTS_STATE, "--state", "thread states"},
        {options->time_order, FORMAT_KEEPS_ORDER, "--order time", "order of samples"},
        {options->root >= ROOT_PID, FORMAT_HAS_THREAD_IDS, "--pid or --tid", "process ids"},
        {options->snapshot, FORMAT_SELECTS_SNAPSHOT, "--snapshot", "snapshots"},
    };
    if (options->skip_after_count && !(format->traits & FORMAT_SCRIPT_TEXT))
        return error_usage(error, "--skip-after takes the text of perf script or of a stack dump, and this is %s input",
                           format->name);
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].asked && !(format->traits & needs[i].trait))
            return error_usage(error, "%s input has no %s, so %s does not apply to it", format->name, needs[i].lack,
                               needs[i].flag);
    return true;
}

/* A header that asks for time order may come after lines that were read without it. */
static void drop_partial_timeline(struct profile *profile)
{
    size_t count;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += steps[i].weight;
    if (sum != profile_total_weight(profile)) {
        profile->facts.time_order = false;
        profile->timeline.count = 0;
    }
}

static bool read_as(const struct format *format, struct input *input, struct profile *profile,
                    const struct read_options *options, struct error *error)
{
    profile->facts.time_order = options->time_order;
    if (!check_selection(format, options, error))
        return false;
    /* A failed read or a limit explains whatever the reader made of it. */
    bool done = format->read(input, profile, options, error);
    if (!input_check(input, error) || !profile_check(profile, error) || !done)
        return false;
    if (input_was_cut(input))
        diagnostics_warn(options->diagnostics, "%s: the file is cut short; what came before the cut is used",
                         input_name(input));
    struct profile_facts *facts = &profile->facts;
    if (!(format->traits & FORMAT_FOLDED))
        facts->has_header = !(format->traits & FORMAT_SCRIPT_TEXT);
    if (facts->counts[COUNT_SAMPLES] == 0)
        facts->counts[COUNT_SAMPLES] = profile->counted_samples;
    bool live = options->on_window && facts->window;
    facts->window = 0;
    drop_partial_timeline(profile);
    if (profile_total_weight(profile) || (options->count_samples && profile->counted_samples) || live)
        return true;
    if (facts->complete && facts->counts[COUNT_SAMPLES] == 0)
        return true;
    if (options->comm || options->has_time_range || options->state)
        return error_set(error, "no samples are left after --comm, --time or --state");
    return error_set(error, "no samples in this %s input; the program may have been too short, or idle", format->name);
}

struct profile *format_read(struct input *input, const struct format **format, const struct read_options *options,
                            struct error *error)
{
    if (!*format)
        *format = format_detect(input, error);
    struct profile *profile = profile_create();
    if (*format && read_as(*format, input, profile, options, error)) {
        if ((*format)->traits & FORMAT_FOLDED)
            folded_modules_link(&profile);
        return profile;
    }
    error_prefix(error, "%s", input_name(input));
    profile_destroy(profile);
    return NULL;
}

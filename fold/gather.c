#include "fold/gather.h"

#include "fold/summary.h"
#include "formats/folded/writer.h"
#include "formats/model/transform.h"

struct gathering {
    const struct fold_flags *flags;
    struct output *output;
    struct profile *sum;
    struct advice advice;
    bool looked_up_names, with_header, without_header;
};

static void shape(struct profile **profile, const struct format *format, const struct fold_flags *flags)
{
    const struct output_flags *output = flags->output;
    bool folded = format->traits & FORMAT_FOLDED;
    profile_reduce(profile, (struct frame_detail){
                                .lines = folded || output->lines,
                                .addresses = folded || output->instructions,
                                .modules = folded || output->lines || output->instructions,
                                .marks = !output->plain,
                                .inlined = !output->no_inline,
                            });
    if (output->samples)
        profile_weigh_by_samples(profile);
    if (output->header)
        (*profile)->facts.has_header = true;
}

static struct profile *read_one(struct gathering *gathering, struct input *input, struct error *error)
{
    const struct format *format = gathering->flags->format;
    struct profile *profile = format_read(input, &format, &gathering->flags->read, error);
    if (profile)
        shape(&profile, format, gathering->flags);
    return profile;
}

static bool add_input(struct gathering *gathering, const char *path, struct error *error)
{
    struct input *input = input_open(path, gathering->flags->read.diagnostics, error);
    struct profile *profile = input ? read_one(gathering, input, error) : NULL;
    bool done = profile;
    if (profile) {
        *(profile->facts.has_header ? &gathering->with_header : &gathering->without_header) = true;
        if (gathering->sum) {
            done = profile_merge(gathering->sum, profile, error) || error_prefix(error, "%s", input_name(input));
            profile_destroy(profile);
        } else {
            gathering->sum = profile;
        }
    }
    input_close(input);
    return done;
}

static bool write_profile(struct gathering *gathering, struct profile *profile, struct error *error)
{
    profile->facts.has_header &= !gathering->flags->output->plain;
    return profile_check(profile, error) && folded_write(profile, gathering->output->stream, NULL, error) &&
           output_commit(gathering->output, error);
}

bool gather_and_write(const struct fold_flags *flags, char **paths, struct output *output, struct error *error)
{
    struct gathering gathering = {.flags = flags, .output = output};
    const struct diagnostics *diagnostics = flags->read.diagnostics;
    bool done = add_input(&gathering, *paths ? *paths++ : "-", error);
    while (done && *paths)
        done = add_input(&gathering, *paths++, error);
    if (done && gathering.with_header && gathering.without_header)
        diagnostics_warn(diagnostics, "some inputs have no header, so their unit cannot be checked and the header's "
                                      "counts leave them out; --header gives text input one");
    done = done && write_profile(&gathering, gathering.sum, error);
    if (done && gathering.looked_up_names)
        summary_say(&gathering.sum->facts, &gathering.advice, diagnostics);
    profile_destroy(gathering.sum);
    return done;
}

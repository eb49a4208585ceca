#include "fold/idle_options.h"

unsigned idle_options_offers(const struct fold_flags *flags, const struct format *format, const struct profile *profile,
                             bool has_searched)
{
    bool is_folded = format->traits & FORMAT_FOLDED;
    unsigned offers = has_searched ? OFFER_SEARCH | OFFER_SYMBOLS : is_folded ? 0 : OFFER_SYMBOLS;
    if (format == format_named("perf"))
        offers |= OFFER_RECORDING;
    if (format == format_named("perf-script"))
        offers |= OFFER_PERF_SCRIPT | (flags->script->look_up_inlined ? OFFER_INLINE : 0);
    if (format->traits & FORMAT_SCRIPT_TEXT)
        offers |= OFFER_SCRIPT_TEXT;
    if (!is_folded || profile->facts.root == ROOT_NONE)
        offers |= OFFER_NO_COMMAND;
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        const struct frame *frame = profile_frame(profile, id);
        offers |= (frame->file ? OFFER_LINES : 0) | (frame->has_address ? OFFER_ADDRESSES : 0);
    }
    return offers;
}

void idle_options_warn(const struct fold_flags *flags, unsigned offers)
{
    static const char no_search[] = "the input has no addresses to name";
    static const char no_script[] = "it is for the text of perf script";
    static const char has_marks[] = "folded text keeps the marks that it has";
    static const struct {
        const char *name;
        unsigned served_by;
        const char *reason;
    } rows[] = {
        {"symfs", OFFER_SEARCH, no_search},
        {"debug-dir", OFFER_SEARCH, no_search},
        {"debuginfod", OFFER_SEARCH, no_search},
        {"binary", OFFER_SEARCH, no_search},
        {"kallsyms", OFFER_RECORDING, "it is for recordings"},
        {"no-demangle", OFFER_SYMBOLS, "folded text keeps its names"},
        {"no-comm", OFFER_NO_COMMAND, "folded text keeps its first frames"},
        {"lines", OFFER_LINES | OFFER_RECORDING, "the input has no lines"},
        {"instructions", OFFER_ADDRESSES | OFFER_RECORDING, "the input has no addresses"},
        {"kernel", OFFER_SYMBOLS, has_marks},
        {"jit", OFFER_SYMBOLS, has_marks},
        {"all", OFFER_SYMBOLS, has_marks},
        {"addrs", OFFER_SCRIPT_TEXT | OFFER_SEARCH, no_search},
        {"inline", OFFER_PERF_SCRIPT | OFFER_SEARCH, no_script},
        {"srcline", OFFER_PERF_SCRIPT, no_script},
        {"context", OFFER_INLINE, "it needs --inline and the text of perf script"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!(offers & rows[i].served_by) && options_given(flags->options, rows[i].name))
            diagnostics_warn(flags->read.diagnostics, "--%s has no effect: %s", rows[i].name, rows[i].reason);
}

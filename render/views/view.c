#include "render/views/view.h"

struct view_input view_input_of(const struct analysis *analysis, const struct analysis_settings *settings)
{
    return (struct view_input){
        .profile = analysis->comparison ? analysis->comparison->profile : analysis->profile,
        .comparison = analysis->comparison,
        .options = settings->options,
        .diagnostics = settings->diagnostics,
        .verdict = analysis->sentence.data,
        .judgement = analysis->verdict.kind != VERDICT_NONE ? &analysis->verdict : NULL,
    };
}

#include "formats/codecs/folded/probe.h"

#include "formats/codecs/folded/line.h"
#include "formats/core/text/words.h"

enum {
    FEW_STACKS = 8, /* may differ in every frame */
};

struct survey {
    size_t stacks;
    size_t deep;    /* those of several frames */
    size_t tabular; /* the others that are indented, have columns, or start as "#define" does */
    struct interner roots, leaves;
    struct skipped_lines others;
    bool has_our_comment;
};

static void survey_deinit(struct survey *survey)
{
    interner_deinit(&survey->roots);
    interner_deinit(&survey->leaves);
}

static void count_stack(struct survey *survey, struct span stack)
{
    struct span root = text_before(stack, SPAN(";")), rest = span_after(stack, root.size + 1);
    survey->stacks++;
    /* In prose and in code, a blank follows the mark. */
    if (rest.size && (!is_blank(rest.data[0]) || survey->deep * 2 > survey->stacks)) {
        survey->deep++;
        interner_add(&survey->roots, root);
        interner_add(&survey->leaves, span_between(find_last(stack, SPAN(";")), span_end(stack)));
    } else {
        survey->tabular += is_blank(stack.data[0]) || stack.data[0] == '#' || span_find(stack, SPAN("\t")) ||
                           span_find(stack, SPAN("  "));
    }
}

static bool forms_tree(const struct survey *survey)
{
    size_t most_distinct = survey->deep <= FEW_STACKS ? FEW_STACKS : survey->deep * 3 / 4;
    return survey->deep * 10 >= survey->stacks && (interner_count(&survey->roots) - 1 <= most_distinct ||
                                                   interner_count(&survey->leaves) - 1 <= most_distinct);
}

static enum probe_answer judge(const struct survey *survey, struct span prefix)
{
    size_t others = survey->others.count, plain = survey->stacks - survey->tabular;
    bool has_stacks = survey->deep && forms_tree(survey);
    if (survey->has_our_comment || (has_stacks && survey->stacks > others))
        return probe_weigh(&survey->others, prefix);
    if (has_stacks)
        return others <= HEADING_LINES ? PROBE_WEAK : PROBE_STRAY;
    others += survey->tabular;
    return plain > others && (others <= HEADING_LINES || others * 10 <= plain) ? PROBE_WEAK : PROBE_NO;
}

enum probe_answer folded_probe(struct span prefix, bool whole)
{
    CLEANUP(survey_deinit) struct survey survey = {0};
    struct folded_count count;
    for (struct span rest = prefix, line, stack; span_take_field(&rest, '\n', &line);) {
        enum folded_line_kind kind = folded_line_split(line, &stack, &count);
        if ((kind == FOLDED_HEADER || kind == FOLDED_TIMELINE) && survey.others.count <= HEADING_LINES)
            return PROBE_CERTAIN;
        if (!whole && span_end(line) == span_end(prefix))
            break;
        if (folded_line_has_count(kind) && stack.size && !memchr(stack.data, 0, stack.size))
            count_stack(&survey, stack);
        else if (folded_line_has_count(kind) || kind == FOLDED_OTHER)
            skipped_add(&survey.others, 0, line);
        else
            survey.has_our_comment |= span_starts_with(line, SPAN("# flamepipe")) && span_find(line, SPAN(" {\""));
    }
    return judge(&survey, prefix);
}

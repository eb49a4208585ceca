/* What render reads, a diff's two-count lines too, through its filters and its gate to one of its outputs. */
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/rendering.h"
#include "tests/fuzz/scratch.h"

/* Left out are the outputs that run a program, look up fonts, or open the files that the input names. */
static const struct {
    const char *to;
    char *option;
} jobs[] = {
    {"svg", "--width=300"},    {"svg", "--reverse"},    {"svg", "--flamechart"},
    {"html", "--sort=weight"}, {"top", "--cum"},        {"tree", "--collapse-recursion"},
    {"callers", "--focus=a"},  {"stacks", "--hide=b"},  {"dot", "--prune=c"},
    {"json", "--budget=a=50"}, {"json", "--normalize"}, {"folded", "--strip-hex"},
    {"pprof", "--ignore=d"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(scratch_deinit) struct scratch scratch;
    scratch_init(&scratch, "input", data, size);
    size_t job = size % COUNT_OF(jobs);
    fuzz_render(jobs[job].to, (char *[]){"render", jobs[job].option, scratch.path, NULL});
    return 0;
}

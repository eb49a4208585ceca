/* .NET is asked for a jitdump, which the row for those reads. Its perf map would lack precompiled methods. */
#include "collect/runtimes/jit/follower.h"
#include "collect/target/process_folder.h"

#define VARIABLE "DOTNET_PerfMapEnabled"
/* The leading zeros tell our request from one that a script makes for itself. */
#define JITDUMP_ONLY "0002"

struct dotnet {
    struct process_folder temporary;
    bool has_our_variable;
};

static bool shows_runtime(struct span path)
{
    return span_equal(span_basename(path), SPAN("libcoreclr.so")) ||
           span_starts_with(path, SPAN("/memfd:doublemapper"));
}

static bool visit(struct followed *process)
{
    struct dotnet *dotnet = process->state;
    CLEANUP(buffer_deinit) struct buffer variables = {0};
    procfs_read(&variables, "/proc/%d/environ", process->pid);
    dotnet->has_our_variable =
        process->follower->has_set_variables &&
        (variables.size == 0 || span_find(buffer_span(&variables), SPAN(VARIABLE "=" JITDUMP_ONLY "\0")));
    process_folder_init(&dotnet->temporary, process->pid, "root/tmp");
    return false;
}

static void finish(struct followed *process)
{
    struct dotnet *dotnet = process->state;
    if (dotnet->has_our_variable)
        process_folder_remove(&dotnet->temporary, "jit-", ".dump");
    process_folder_deinit(&dotnet->temporary);
}

static void prepare(void *state, const struct runtime_run *run)
{
    static const struct follower_kind kind = {sizeof(struct dotnet), shows_runtime, visit, NULL, finish};
    static const char *const users[] = {VARIABLE, "COMPlus_PerfMapEnabled", "DOTNET_PerfMapJitDumpPath"};
    struct follower *follower = state;
    follower->kind = &kind;
    follower->has_set_variables = follower_may_set_variables(run);
    for (size_t i = 0; i < COUNT_OF(users); i++)
        follower->has_set_variables &= !target_variable(run->target, users[i]);
    if (follower->has_set_variables)
        target_set_variable(run->target, VARIABLE, JITDUMP_ONLY);
}

const struct runtime runtime_dotnet = {
    .state_size = sizeof(struct follower),
    .prepare = prepare,
    .drain = follower_drain,
    .needs_short_rounds = follower_has_processes,
    .destroy = follower_destroy,
};

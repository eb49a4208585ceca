#include "render/views/reports/graphviz.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

/* Files rather than pipes, so that neither side can wait for the other. */
static FILE *open_scratch(void)
{
    int descriptor = memfd_create("graph", MFD_CLOEXEC);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w+");
}

static bool run_dot(FILE *source, FILE *drawing, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(source), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(drawing), STDOUT_FILENO);
    pid_t child;
    int problem = posix_spawnp(&child, "dot", &actions, NULL, (char *[]){"dot", "-Tsvg", NULL}, environ), status;
    posix_spawn_file_actions_destroy(&actions);
    if (problem == ENOENT)
        return error_set(error, "--to graph needs Graphviz's dot, which is not on the PATH; install the package "
                                "graphviz, or use --to dot and draw it elsewhere");
    if (problem)
        return error_system(error, problem, "cannot run dot");
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return error_system(error, errno, "cannot wait for dot");
    return status == 0 || error_set(error, "Graphviz's dot failed; try a smaller --nodecount, or --to dot");
}

bool graphviz_draw(struct span source, FILE *stream, struct error *error)
{
    CLEANUP(close_file) FILE *input = open_scratch();
    CLEANUP(close_file) FILE *drawing = open_scratch();
    if (!input || !drawing || fwrite(source.data, 1, source.size, input) != source.size ||
        fseek(input, 0, SEEK_SET) != 0)
        return error_system(error, errno, "cannot pass the graph to dot");
    if (!run_dot(input, drawing, error))
        return false;
    rewind(drawing);
    char block[1 << 14];
    for (size_t size; stream && (size = fread(block, 1, sizeof block, drawing)) > 0;)
        fwrite(block, 1, size, stream);
    return true;
}

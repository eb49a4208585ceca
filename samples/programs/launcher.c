/* Starts a program in one of libc's many ways, waits for it, and exits with 0 if it did.
 *
 * Usage: launcher WAY PROGRAM ARGUMENT [bare]      With `bare`, the environment is emptied first. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(way, name) == 0)

static void become(const char *way, char **words)
{
    if (IS("execve"))
        execve(words[0], words, environ);
    else if (IS("execv"))
        execv(words[0], words);
    else if (IS("execvp"))
        execvp(words[0], words);
    else if (IS("execvpe"))
        execvpe(words[0], words, environ);
    else if (IS("execl"))
        execl(words[0], words[0], words[1], NULL);
    else if (IS("execle"))
        execle(words[0], words[0], words[1], NULL, environ);
    else if (IS("execlp"))
        execlp(words[0], words[0], words[1], NULL);
    else if (IS("fexecve"))
        fexecve(open(words[0], O_RDONLY), words, environ);
    _exit(1);
}

int main(int argc, char **argv)
{
    static char *empty[] = {NULL};
    if (argc < 4)
        return 2;
    if (argc > 4)
        environ = empty;
    const char *way = argv[1];
    char *words[] = {argv[2], argv[3], NULL}, command[4096];
    snprintf(command, sizeof command, "%s %s >/dev/null", words[0], words[1]);
    // NOLINTBEGIN(cert-env33-c,clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): the ways under
    // test
    if (IS("system"))
        return system(command) != 0;
    if (IS("popen"))
        return pclose(popen(command, "r")) != 0;
    if (IS("posix_spawn"))
        posix_spawn(NULL, words[0], NULL, NULL, words, environ);
    else if (IS("posix_spawnp"))
        posix_spawnp(NULL, words[0], NULL, NULL, words, environ);
    else if (vfork() == 0)
        become(way, words);
    // NOLINTEND(cert-env33-c,clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    int status = 1;
    wait(&status);
    return status != 0;
}

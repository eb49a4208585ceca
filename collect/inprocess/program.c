#include "collect/inprocess/program.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collect/launch.h"
#include "formats/core/span.h"

/* The kernel's limits for scripts. */
#define MAX_INTERPRETERS 4
#define SHEBANG_BYTES 256

/* The loader ignores LD_PRELOAD where exec raises privileges. */
static const char *privilege_of(const char *path, const struct stat *status)
{
    struct statvfs mount;
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
        return NULL;
    if ((status->st_mode & S_ISUID) && status->st_uid != getuid())
        return "is setuid";
    if ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP) && status->st_gid != getgid())
        return "is setgid";
    return getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0 ? "has file capabilities" : NULL;
}

static bool has_soname(int fd, const Elf64_Phdr *dynamic)
{
    Elf64_Dyn entry;
    for (uint64_t at = 0; at < dynamic->p_filesz; at += sizeof entry)
        if (pread(fd, &entry, sizeof entry, (off_t)(dynamic->p_offset + at)) != sizeof entry ||
            entry.d_tag == DT_SONAME)
            return true;
    return false;
}

/* The loader itself has no interpreter either, but unlike a static PIE it has a name as a library. */
static bool is_static(int fd, const Elf64_Ehdr *header)
{
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) != sizeof segment ||
            segment.p_type == PT_INTERP || (segment.p_type == PT_DYNAMIC && has_soname(fd, &segment)))
            return false;
    }
    return true;
}

static bool check_elf(const char *path, int fd, struct span start, struct error *error)
{
    Elf64_Ehdr header;
    if (start.size < sizeof header || !span_starts_with(start, SPAN(ELFMAG)))
        return true;
    memcpy(&header, start.data, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return error_set(error, "%s is a 32-bit program, which cannot load flamepipe's library (build it for 64 bits)",
                         path);
    if (is_static(fd, &header))
        return error_set(error, "%s is linked statically, so it cannot load flamepipe's library (link it dynamically)",
                         path);
    return true;
}

/* Where the file is a script, `*interpreter` is set instead, to be freed. */
static bool check_file(const char *path, char **interpreter, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    char start[SHEBANG_BYTES + 1] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? read(fd, start, SHEBANG_BYTES) : 0;
    bool fits = size <= 0 || check_elf(path, fd, (struct span){start, (size_t)size}, error);
    if (fd >= 0)
        close(fd);
    if (start[0] == '#' && start[1] == '!') {
        const char *name = start + 2 + strspn(start + 2, " \t");
        *interpreter = memory_copy(name, strcspn(name, " \t\n"));
        return true;
    }
    const char *privilege = privilege_of(path, &status);
    if (fits && privilege)
        return error_set(error,
                         "%s %s, so the loader will not preload flamepipe's library (profile a plain copy of it)", path,
                         privilege);
    return fits;
}

bool program_takes_preload(const char *name, struct error *error)
{
    char *path = launch_find_program(name);
    bool fits = true;
    for (int depth = 0; path && depth <= MAX_INTERPRETERS; depth++) {
        char *interpreter = NULL;
        fits = check_file(path, &interpreter, error);
        free(path);
        path = interpreter;
    }
    free(path);
    return fits;
}

#include "collect/engines/preloading/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collect/target/launch.h"
#include "formats/core/memory.h"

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

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *entries = elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

/* The loader itself has no interpreter either, but unlike a static PIE it has a name as a library. */
static bool is_static(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP || (segment.p_type == PT_DYNAMIC && has_soname(elf, &segment)))
            return false;
    return true;
}

static bool uses_musl(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP) {
            Elf_Data *path = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
            return path && memmem(path->d_buf, path->d_size, "ld-musl", strlen("ld-musl"));
        }
    return false;
}

/* The start of its name, or NULL. A runtime is among the symbols if it is linked in, and else among the libraries. The
 * library itself notices those that come by another way. */
static const char *sanitizer_of(Elf *elf)
{
    static const struct {
        const char *symbol, *library, *name;
    } sanitizers[] = {{"__asan_init", "libasan.so", "Address"},
                      {"__tsan_init", "libtsan.so", "Thread"},
                      {"__msan_init", "libmsan.so", "Memory"},
                      {"__lsan_init", "liblsan.so", "Leak"}};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        const char *text;
        for (size_t at = 0; (text = elf_strptr(elf, header.sh_link, at)); at += strlen(text) + 1)
            for (size_t i = 0; i < COUNT_OF(sanitizers); i++)
                if (strcmp(text, sanitizers[i].symbol) == 0 ||
                    strncmp(text, sanitizers[i].library, strlen(sanitizers[i].library)) == 0)
                    return sanitizers[i].name;
    }
    return NULL;
}

static bool check_elf(const char *path, Elf *elf, struct error *error)
{
    if (elf_kind(elf) != ELF_K_ELF)
        return true;
    if (gelf_getclass(elf) != ELFCLASS64)
        return error_set(error, "%s is a 32-bit program, which cannot load flamepipe's library (build it for 64 bits)",
                         path);
    if (is_static(elf))
        return error_set(error, "%s is linked statically, so it cannot load flamepipe's library (link it dynamically)",
                         path);
    if (uses_musl(elf))
        return error_set(error, "%s is linked with musl, so it cannot load flamepipe's library (link it with glibc)",
                         path);
    const char *sanitizer = sanitizer_of(elf);
    if (sanitizer)
        return error_set(error,
                         "%s is built with %sSanitizer, which cannot share a process with flamepipe's library (build "
                         "it without -fsanitize)",
                         path, sanitizer);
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
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool fits = pread(fd, start, SHEBANG_BYTES, 0) <= 0 || check_elf(path, elf, error);
    elf_end(elf);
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

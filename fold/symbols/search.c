#include "fold/symbols/search.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

enum {
    RECORDED_ID_DIGITS = 40
};

/* What a candidate must match: the build-id where there is one, else the checksum of a debug link. */
struct wanted {
    const char *build_id;
    uint32_t checksum;
    bool with_debug_data;
};

bool build_ids_agree(const char *wanted, const char *found)
{
    return strlen(wanted) == RECORDED_ID_DIGITS ? strncmp(wanted, found, RECORDED_ID_DIGITS) == 0
                                                : strcmp(wanted, found) == 0;
}

/* A build-id comes from the profile and becomes part of a path. */
static bool is_usable_id(const char *build_id)
{
    return strlen(build_id) > 2 && build_id[strspn(build_id, "0123456789abcdef")] == '\0';
}

/* Frees `path`. */
static struct elf_file *try_path(const struct wanted *wanted, char *path)
{
    struct elf_file *file = path ? elf_file_open(path) : NULL;
    free(path);
    if (!file)
        return NULL;
    bool fits = wanted->build_id[0] ? build_ids_agree(wanted->build_id, file->build_id)
                                    : crc32_z(0, (const Bytef *)file->bytes.data, file->bytes.size) == wanted->checksum;
    if (wanted->with_debug_data)
        fits &= elf_file_has_debug(file, "info") || elf_file_has_debug(file, "str") ||
                elf_file_section(file, ".symtab", NULL);
    if (fits)
        return file;
    elf_file_destroy(file);
    return NULL;
}

/* The user's folders, then the system's under --symfs, then the system's. NULL after the last. The caller frees it. */
static char *debug_dir(const struct search_options *options, size_t index)
{
    if (index < options->debug_dir_count)
        return memory_format("%s", options->debug_dirs[index]);
    index += !options->symfs;
    if (index > options->debug_dir_count + 1)
        return NULL;
    return memory_format("%s" SYSTEM_DEBUG_DIR, index == options->debug_dir_count ? options->symfs : "");
}

char *search_cache_path(const char *build_id, const char *name)
{
    const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    if (!is_usable_id(build_id) || (!chosen && !home))
        return NULL;
    return memory_format("%s%s/.build-id/%.2s/%s%s%s", chosen ? chosen : home, chosen ? "" : "/.debug", build_id,
                         build_id + 2, name[0] ? "/" : "", name);
}

/* Loaded on request, so that fold has no network code unless asked. It stays loaded. */
static void *debuginfod_library(void)
{
    return dlopen("libdebuginfod.so.1", RTLD_NOW);
}

bool search_can_use_debuginfod(void)
{
    return debuginfod_library();
}

static char *ask_debuginfod(const char *function, const char *build_id)
{
    void *library = debuginfod_library();
    if (!library)
        return NULL;
    void *(*begin)(void) = (void *(*)(void))dlsym(library, "debuginfod_begin");
    void (*end)(void *) = (void (*)(void *))dlsym(library, "debuginfod_end");
    int (*find)(void *, const char *, int, char **) =
        (int (*)(void *, const char *, int, char **))dlsym(library, function);
    void *client = begin && end && find ? begin() : NULL;
    if (!client)
        return NULL;
    char *path = NULL;
    int fd = find(client, build_id, 0, &path);
    if (fd >= 0)
        close(fd);
    end(client);
    return fd >= 0 ? path : NULL;
}

static struct elf_file *try_build_id_dirs(const struct search_options *options, const struct wanted *wanted)
{
    const char *id = wanted->build_id;
    struct elf_file *file = NULL;
    char *dir;
    for (size_t i = 0; !file && is_usable_id(id) && (dir = debug_dir(options, i)); i++) {
        file = try_path(
            wanted, memory_format("%s/.build-id/%.2s/%s%s", dir, id, id + 2, wanted->with_debug_data ? ".debug" : ""));
        free(dir);
    }
    return file;
}

static struct elf_file *try_debuginfod(const struct search_options *options, const struct wanted *wanted)
{
    if (!options->debuginfod || !is_usable_id(wanted->build_id))
        return NULL;
    return try_path(wanted,
                    ask_debuginfod(wanted->with_debug_data ? "debuginfod_find_debuginfo" : "debuginfod_find_executable",
                                   wanted->build_id));
}

struct elf_file *search_embedded(const struct search_options *options, enum file_role role, const char *key,
                                 const char *build_id, const char *path)
{
    struct elf_file *file = elf_file_from_descriptor(path, embedded_open(options->embedded, role, key));
    if (!file || !build_id[0] || build_ids_agree(build_id, file->build_id))
        return file;
    elf_file_destroy(file);
    return NULL;
}

struct elf_file *search_by_build_id(const struct search_options *options, const char *build_id)
{
    /* Before perf 4.8 the cache's entry was the file itself. */
    static const char *const cached_names[] = {"elf", "vdso", ""};
    struct wanted wanted = {.build_id = build_id};
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < COUNT_OF(cached_names); i++)
        file = try_path(&wanted, search_cache_path(build_id, cached_names[i]));
    file = file ? file : try_build_id_dirs(options, &wanted);
    return file ? file : try_debuginfod(options, &wanted);
}

static struct span folder_of(const char *path)
{
    return span_between(path, span_basename(span_of(path)).data);
}

/* The places that gdb tries, and also the top of each debug folder. */
static struct elf_file *try_name(const struct search_options *options, const struct wanted *wanted, struct span beside,
                                 struct span folder, const char *name)
{
    struct elf_file *file = try_path(wanted, memory_format("%.*s%s", SPAN_ARGS(beside), name));
    file = file ? file : try_path(wanted, memory_format("%.*s.debug/%s", SPAN_ARGS(beside), name));
    char *dir;
    for (size_t i = 0; !file && (dir = debug_dir(options, i)); i++) {
        file = try_path(wanted, memory_format("%s/%.*s%s", dir, SPAN_ARGS(folder), name));
        file = file ? file : try_path(wanted, memory_format("%s/%s", dir, name));
        free(dir);
    }
    return file;
}

/* `file` may be NULL. */
static struct elf_file *find_debug_file(const struct search_options *options, const struct elf_file *file,
                                        const char *build_id, const char *path)
{
    struct wanted wanted = {.build_id = build_id, .with_debug_data = true};
    struct span beside = folder_of(file ? file->path : path);
    struct elf_file *found = try_build_id_dirs(options, &wanted);
    found = found ? found : try_path(&wanted, search_cache_path(build_id, "debug"));
    const char *link = file ? dwelf_elf_gnu_debuglink(file->elf, &wanted.checksum) : NULL;
    if (!found && link)
        found = try_name(options, &wanted, beside, folder_of(path), link);
    /* Without a link, a build-id still vouches for NAME.debug, or for the unstripped NAME in a debug folder. */
    for (int plain = 0; !found && build_id[0] && plain < 2; plain++) {
        char *name = memory_format("%s%s", span_basename(span_of(path)).data, plain ? "" : ".debug");
        found = try_name(options, &wanted, plain ? SPAN(SYSTEM_DEBUG_DIR "/") : beside, folder_of(path), name);
        free(name);
    }
    return found ? found : try_debuginfod(options, &wanted);
}

struct elf_file *search_debug_file(const struct search_options *options, const struct elf_file *file, const char *path)
{
    return find_debug_file(options, file, file->build_id, path);
}

struct elf_file *search_orphan_debug_file(const struct search_options *options, const char *build_id, const char *path)
{
    return find_debug_file(options, NULL, build_id, path);
}

struct elf_file *search_shared_debug_file(const struct search_options *options, const struct elf_file *debug_file,
                                          const char *name, const char *build_id)
{
    struct wanted wanted = {.build_id = build_id, .with_debug_data = true};
    struct elf_file *found = search_embedded(options, FILE_DEBUG, build_id, build_id, name);
    found = found ? found : try_build_id_dirs(options, &wanted);
    if (!found && name[0] == '/' && options->symfs)
        found = try_path(&wanted, memory_format("%s%s", options->symfs, name));
    char *real = realpath(debug_file->path, NULL);
    struct span beside = folder_of(real ? real : debug_file->path);
    if (!found)
        found = try_path(&wanted, memory_format("%.*s%s", SPAN_ARGS(name[0] == '/' ? SPAN("") : beside), name));
    found = found ? found : try_name(options, &wanted, beside, SPAN(".dwz/"), span_basename(span_of(name)).data);
    free(real);
    return found ? found : try_debuginfod(options, &wanted);
}

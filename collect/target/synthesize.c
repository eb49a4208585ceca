#include "collect/target/synthesize.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "collect/target/build_id.h"
#include "collect/target/mapped_file.h"
#include "collect/target/moved_text.h"
#include "formats/core/map.h"

bool synthesize_comm(struct buffer *out, struct perf_origin origin, bool exec)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    if (!procfs_read(&name, "/proc/%u/task/%u/comm", origin.pid, origin.tid) || name.size == 0)
        return false;
    perf_write_comm(out, origin, span_head(buffer_span(&name), name.size - 1), exec);
    return true;
}

static bool take_hex_and(struct span *line, uint64_t *value, struct span separator)
{
    return span_take_hex(line, value) && span_take(line, separator);
}

static bool parse_mapping(struct span line, struct perf_mapping *mapping)
{
    uint64_t end, major, minor;
    struct span access;
    *mapping = (struct perf_mapping){0};
    if (!take_hex_and(&line, &mapping->start, SPAN("-")) || !take_hex_and(&line, &end, SPAN(" ")) ||
        !span_take_field(&line, ' ', &access) || access.size != 4 ||
        !take_hex_and(&line, &mapping->offset, SPAN(" ")) || !take_hex_and(&line, &major, SPAN(":")) ||
        !take_hex_and(&line, &minor, SPAN(" ")) || !span_take_decimal(&line, &mapping->inode))
        return false;
    mapping->size = end - mapping->start;
    mapping->major = (uint32_t)major;
    mapping->minor = (uint32_t)minor;
    mapping->protection = (access.data[0] == 'r' ? PROT_READ : 0) | (access.data[1] == 'w' ? PROT_WRITE : 0) |
                          (access.data[2] == 'x' ? PROT_EXEC : 0);
    mapping->flags = access.data[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
    while (span_take(&line, SPAN(" ")))
        continue;
    mapping->path = line.size && !span_starts_with(line, SPAN("[anon:")) ? line : SPAN("//anon");
    return true;
}

bool synthesize_next_mapping(struct span *maps, struct perf_mapping *mapping)
{
    for (struct span line; span_take_field(maps, '\n', &line);)
        if (parse_mapping(line, mapping))
            return true;
    return false;
}

static bool is_anonymous_code(const struct perf_mapping *mapping)
{
    return (mapping->protection & PROT_EXEC) &&
           (span_equal(mapping->path, SPAN("//anon")) || span_starts_with(mapping->path, SPAN("/anon_hugepage")));
}

static void add_line(struct buffer *text, const struct perf_mapping *mapping)
{
    buffer_format(text, "%" PRIx64 "-%" PRIx64 " r-xp %" PRIx64 " %x:%x %" PRIu64 " %.*s\n", mapping->start,
                  mapping->start + mapping->size, mapping->offset, mapping->major, mapping->minor, mapping->inode,
                  SPAN_ARGS(mapping->path));
}

bool synthesize_read_maps(struct buffer *text, uint32_t pid, uint32_t tid)
{
    CLEANUP(buffer_deinit) struct buffer read = {0};
    if (!procfs_read(&read, "/proc/%u/task/%u/maps", pid, tid))
        return false;
    struct perf_mapping mapping, before = {0}, after;
    for (struct span maps = buffer_span(&read), from = maps; synthesize_next_mapping(&maps, &mapping); from = maps) {
        struct span rest = maps;
        if (is_anonymous_code(&mapping) &&
            ((before.inode && moved_text_restore(tid, &mapping, &before)) ||
             (synthesize_next_mapping(&rest, &after) && after.inode && moved_text_restore(tid, &mapping, &after))))
            add_line(text, &mapping);
        else
            buffer_add(text, span_head(from, from.size - maps.size));
        before = mapping;
    }
    return text->size;
}

static struct build_id find_build_id(uint32_t tid, const struct perf_mapping *mapping)
{
    struct stat status;
    int fd = mapped_file_open(tid, mapping, &status);
    if (fd < 0)
        return (struct build_id){0};
    struct build_id id = build_id_of_file(fd);
    close(fd);
    return id;
}

void synthesize_mapping(struct buffer *out, struct perf_origin origin, const struct perf_mapping *mapping)
{
    struct perf_mapping identified = *mapping;
    struct build_id id = {0};
    if (mapping->inode && (mapping->protection & PROT_EXEC))
        id = find_build_id(origin.tid, mapping);
    identified.build_id = (struct span){id.bytes, id.size};
    perf_write_mapping(out, origin, &identified);
}

/* `origin.tid` is the thread through which they are read. */
static bool write_mappings(struct buffer *out, struct perf_origin origin)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(map_deinit) struct map inodes_with_code = {0};
    if (!synthesize_read_maps(&text, origin.pid, origin.tid))
        return false;
    struct perf_mapping mapping;
    for (struct span maps = buffer_span(&text); synthesize_next_mapping(&maps, &mapping);)
        if (mapping.inode && (mapping.protection & PROT_EXEC))
            *map_slot(&inodes_with_code, mapping.inode) = 1;
    for (struct span maps = buffer_span(&text); synthesize_next_mapping(&maps, &mapping);)
        if ((mapping.protection & PROT_EXEC) || map_get(&inodes_with_code, mapping.inode))
            synthesize_mapping(out, origin, &mapping);
    return true;
}

bool synthesize_process(struct buffer *out, pid_t pid, uint64_t time)
{
    struct pid_list tids = {0};
    bool exists = procfs_threads(pid, &tids), mapped = false;
    for (size_t i = 0; i < tids.count; i++) {
        struct perf_origin origin = {(uint32_t)pid, (uint32_t)tids.items[i], time};
        synthesize_comm(out, origin, false);
        /* A main thread that has exited before the others shows no mappings. */
        mapped = mapped || write_mappings(out, origin);
    }
    free(tids.items);
    return exists;
}

/* The kernel gives every 64-bit process the same image, so ours stands for the target's. */
void synthesize_vdso(struct buffer *out)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(&text, "/proc/self/maps");
    struct perf_mapping mapping;
    for (struct span maps = buffer_span(&text); synthesize_next_mapping(&maps, &mapping);)
        if (span_equal(mapping.path, SPAN("[vdso]")) && (mapping.protection & PROT_READ))
            perf_write_vdso(out, (struct span){(const char *)(uintptr_t)mapping.start, mapping.size});
}

uint64_t synthesize_kernel_text(const char **symbol)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    if (!symbols)
        return 0;
    uint64_t address = 0;
    /* The kernel takes long to print the whole table, but _text comes early. aarch64 may list only _stext. */
    for (char line[1024]; fgets(line, sizeof line, symbols);)
        if (strstr(line, " _text\n") || strstr(line, " _stext\n")) {
            *symbol = strstr(line, " _text\n") ? "_text" : "_stext";
            address = strtoull(line, NULL, 16);
            break;
        }
    fclose(symbols);
    return address;
}

/* The text files that come beside a profile: kallsyms, a JIT's perf map, --nameattr's file and --cp's palette.map. */
#include <fcntl.h>

#include "fold/symbols/text_symbols.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/rendering.h"
#include "tests/fuzz/scratch.h"

static void check_table(struct symbol_table *table)
{
    for (size_t i = 0; i < table->symbols.count; i++)
        if (symbol_table_find(table, table->symbols.items[i].start) != &table->symbols.items[i])
            abort();
    symbol_table_deinit(table);
}

static void read_symbols(const char *path)
{
    struct symbol_table table = {0};
    kallsyms_read(&table, path, "_text");
    symbol_table_sort(&table);
    check_table(&table);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    perf_map_read(&table, fd);
    close(fd);
    check_table(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(scratch_deinit) struct scratch scratch;
    scratch_init(&scratch, "palette.map", data, size);
    read_symbols(scratch.path);

    char *profile = realpath("tests/data/recordings/version1.folded", NULL);
    int start = open(".", O_PATH | O_CLOEXEC);
    if (!profile || chdir(scratch.folder) != 0)
        abort();
    fuzz_render("svg", (char *[]){"render", size % 2 ? "--cp" : "--nameattr=palette.map", profile, NULL});
    if (fchdir(start) != 0)
        abort();
    close(start);
    free(profile);
    return 0;
}

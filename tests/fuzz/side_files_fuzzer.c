/* The files that come beside a profile: kallsyms, a JIT's perf map and jitdump, --nameattr's file and --cp's
 * palette.map. */
#include <fcntl.h>

#include "fold/runtimes/jit/names.h"
#include "fold/runtimes/jit/tables.h"
#include "fold/symbols/text_symbols.h"
#include "formats/recording/jitdump.h"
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

static void use_code(void *context, struct jit_draft *draft)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    jit_draft_write(draft, &text);
    struct code *code = code_create(buffer_span(&text), draft->head.start);
    names_of_site(context, sites_in_generated(context, &code->generated, draft->head.size / 2));
    tables_rule_at(code, &arch_x86_64, draft->head.size / 2);
    code_destroy(code);
}

static void read_jitdump(int fd)
{
    CLEANUP(jitdump_deinit) struct jitdump dump = {0};
    CLEANUP(sites_deinit) struct sites sites;
    sites_init(&sites, NULL);
    sites.arch = &arch_x86_64;
    jitdump_read(&dump, fd, use_code, &sites);
}

static void read_symbols(const char *path)
{
    struct symbol_table table = {0};
    kallsyms_read(&table, path, "_text");
    symbol_table_sort(&table);
    check_table(&table);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    perf_map_read(&table, fd);
    read_jitdump(fd);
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

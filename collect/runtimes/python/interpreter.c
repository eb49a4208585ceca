#include "collect/runtimes/python/interpreter.h"

#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/target/mapped_file.h"
#include "collect/target/synthesize.h"
#include "formats/recording/python_facts.h"

enum export {
    EXPORT_RUNTIME,
    EXPORT_CODE_TYPE,
    EXPORT_VERSION, /* since 3.11 */
    EXPORT_SINCE_3_10,
    EXPORT_SINCE_3_9,
    EXPORT_TRACE_REFS,
    EXPORT_EVALUATE,
    EXPORTS,
};

static const char *const export_names[EXPORTS] = {"_PyRuntime",    "PyCode_Type",         "Py_Version",     "Py_NewRef",
                                                  "PyCMethod_New", "_Py_ForgetReference", "PyEval_EvalCode"};

/* What is added to the file's own addresses in the process. */
static uint64_t load_bias(Elf *elf, const struct perf_mapping *code)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && code->offset < segment.p_offset + segment.p_filesz)
            return code->start - code->offset + segment.p_offset - segment.p_vaddr;
    return 0;
}

/* A program that links to libpython may hold a copy of its data, which is then the one in use. So the first file that
 * defines a symbol counts, as for the dynamic loader. */
static void add_exports(Elf *elf, uint64_t bias, uint64_t *addresses)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *symbols =
            gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *name = symbol.st_shndx ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
            for (size_t export = 0; name && export < EXPORTS; export ++)
                if (!addresses[export] && strcmp(name, export_names[export]) == 0)
                    addresses[export] = symbol.st_value + bias;
        }
    }
}

/* Returns NULL, or why the file is of no use. */
static const char *read_exports(pid_t pid, const struct perf_mapping *code, uint64_t *addresses)
{
    struct stat status;
    int fd = mapped_file_open((uint32_t)pid, code, &status);
    if (fd < 0)
        return span_ends_with(code->path, SPAN(" (deleted)")) ? "its file has been replaced" : NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    bool is_narrow = gelf_getclass(elf) == ELFCLASS32;
    if (gelf_getclass(elf) == ELFCLASS64)
        add_exports(elf, load_bias(elf, code), addresses);
    elf_end(elf);
    close(fd);
    return is_narrow ? "it is a 32-bit program" : NULL;
}

/* As in PY_VERSION_HEX; 0 before 3.9. */
static uint32_t version_of(struct remote *remote, const uint64_t *addresses)
{
    if (addresses[EXPORT_VERSION])
        return (uint32_t)remote_word(remote, addresses[EXPORT_VERSION]);
    return addresses[EXPORT_SINCE_3_10] ? 0x030a00f0 : addresses[EXPORT_SINCE_3_9] ? 0x030900f0 : 0;
}

static bool describe(struct interpreter *interpreter, pid_t pid, const uint64_t *addresses, const char **reason)
{
    struct remote remote;
    remote_init(&remote, pid);
    *interpreter = (struct interpreter){.runtime = addresses[EXPORT_RUNTIME], .code_type = addresses[EXPORT_CODE_TYPE]};
    remote_word(&remote, interpreter->code_type);
    uint32_t version = version_of(&remote, addresses);
    if (!remote.failed)
        *reason = layout_find(&interpreter->layout, version, &remote, interpreter->runtime);
    /* Such a build has larger objects until 3.12. */
    if (!*reason && addresses[EXPORT_TRACE_REFS] && interpreter->layout.minor_version <= 12)
        *reason = "it was built with Py_TRACE_REFS";
    /* Any other failure means that the process has ended, or is still being loaded. */
    if (remote.failed)
        *reason =
            errno == EPERM || errno == ENOSYS ? "its memory may not be read, which takes the right to trace it" : NULL;
    return !remote.failed && !*reason;
}

bool interpreter_find(struct interpreter *interpreter, pid_t pid, struct buffer *refusal)
{
    CLEANUP(buffer_deinit) struct buffer maps = {0};
    uint64_t addresses[EXPORTS] = {0};
    const char *reason = NULL;
    struct perf_mapping mapping = {0};
    synthesize_read_maps(&maps, (uint32_t)pid, (uint32_t)pid);
    for (struct span rest = buffer_span(&maps);
         !reason && !addresses[EXPORT_EVALUATE] && synthesize_next_mapping(&rest, &mapping);)
        if (mapping.protection & PROT_EXEC && python_path_is_interpreter(mapping.path))
            reason = read_exports(pid, &mapping, addresses);
    if (!reason && addresses[EXPORT_EVALUATE] && describe(interpreter, pid, addresses, &reason))
        return true;
    if (reason)
        buffer_format(refusal, "%.*s: %s", SPAN_ARGS(mapping.path), reason);
    return false;
}

#include "fold/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>

#include "fold/symbols/address_ranges.h"
#include "fold/symbols/dwarf_unit.h"
#include "fold/symbols/split_dwarf.h"
#include "formats/core/interner.h"
#include "formats/core/map.h"

enum {
    MAX_REFERENCES = 16
};

struct unit {
    Dwarf_Die root;     /* in the main file, where the line table is */
    Dwarf_Die contents; /* the same, or the split unit in a .dwo file */
    struct dwarf_unit *index;
    bool has_scopes; /* its language qualifies names */
};

struct debug_info {
    struct elf_file *file, *shared_file;
    Dwarf *dwarf, *shared;
    ARRAY(struct unit) units;
    struct address_ranges ranges;
    struct map names; /* by the place of a function's declaration */
    struct interner texts;
    struct die_list calls;
    const char *missing_part;
    bool with_lines;
};

/* libdw would look for the file itself, without checking its build-id. */
static bool attach_shared(struct debug_info *info, const struct search_options *search)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);
    if (size <= 0)
        return true;
    CLEANUP(buffer_deinit) struct buffer hex = {0};
    buffer_add_hex_bytes(&hex, (struct span){id, (size_t)size});
    info->shared_file = search_shared_debug_file(search, info->file, name, buffer_text(&hex));
    info->shared = info->shared_file ? elf_file_begin_dwarf(info->shared_file) : NULL;
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    else
        info->missing_part = name;
    return info->shared;
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void list_units(struct debug_info *info)
{
    Dwarf_Die root;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &root, NULL) == 0;)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            address_ranges_add(&info->ranges, &root, info->units.count))
            ARRAY_PUSH(&info->units, (struct unit){.root = root, .contents = root});
    address_ranges_sort(&info->ranges);
}

struct debug_info *debug_info_create(const struct elf_file *file, const struct search_options *search, bool with_lines)
{
    struct debug_info *info = memory_alloc(1, sizeof *info);
    info->with_lines = with_lines;
    info->file = elf_file_duplicate(file);
    static const char *const unread[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                         ".debug_aranges", ".debug_frame",    ".debug_line"};
    for (size_t i = 0; info->file && i < COUNT_OF(unread) - with_lines; i++)
        elf_file_hide_section(info->file, unread[i]);
    if (info->file && info->file->header.e_type != ET_REL && elf_file_has_debug(info->file, "info"))
        info->dwarf = elf_file_begin_dwarf(info->file);
    if (!info->dwarf) {
        debug_info_destroy(info);
        return NULL;
    }
    if (attach_shared(info, search))
        list_units(info);
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++)
        dwarf_unit_destroy(info->units.items[i].index);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    elf_file_destroy(info->file);
    elf_file_destroy(info->shared_file);
    free(info->units.items);
    free(info->ranges.items);
    free(info->calls.items);
    map_deinit(&info->names);
    interner_deinit(&info->texts);
    free(info);
}

const char *debug_info_missing_part(const struct debug_info *info)
{
    return info->missing_part;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static void attach_split(struct debug_info *info, struct unit *unit)
{
    const char *name = text_attribute(&unit->root, DW_AT_dwo_name);
    name = name ? name : text_attribute(&unit->root, DW_AT_GNU_dwo_name);
    Dwarf_Die split = {0};
    if (split_dwarf_is_safe(info->file, name, text_attribute(&unit->root, DW_AT_comp_dir)) &&
        dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
        unit->contents = split;
    else
        info->missing_part = name;
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
    uint8_t type;
    if (dwarf_cu_info(unit->root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 && type == DW_UT_skeleton)
        attach_split(info, unit);
    int language = dwarf_srclang(&unit->contents);
    unit->has_scopes =
        language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11;
    unit->index = dwarf_unit_create(&unit->contents);
}

static bool follow(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    if (!(dwarf_attr(die, DW_AT_abstract_origin, &attribute) || dwarf_attr(die, DW_AT_specification, &attribute)) ||
        !dwarf_formref_die(&attribute, &next))
        return false;
    *die = next;
    return true;
}

/* gcc gives no linkage name to a function that no other unit can call, so that one is qualified by its scopes. In C a
 * linkage name is an assembler alias, such as glibc's __GI_memcpy, and the plain name is the better one. */
static const char *find_name(struct debug_info *info, const struct unit *unit, Dwarf_Die die)
{
    const char *name = NULL;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        const char *linkage = text_attribute(&die, DW_AT_linkage_name);
        linkage = linkage ? linkage : text_attribute(&die, DW_AT_MIPS_linkage_name);
        if (linkage && unit->has_scopes)
            return linkage;
        name = name ? name : text_attribute(&die, DW_AT_name);
        if (!follow(&die))
            break;
    }
    if (!name || !unit->has_scopes || die.cu != unit->contents.cu)
        return name;
    CLEANUP(buffer_deinit) struct buffer qualified = {0};
    dwarf_unit_add_scope(unit->index, &die, &qualified);
    buffer_add(&qualified, span_of(name));
    return interner_keep(&info->texts, buffer_span(&qualified)).data;
}

static const char *name_of(struct debug_info *info, const struct unit *unit, Dwarf_Die die)
{
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
        follow(&die);
    uint64_t *slot = map_slot(&info->names, (uintptr_t)die.addr);
    if (!*slot)
        *slot = (uintptr_t)find_name(info, unit, die);
    return (const char *)*slot;
}

static void set_position(struct debug_info *info, struct unit *unit, struct source_frame *frame, const char *file,
                         uint64_t line)
{
    const char *folder = text_attribute(&unit->root, DW_AT_comp_dir);
    if (file && file[0] != '/' && folder && folder[0] == '/') {
        CLEANUP(buffer_deinit) struct buffer path = {0};
        buffer_format(&path, "%s/%s", folder, file + (strncmp(file, "./", 2) == 0 ? 2 : 0));
        file = interner_keep(&info->texts, buffer_span(&path)).data;
    }
    frame->file = file;
    frame->line = file ? (uint32_t)line : 0;
}

static void set_call_position(struct debug_info *info, struct unit *unit, Dwarf_Die *call, struct source_frame *caller)
{
    Dwarf_Files *files;
    Dwarf_Word file, line = 0;
    size_t count;
    number_attribute(call, DW_AT_call_line, &line);
    if (number_attribute(call, DW_AT_call_file, &file) && dwarf_getsrcfiles(&unit->root, &files, &count) == 0)
        set_position(info, unit, caller, dwarf_filesrc(files, file, NULL, NULL), line);
}

void debug_info_find(struct debug_info *info, uint64_t address, bool with_name, struct source_frames *frames)
{
    const struct address_range *range = address_ranges_find(&info->ranges, address);
    if (!range)
        return;
    struct unit *unit = &info->units.items[range->index];
    if (!unit->index)
        index_unit(info, unit);
    info->calls.count = 0;
    dwarf_unit_find(unit->index, address, &info->calls);
    Dwarf_Die *calls = info->calls.items;
    ARRAY_PUSH(frames,
               (struct source_frame){.name = with_name && info->calls.count ? name_of(info, unit, calls[0]) : NULL});
    for (size_t i = 1; i < info->calls.count; i++) {
        if (info->with_lines)
            set_call_position(info, unit, &calls[i], &frames->items[frames->count - 1]);
        ARRAY_PUSH(frames, (struct source_frame){.name = name_of(info, unit, calls[i])});
    }
    Dwarf_Line *row = info->with_lines ? dwarf_getsrc_die(&unit->root, address) : NULL;
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        set_position(info, unit, &frames->items[frames->count - 1], dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

#include "fold/symbols/dwarf_unit.h"

#include <dwarf.h>
#include <stdlib.h>

#include "fold/symbols/address_ranges.h"
#include "formats/core/bisect.h"

enum {
    MAX_SCOPES = 64
};

#define NO_PLACE SIZE_MAX

/* A function's inlined calls stand in the order of their entries, so a call's own calls follow it, up to `after`. */
struct inlined_call {
    Dwarf_Die die;
    size_t first_range, range_count, after;
};

struct function {
    Dwarf_Die die;
    bool is_indexed;
    size_t first_call, after_calls;
};

/* A namespace, type or function, and the bytes of its entry with its children. */
struct scope {
    Dwarf_Die die;
    const char *end;
    size_t parent;
};

struct dwarf_unit {
    ARRAY(struct function) functions;
    ARRAY(struct inlined_call) calls;
    ARRAY(struct scope) scopes;
    struct address_ranges function_ranges, call_ranges;
};

/* A walk in the order of the entries, without recursion. */
struct walk {
    Dwarf_Die die;
    ARRAY(struct open_entry {
        Dwarf_Die die;
        size_t place; /* the walker's own note on it */
    })
    open;
};

/* Moves to the first child, if there is one. */
static bool walk_down(struct walk *walk, size_t place)
{
    Dwarf_Die child;
    if (dwarf_child(&walk->die, &child) != 0)
        return false;
    ARRAY_PUSH(&walk->open, (struct open_entry){walk->die, place});
    walk->die = child;
    return true;
}

/* Moves to the next sibling. Where there is none it moves to the parent, gives that one's place, and returns false. */
static bool walk_on(struct walk *walk, size_t *closed)
{
    Dwarf_Die next;
    if (dwarf_siblingof(&walk->die, &next) == 0 && next.addr > walk->die.addr) {
        walk->die = next;
        return true;
    }
    struct open_entry parent = walk->open.items[--walk->open.count];
    walk->die = parent.die;
    *closed = parent.place;
    return false;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram || tag == DW_TAG_module;
}

static void add_function(struct dwarf_unit *unit, Dwarf_Die *die)
{
    if ((dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)) &&
        address_ranges_add(&unit->function_ranges, die, unit->functions.count))
        ARRAY_PUSH(&unit->functions, (struct function){.die = *die});
}

/* Functions with code stand anywhere: a lambda's is inside a type inside its function. */
static bool enter_scope(struct dwarf_unit *unit, struct walk *walk)
{
    int tag = dwarf_tag(&walk->die);
    size_t parent = walk->open.items[walk->open.count - 1].place;
    if (tag == DW_TAG_lexical_block)
        return walk_down(walk, parent);
    if (!is_scope(tag) || (tag == DW_TAG_subprogram && dwarf_hasattr(&walk->die, DW_AT_declaration)))
        return false;
    struct scope scope = {.die = walk->die, .parent = parent};
    if (tag == DW_TAG_subprogram)
        add_function(unit, &walk->die);
    if (!walk_down(walk, unit->scopes.count))
        return false;
    ARRAY_PUSH(&unit->scopes, scope);
    return true;
}

struct dwarf_unit *dwarf_unit_create(Dwarf_Die *root)
{
    struct dwarf_unit *unit = memory_alloc(1, sizeof *unit);
    struct walk walk = {.die = *root};
    walk_down(&walk, NO_PLACE);
    while (walk.open.count) {
        if (enter_scope(unit, &walk))
            continue;
        const char *last = walk.die.addr;
        for (size_t closed; walk.open.count && !walk_on(&walk, &closed);)
            if (closed != NO_PLACE)
                unit->scopes.items[closed].end = last + 1;
    }
    free(walk.open.items);
    address_ranges_sort(&unit->function_ranges);
    return unit;
}

void dwarf_unit_destroy(struct dwarf_unit *unit)
{
    if (!unit)
        return;
    free(unit->functions.items);
    free(unit->calls.items);
    free(unit->scopes.items);
    free(unit->function_ranges.items);
    free(unit->call_ranges.items);
    free(unit);
}

static bool enter_call(struct dwarf_unit *unit, struct walk *walk)
{
    int tag = dwarf_tag(&walk->die);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        return walk_down(walk, NO_PLACE);
    if (tag != DW_TAG_inlined_subroutine)
        return false;
    size_t place = unit->calls.count, first = unit->call_ranges.count;
    size_t count = address_ranges_add(&unit->call_ranges, &walk->die, place);
    ARRAY_PUSH(&unit->calls, (struct inlined_call){walk->die, first, count, place + 1});
    return walk_down(walk, place);
}

static void index_calls(struct dwarf_unit *unit, struct function *function)
{
    function->is_indexed = true;
    function->first_call = unit->calls.count;
    struct walk walk = {.die = function->die};
    walk_down(&walk, NO_PLACE);
    while (walk.open.count) {
        if (enter_call(unit, &walk))
            continue;
        for (size_t closed; walk.open.count && !walk_on(&walk, &closed);)
            if (closed != NO_PLACE)
                unit->calls.items[closed].after = unit->calls.count;
    }
    free(walk.open.items);
    function->after_calls = unit->calls.count;
}

static bool call_holds(const struct dwarf_unit *unit, const struct inlined_call *call, uint64_t address)
{
    for (size_t i = call->first_range; i < call->first_range + call->range_count; i++)
        if (address >= unit->call_ranges.items[i].start && address < unit->call_ranges.items[i].end)
            return true;
    return false;
}

void dwarf_unit_find(struct dwarf_unit *unit, uint64_t address, struct die_list *calls)
{
    const struct address_range *range = address_ranges_find(&unit->function_ranges, address);
    if (!range)
        return;
    struct function *function = &unit->functions.items[range->index];
    if (!function->is_indexed)
        index_calls(unit, function);
    ARRAY_PUSH(calls, function->die);
    for (size_t at = function->first_call, end = function->after_calls; at < end;) {
        const struct inlined_call *call = &unit->calls.items[at];
        if (call_holds(unit, call, address)) {
            ARRAY_PUSH(calls, call->die);
            end = call->after;
            at++;
        } else {
            at = call->after;
        }
    }
}

static size_t scope_around(const struct dwarf_unit *unit, const char *entry)
{
    size_t low = BISECT(unit->scopes.count, i, (uintptr_t)unit->scopes.items[i].die.addr < (uintptr_t)entry);
    size_t place = low ? low - 1 : NO_PLACE;
    while (place != NO_PLACE && (uintptr_t)entry >= (uintptr_t)unit->scopes.items[place].end)
        place = unit->scopes.items[place].parent;
    return place;
}

/* A lambda is a type that has no name and can be called. */
static bool is_lambda(Dwarf_Die type)
{
    Dwarf_Die member;
    if (dwarf_diename(&type) || dwarf_tag(&type) == DW_TAG_namespace || dwarf_tag(&type) == DW_TAG_subprogram ||
        dwarf_child(&type, &member) != 0)
        return false;
    do {
        const char *name = dwarf_diename(&member);
        if (name && span_starts_with(span_of(name), SPAN("operator()")))
            return true;
    } while (dwarf_siblingof(&member, &member) == 0);
    return false;
}

static uint64_t source_position(Dwarf_Die die)
{
    int line = 0, column = 0;
    dwarf_decl_line(&die, &line);
    dwarf_decl_column(&die, &column);
    return (uint64_t)line << 32 | (uint32_t)column;
}

/* From 1, in the order of the source, among the lambdas of its scope. */
static size_t lambda_number(const struct dwarf_unit *unit, size_t place)
{
    const struct scope *scopes = unit->scopes.items;
    size_t parent = scopes[place].parent, number = 1;
    uint64_t position = source_position(scopes[place].die);
    /* A scope's own follow it. NO_PLACE + 1 is 0. */
    for (size_t i = parent + 1; i < unit->scopes.count && scopes[i].parent + 1 >= parent + 1; i++)
        if (scopes[i].parent == parent && is_lambda(scopes[i].die))
            number += source_position(scopes[i].die) < position + (i < place);
    return number;
}

void dwarf_unit_add_scope(const struct dwarf_unit *unit, Dwarf_Die *declaration, struct buffer *out)
{
    size_t chain[MAX_SCOPES], count = 0;
    for (size_t place = scope_around(unit, declaration->addr); place != NO_PLACE && count < MAX_SCOPES;
         place = unit->scopes.items[place].parent)
        chain[count++] = place;
    while (count--) {
        Dwarf_Die scope = unit->scopes.items[chain[count]].die;
        const char *name = dwarf_diename(&scope);
        if (is_lambda(scope))
            buffer_format(out, "{lambda#%zu}::", lambda_number(unit, chain[count]));
        else
            buffer_format(out, "%s::",
                          name                                    ? name
                          : dwarf_tag(&scope) == DW_TAG_namespace ? "(anonymous namespace)"
                                                                  : "{unnamed type}");
    }
}

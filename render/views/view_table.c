#include "render/views/view_table.h"

#define ROW(name) extern const struct view name;
#include "render/views/view_rows.def"
#undef ROW

const struct view *const *view_table(void)
{
    static const struct view *const table[] = {
#define ROW(name) &(name),
#include "render/views/view_rows.def"
#undef ROW
        NULL,
    };
    return table;
}

const struct view *view_named(const char *name)
{
    for (const struct view *const *view = view_table(); *view; view++)
        if (strcmp((*view)->name, name) == 0)
            return *view;
    return NULL;
}

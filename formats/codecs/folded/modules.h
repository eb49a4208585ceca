/* A frame of folded text spells only the last part of its module's path, and the header has the rest. */
#pragma once

#include "formats/model/profile.h"

/* Whether it is what frame_text_parse makes of "@libc.so.6", and so says nothing that the frames do not. */
bool folded_module_is_bare(const struct profile *profile, const struct module *module);
/* Once all is read: gives frames that name a module by its last part the module that a header lists for it, where only
 * one fits. format_read calls this. */
void folded_modules_link(struct profile **profile);
/* For a profile that gets no header: keeps of each module only what frames spell, as writing and reading it would. */
void folded_modules_forget(struct profile **profile);

/* The regular expressions of filters and budgets: PCRE2's, over bytes, and POSIX extended ones. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/model/profile.h"

struct pattern;

/* `text` must outlive the pattern. A bad one is a usage error. */
struct pattern *pattern_create(const char *text, struct error *error);
void pattern_destroy(struct pattern *pattern);

/* For a fixed pattern in PCRE2's own syntax, and a few texts. */
bool pattern_matches(const char *pattern, struct span text);

/* For a few texts of the input. `pattern` is a struct pattern. Safe from several threads. */
bool pattern_test(void *pattern, struct span text);

enum pattern_scope {
    PATTERN_NAMES,
    PATTERN_NAMES_AND_PATHS, /* a frame's source file and module too */
};

/* Sets `bit` in `marks[id]` for each frame that matches. Safe from several threads. */
void pattern_mark_frames(struct pattern *pattern, const struct profile *profile, enum pattern_scope scope,
                         uint8_t *marks, uint8_t bit);
/* False if matching has reached its limit on some name, so that marks are missing. `option` is without "--". */
bool pattern_check(const struct pattern *pattern, const char *option, struct error *error);
/* Warns if no frame has matched so far. */
void pattern_warn_if_unused(const struct pattern *pattern, const char *option, const struct diagnostics *diagnostics);

/* The checked way to walk a large JSON text in place. A profile is mostly long arrays of small numbers, of which
 * jansson would build a tree twenty times the size of the text; it also refuses the lone surrogates and stray bytes
 * that function names have.
 *
 * A fault is remembered, and after it nothing more is found: read a whole structure, then ask json_cursor_check once.
 * Each member or item that is announced must be consumed, by a take function, an enter function or json_skip. A copy of
 * a cursor is a bookmark. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/error.h"

#define LIMIT_JSON_NESTING 4096

struct json_cursor {
    struct span text;
    size_t offset;
    const char *fault;
    unsigned depth;
    bool at_first; /* of the innermost container */
    uint8_t is_object[LIMIT_JSON_NESTING / 8];
};

/* Whether the text starts as an object with a member does. For probes. */
bool json_starts_object(struct span text);
/* Whether the text has this string, quotes included, before a colon. For probes. */
bool json_has_key(struct span text, struct span quoted);

/* The first byte of the next value, which tells its type: one of `{["ntf`, or of a number. NUL at the end and after a
 * fault. */
char json_peek(struct json_cursor *json);
/* A null counts as an empty object or array, an empty string or 0. False if there is nothing to walk. */
bool json_enter_object(struct json_cursor *json);
bool json_enter_array(struct json_cursor *json);
/* These leave the container when they return false. The key is as written, with any escapes. */
bool json_next_member(struct json_cursor *json, struct span *key);
bool json_next_item(struct json_cursor *json);

/* Replaces the contents of `out`. A lone surrogate becomes U+FFFD. */
struct span json_take_string(struct json_cursor *json, struct buffer *out);
/* The number times 10^`decimals`, rounded; exact, since it never passes through floating point. Beyond 10^30 it is
 * a fault. */
__int128_t json_take_fixed(struct json_cursor *json, int decimals);
/* Beyond 64 bits it is a fault. */
int64_t json_take_integer(struct json_cursor *json);
void json_skip(struct json_cursor *json);
/* Skips the value, and returns a cursor at its start. */
struct json_cursor json_mark(struct json_cursor *json);
/* Consumes an object, and sets `found[i]` to the start of its member `names[i]`, or to json_absent. */
void json_find_members(struct json_cursor *json, const char *const *names, struct json_cursor *found, size_t count);
/* After the outermost value: anything more is a fault. */
void json_expect_end(struct json_cursor *json);

/* Records a fault of the caller's at this place, unless there is one. `fault` must outlive the cursor. */
void json_fail(struct json_cursor *json, const char *fault);
bool json_cursor_check(const struct json_cursor *json, struct error *error);

/* A cursor at a null, to stand for a member that has not been met. */
static inline struct json_cursor json_absent(void)
{
    return (struct json_cursor){.text = SPAN("null")};
}

/* How runtimes spell their functions, and the one name that each gets here whichever tool recorded it. */
#pragma once

#include "formats/core/buffer.h"

/* What V8 calls a piece of its code: "JS:*parse /app/lexer.js:12:3", "Builtin:ArrayMap". */
struct v8_name {
    enum {
        V8_FUNCTION,
        V8_PATTERN, /* a regular expression */
        V8_OWN,
    } kind;
    char tier; /* of a function: ~ interpreted, ^ baseline, + and * optimized; or 0 */
    struct span name, file;
    uint32_t line;
};

/* False if the text is not V8's. */
bool name_parse_v8(struct span text, struct v8_name *name);
/* An anonymous function is named after its place, or all of them would be one. */
void name_add_javascript(struct buffer *out, struct span name, struct span url, uint32_t line);
/* "java/util/Map" as Java's source spells it. A generated class loses the numbers that differ from run to run. */
void name_add_jvm_class(struct buffer *out, struct span class);
/* "void [App] Shop.Cart`1[System.Int32]::Add(int32)[Optimized]" gives "Shop.Cart`1.Add". False if the text is not
 * .NET's. Nothing is added for one of its stubs. */
bool name_add_dotnet(struct buffer *out, struct span text);

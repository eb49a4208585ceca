#include "formats/core/json/cursor.h"

#include "formats/core/text.h"

#define STRINGIFY(value) #value
#define TEXT_OF(value) STRINGIFY(value)

#define OVERFLOW_FAULT "a number overflows the limit of 64 bits"
#define LARGEST_FIXED ((__int128_t)1000000000000000 * 1000000000000000)

void json_fail(struct json_cursor *json, const char *fault)
{
    if (!json->fault)
        json->fault = json->offset < json->text.size ? fault : "the JSON is cut short; copy or record it again";
}

bool json_cursor_check(const struct json_cursor *json, struct error *error)
{
    return !json->fault || error_set(error, "at byte %zu: %s", json->offset, json->fault);
}

char json_peek(struct json_cursor *json)
{
    for (; !json->fault && json->offset < json->text.size; json->offset++) {
        char byte = json->text.data[json->offset];
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return byte;
    }
    return '\0';
}

static bool accept(struct json_cursor *json, struct span token)
{
    if (json_peek(json) != token.data[0] || !span_starts_with(span_after(json->text, json->offset), token))
        return false;
    json->offset += token.size;
    return true;
}

bool json_starts_object(struct span text)
{
    struct json_cursor json = {.text = text};
    return accept(&json, SPAN("{")) && json_peek(&json) == '"';
}

bool json_has_key(struct span text, struct span quoted)
{
    struct json_cursor json = {.text = text};
    for (const char *found; (found = span_find(span_after(text, json.offset), quoted));) {
        json.offset = (size_t)(found - text.data) + quoted.size;
        if (json_peek(&json) == ':')
            return true;
    }
    return false;
}

static bool enter(struct json_cursor *json, bool object)
{
    if (!accept(json, object ? SPAN("{") : SPAN("["))) {
        if (!accept(json, SPAN("null")))
            json_fail(json, object ? "expected a JSON object" : "expected a JSON array");
        return false;
    }
    if (json->depth == LIMIT_JSON_NESTING) {
        json_fail(json, "passes the JSON nesting limit of " TEXT_OF(LIMIT_JSON_NESTING) " levels");
        return false;
    }
    uint8_t *bits = &json->is_object[json->depth / 8], bit = (uint8_t)(1 << json->depth % 8);
    *bits = object ? *bits | bit : *bits & ~bit;
    json->depth++;
    json->at_first = true;
    return true;
}

bool json_enter_object(struct json_cursor *json)
{
    return enter(json, true);
}

bool json_enter_array(struct json_cursor *json)
{
    return enter(json, false);
}

static bool next(struct json_cursor *json, char closer)
{
    bool first = json->at_first;
    char byte = json_peek(json);
    json->at_first = false;
    if (byte == closer) {
        json->offset++;
        json->depth--;
        return false;
    }
    if (!first && byte == ',')
        json->offset++;
    else if (!first)
        json_fail(json, "expected a comma or a closing bracket in the JSON");
    return !json->fault;
}

bool json_next_item(struct json_cursor *json)
{
    return next(json, ']');
}

static struct span take_raw_string(struct json_cursor *json)
{
    if (!accept(json, SPAN("\""))) {
        json_fail(json, "expected a JSON string");
        return SPAN("");
    }
    const char *data = json->text.data;
    for (size_t start = json->offset, at = start; at < json->text.size; at += data[at] == '\\' ? 2 : 1) {
        if (data[at] == '"') {
            json->offset = at + 1;
            return (struct span){data + start, at - start};
        }
    }
    json->offset = json->text.size;
    json_fail(json, "a string does not end");
    return SPAN("");
}

bool json_next_member(struct json_cursor *json, struct span *key)
{
    if (!next(json, '}'))
        return false;
    *key = take_raw_string(json);
    if (!accept(json, SPAN(":")))
        json_fail(json, "expected a colon in the JSON");
    return !json->fault;
}

static bool take_code_unit(struct span *rest, uint64_t *unit)
{
    struct span digits = span_head(span_after(*rest, 2), 4);
    if (!span_starts_with(*rest, SPAN("\\u")) || digits.size < 4 || !span_take_hex(&digits, unit) || digits.size)
        return false;
    *rest = span_after(*rest, 6);
    return true;
}

/* `rest` starts with a backslash, and has a byte after it. */
static void take_escape(struct span *rest, struct buffer *out)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    uint64_t unit, low;
    if (!take_code_unit(rest, &unit)) {
        const char *letter = memchr(letters, rest->data[1], sizeof letters - 1);
        buffer_append(out, letter ? &meanings[letter - letters] : &rest->data[1], 1);
        *rest = span_after(*rest, 2);
        return;
    }
    struct span ahead = *rest;
    if ((unit & 0xfc00) == 0xd800 && take_code_unit(&ahead, &low) && (low & 0xfc00) == 0xdc00) {
        unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
        *rest = ahead;
    }
    text_add_code_point(out, unit >= 0xd800 && unit <= 0xdfff ? 0xfffd : (uint32_t)unit);
}

struct span json_take_string(struct json_cursor *json, struct buffer *out)
{
    out->size = 0;
    struct span rest = accept(json, SPAN("null")) ? SPAN("") : take_raw_string(json);
    for (const char *escape; (escape = memchr(rest.data, '\\', rest.size));) {
        buffer_add(out, span_between(rest.data, escape));
        rest = span_between(escape, span_end(rest));
        take_escape(&rest, out);
    }
    buffer_add(out, rest);
    return buffer_span(out);
}

/* `digits` times 10^`exponent`. */
struct number {
    __int128_t digits;
    int64_t exponent;
};

static bool take_digits(struct span *rest, struct number *number, bool fraction)
{
    size_t count = 0;
    for (; count < rest->size && rest->data[count] >= '0' && rest->data[count] <= '9'; count++) {
        bool fits = number->digits < LARGEST_FIXED;
        if (fits)
            number->digits = number->digits * 10 + (rest->data[count] - '0');
        number->exponent += !fits - fraction;
    }
    *rest = span_after(*rest, count);
    return count > 0;
}

static bool take_exponent(struct span *rest, struct number *number)
{
    if (!rest->size || (rest->data[0] != 'e' && rest->data[0] != 'E'))
        return true;
    *rest = span_after(*rest, 1);
    bool negative = span_take(rest, SPAN("-"));
    uint64_t exponent;
    span_take(rest, SPAN("+"));
    if (!span_take_decimal(rest, &exponent) || exponent > INT32_MAX)
        return false;
    number->exponent += negative ? -(int64_t)exponent : (int64_t)exponent;
    return true;
}

static struct number take_number(struct json_cursor *json)
{
    struct number number = {0};
    if (accept(json, SPAN("null")) || json->fault)
        return number;
    struct span rest = span_after(json->text, json->offset);
    bool negative = span_take(&rest, SPAN("-"));
    bool parsed = take_digits(&rest, &number, false) &&
                  (!span_take(&rest, SPAN(".")) || take_digits(&rest, &number, true)) && take_exponent(&rest, &number);
    json->offset = json->text.size - rest.size;
    if (!parsed)
        json_fail(json, "expected a JSON number");
    number.digits = !parsed ? 0 : negative ? -number.digits : number.digits;
    return number;
}

__int128_t json_take_fixed(struct json_cursor *json, int decimals)
{
    struct number number = take_number(json);
    __int128_t value = number.digits;
    int64_t shift = number.exponent + decimals;
    for (; shift < 0 && value; shift++)
        value = (value + (shift < -1 ? 0 : value < 0 ? -5 : 5)) / 10;
    for (; shift > 0 && value && value < LARGEST_FIXED && value > -LARGEST_FIXED; shift--)
        value *= 10;
    if (value < LARGEST_FIXED && value > -LARGEST_FIXED)
        return value;
    json_fail(json, OVERFLOW_FAULT);
    return 0;
}

int64_t json_take_integer(struct json_cursor *json)
{
    __int128_t value = json_take_fixed(json, 0);
    if (value >= -INT64_MAX && value <= INT64_MAX)
        return (int64_t)value;
    json_fail(json, OVERFLOW_FAULT);
    return 0;
}

/* Consumes a scalar, or enters a container. */
static void step_in(struct json_cursor *json)
{
    char byte = json_peek(json);
    if (byte == '{' || byte == '[')
        enter(json, byte == '{');
    else if (byte == '"')
        take_raw_string(json);
    else if (!accept(json, SPAN("true")) && !accept(json, SPAN("false")))
        take_number(json);
}

void json_skip(struct json_cursor *json)
{
    unsigned outer = json->depth;
    struct span key;
    step_in(json);
    while (json->depth > outer && !json->fault) {
        unsigned level = json->depth - 1;
        if (json->is_object[level / 8] >> level % 8 & 1 ? json_next_member(json, &key) : json_next_item(json))
            step_in(json);
    }
}

struct json_cursor json_mark(struct json_cursor *json)
{
    struct json_cursor mark = *json;
    json_skip(json);
    return mark;
}

void json_find_members(struct json_cursor *json, const char *const *names, struct json_cursor *found, size_t count)
{
    for (size_t i = 0; i < count; i++)
        found[i] = json_absent();
    struct span key;
    for (bool entered = json_enter_object(json); entered && json_next_member(json, &key); json_skip(json))
        for (size_t i = 0; i < count; i++)
            if (span_equal(key, span_of(names[i])))
                found[i] = *json;
}

void json_expect_end(struct json_cursor *json)
{
    json_peek(json);
    if (json->offset < json->text.size)
        json_fail(json, "there is more after the end of the JSON; give each profile as a file of its own");
}

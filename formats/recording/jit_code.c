#include "formats/recording/jit_code.h"

#include "formats/core/bisect.h"
#include "formats/core/cursor.h"

void jit_draft_deinit(struct jit_draft *draft)
{
    buffer_deinit(&draft->places);
    buffer_deinit(&draft->scopes);
    buffer_deinit(&draft->texts);
    buffer_deinit(&draft->bytes);
    buffer_deinit(&draft->tables);
    map_deinit(&draft->known_scopes);
    *draft = (struct jit_draft){0};
}

static uint32_t add_text(struct jit_draft *draft, struct span text)
{
    size_t before = draft->texts.size;
    buffer_add(&draft->texts, text);
    buffer_add_byte(&draft->texts, '\0');
    struct span texts = buffer_span(&draft->texts);
    size_t first = (size_t)(span_find(texts, span_after(texts, before)) - texts.data);
    if (first + text.size < before)
        draft->texts.size = before;
    return (uint32_t)first;
}

uint32_t jit_draft_add_scope(struct jit_draft *draft, uint32_t caller, struct span name, struct span file,
                             uint32_t line)
{
    struct jit_scope scope = {caller + 1, line, add_text(draft, name), add_text(draft, file)};
    uint64_t key = map_hash((uint64_t)scope.caller << 32 | line) ^ ((uint64_t)scope.name << 32 | scope.file);
    uint64_t *known = map_slot(&draft->known_scopes, key);
    if (!*known || memcmp(draft->scopes.data + (*known - 1) * sizeof scope, &scope, sizeof scope) != 0) {
        buffer_append(&draft->scopes, &scope, sizeof scope);
        *known = draft->scopes.size / sizeof scope;
    }
    return (uint32_t)*known - 1;
}

void jit_draft_add_place(struct jit_draft *draft, uint32_t offset, uint32_t scope)
{
    struct jit_place last = {0};
    if (draft->places.size)
        memcpy(&last, draft->places.data + draft->places.size - sizeof last, sizeof last);
    if (scope != last.scope && offset >= last.offset)
        buffer_append(&draft->places, &(struct jit_place){offset, scope}, sizeof last);
}

void jit_draft_write(const struct jit_draft *draft, struct buffer *out)
{
    struct jit_head head = draft->head;
    const struct buffer *parts[] = {&draft->places, &draft->scopes, &draft->texts, &draft->bytes, &draft->tables};
    uint32_t *sizes[] = {&head.places_size, &head.scopes_size, &head.texts_size, &head.bytes_size, &head.tables_size};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *sizes[i] = parts[i]->size <= JIT_LARGEST_PART ? (uint32_t)parts[i]->size : 0;
    buffer_append(out, &head, sizeof head);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_append(out, parts[i]->data, *sizes[i]);
}

bool jit_code_take(struct span *rest, struct jit_code *code)
{
    if (rest->size < sizeof code->head)
        return false;
    struct cursor cursor = cursor_over(*rest);
    memcpy(&code->head, cursor_bytes(&cursor, sizeof code->head).data, sizeof code->head);
    code->places = cursor_bytes(&cursor, code->head.places_size);
    code->scopes = cursor_bytes(&cursor, code->head.scopes_size);
    code->texts = cursor_bytes(&cursor, code->head.texts_size);
    code->bytes = cursor_bytes(&cursor, code->head.bytes_size);
    code->tables = cursor_bytes(&cursor, code->head.tables_size);
    if (!cursor.failed)
        *rest = span_after(*rest, cursor.offset);
    return !cursor.failed;
}

static struct jit_place place_at(const struct jit_code *code, size_t index)
{
    struct jit_place place;
    memcpy(&place, code->places.data + index * sizeof place, sizeof place);
    return place;
}

uint32_t jit_code_place(const struct jit_code *code, uint64_t offset)
{
    size_t before = BISECT(code->places.size / sizeof(struct jit_place), i, place_at(code, i).offset <= offset);
    return before ? place_at(code, before - 1).scope : 0;
}

bool jit_code_scope(const struct jit_code *code, uint32_t number, struct jit_scope *scope)
{
    if (number >= code->scopes.size / sizeof *scope)
        return false;
    memcpy(scope, code->scopes.data + number * sizeof *scope, sizeof *scope);
    return scope->caller <= number;
}

struct span jit_code_text(const struct jit_code *code, uint32_t offset)
{
    struct cursor cursor = cursor_over(span_after(code->texts, offset));
    return cursor_text(&cursor, cursor_left(&cursor));
}

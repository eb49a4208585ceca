#include "collect/runtimes/jvm/method.h"

#include <stdlib.h>

#include "formats/core/bisect.h"

enum {
    HAS_LINES = 1,
    LONG_STEP = 0xff,
    LONGEST_SYMBOL = 4096,
    MOST_LINES = 1 << 16,
};

static void add_symbol(const struct jvm_layout *layout, struct remote *remote, uint64_t symbol, struct buffer *out)
{
    size_t size = remote_number(remote, symbol + layout->at[SYMBOL_LENGTH], sizeof(uint16_t));
    remote->failed |= size == 0 || size > LONGEST_SYMBOL;
    remote_append(remote, symbol + layout->at[SYMBOL_TEXT], size, out);
}

static void add_constant(const struct jvm_layout *layout, struct remote *remote, uint64_t pool, uint64_t index,
                         struct buffer *out)
{
    remote->failed |= index >= remote_number(remote, pool + layout->at[POOL_LENGTH], sizeof(uint32_t));
    add_symbol(layout, remote, remote_word(remote, pool + layout->at[POOL_SIZE] + index * sizeof(uint64_t)), out);
}

static int compare_lines(const void *left, const void *right)
{
    const struct method_line *a = left, *b = right;
    return COMPARE(a->bytecode, b->bytecode) ?: COMPARE(a->line, b->line);
}

static uint32_t take_step(const struct jvm_layout *layout, struct remote *remote, uint64_t *address)
{
    uint32_t number = structures_take_number(layout, remote, address);
    return number >> 1 ^ -(number & 1);
}

/* A byte has a step of the bytecode in five bits and one of the line in three; or says that two numbers follow. */
static void read_lines(struct method *method, const struct jvm_layout *layout, struct remote *remote, uint64_t address,
                       uint64_t end)
{
    struct method_line last = {0};
    for (uint32_t byte;
         address < end && method->lines.count < MOST_LINES && (byte = (uint32_t)remote_number(remote, address++, 1));) {
        last.bytecode += byte == LONG_STEP ? take_step(layout, remote, &address) : byte >> 3;
        last.line += byte == LONG_STEP ? take_step(layout, remote, &address) : byte & 7;
        ARRAY_PUSH(&method->lines, last);
    }
    memory_sort(method->lines.items, method->lines.count, sizeof last, compare_lines);
}

bool method_read(struct method *method, const struct jvm_layout *layout, struct remote *remote, uint64_t address)
{
    const uint64_t *at = layout->at;
    uint64_t body = remote_word(remote, address + at[METHOD_BODY]);
    uint64_t pool = remote_word(remote, body + at[BODY_POOL]);
    method->bytecodes = body + at[BODY_SIZE];
    add_symbol(layout, remote, remote_word(remote, remote_word(remote, pool + at[POOL_CLASS]) + at[CLASS_NAME]),
               &method->name);
    uint64_t file = remote_number(remote, pool + at[POOL_FILE], sizeof(uint16_t));
    if (file) {
        struct span class = buffer_span(&method->name);
        buffer_add(&method->file, span_head(class, class.size - span_basename(class).size));
        add_constant(layout, remote, pool, file, &method->file);
    }
    buffer_add_byte(&method->name, '.');
    add_constant(layout, remote, pool, remote_number(remote, body + at[BODY_NAME], sizeof(uint16_t)), &method->name);
    if (remote_number(remote, body + at[BODY_FLAGS], 1) & HAS_LINES)
        read_lines(method, layout, remote,
                   method->bytecodes + remote_number(remote, body + at[BODY_CODE_SIZE], sizeof(uint16_t)),
                   body + remote_number(remote, body + at[BODY_WORDS], sizeof(uint32_t)) * sizeof(uint64_t));
    return !remote->failed;
}

void method_deinit(struct method *method)
{
    buffer_deinit(&method->name);
    buffer_deinit(&method->file);
    free(method->lines.items);
}

uint32_t method_line_at(const struct method *method, uint32_t bytecode)
{
    size_t before = BISECT(method->lines.count, i, method->lines.items[i].bytecode <= bytecode);
    return before ? method->lines.items[before - 1].line : 0;
}

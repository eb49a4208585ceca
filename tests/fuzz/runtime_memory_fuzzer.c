/* collect's readers of CPython, V8 and HotSpot, on memory that makes no sense. The process that they read is this one.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/runtimes/jvm/code_cache.h"
#include "collect/runtimes/node/inlining.h"
#include "collect/runtimes/python/codes.h"
#include "tests/fuzz/fuzzer.h"

#define BASE UINT64_C(0x20000000)

enum {
    WORDS = 1024,
    SIZE = WORDS * sizeof(uint64_t)
};

/* Two bytes of the input give a word, so that many words point to others. */
static void fill(uint64_t *words, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t pair = 2 * i + 1 < size ? data[2 * i] | data[2 * i + 1] << 8 : 0, value = pair >> 2;
        uint64_t kinds[] = {value, value << 32, BASE + value % SIZE, value * 0x0101010101010101U};
        words[i] = kinds[pair & 3];
    }
}

static void read_python(struct remote *remote, uint32_t minor_version)
{
    static struct frame_walk walk;
    struct interpreter interpreter = {.runtime = BASE, .code_type = BASE};
    if (layout_find(&interpreter.layout, 0x030000f0 | minor_version << 16, remote, BASE))
        return;
    uint64_t thread = frames_find_thread(&interpreter, remote, BASE, 0);
    remote->failed = false;
    struct codes *codes = codes_create();
    if (frames_walk(&walk, &interpreter.layout, remote, thread ?: BASE))
        codes_identify(codes, &interpreter, getpid(), remote, &walk);
    codes_destroy(codes);
}

static void check(struct jit_draft *draft)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    jit_draft_write(draft, &text);
    struct span rest = buffer_span(&text);
    struct jit_code code;
    if (!jit_code_take(&rest, &code) || rest.size)
        abort();
    jit_draft_deinit(draft);
}

static void read_v8(struct followed *process, bool is_old)
{
    struct v8_heap heap = {.values = {is_old ? 10 : 13, is_old ? 2 : 6, !is_old, 2, 3, 4}};
    struct perf_map map = {.temporary.fd = -1};
    code_index_add(&map.bytecodes, BASE + SIZE / 2, 64, SPAN("JS:~g a.js:2"));
    struct jit_draft draft = {.head.size = 256};
    inlining_add(&heap, process, &map, code_index_add(&map.codes, BASE + 32, 256, SPAN("JS:*f a.js:1")), &draft);
    check(&draft);
    perf_map_deinit(&map);
    v8_heap_deinit(&heap);
}

static void read_jvm(struct remote *remote, bool is_old)
{
    struct jvm_layout layout = {.version = is_old ? 17 : 21};
    structures_read(&(struct jvm_layout){0}, remote, BASE, BASE + 8);
    for (size_t field = 0; field < JVM_FIELDS; field++)
        layout.at[field] = field % 20 * sizeof(uint64_t);
    layout.at[CACHE_HEAPS] = BASE;
    layout.at[PLACE_SIZE] = 16;
    layout.at[PLACE_OFFSET] = 0;
    layout.at[PLACE_SCOPE] = 4;
    remote->failed = false;
    uint64_t blob = code_cache_find(&layout, remote, BASE + SIZE / 2);
    remote->failed = false;
    struct jit_draft draft = {0};
    code_cache_describe(&layout, remote, blob ?: BASE, &draft);
    check(&draft);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct followed process;
    char *memory =
        mmap((void *)BASE, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (memory != (void *)BASE)
        abort();
    fill((uint64_t *)memory, data, size);
    memcpy(memory + SIZE - 32, "nmethod", sizeof "nmethod");
    process.pid = getpid();
    remote_init(&process.remote, process.pid);
    if (size % 3 == 0)
        read_python(&process.remote, 9 + size / 3 % 6);
    else if (size % 3 == 1)
        read_v8(&process, size / 3 % 2);
    else
        read_jvm(&process.remote, size / 3 % 2);
    munmap(memory, SIZE);
    return 0;
}

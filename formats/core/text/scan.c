#include "formats/core/text/scan.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    BLOCK = 64,
    STRETCH = 128 * BLOCK, /* scanned between two checks for room */
    UNROLLED = 4,
    FETCHED_AHEAD = 2048, /* the processor does not do so across pages */
};

typedef uint32_t *scanner(const char *text, size_t at, size_t end, char byte, uint32_t *out);

static uint32_t *scan_portable(const char *text, size_t at, size_t end, char byte, uint32_t *out)
{
    for (const char *found; at < end && (found = memchr(text + at, byte, end - at)); at = *out++ + 1)
        *out = (uint32_t)(found - text);
    return out;
}

#ifdef __x86_64__
/* Writes UNROLLED positions whether or not there are that many: a loop over the bits would mispredict on each block. */
static inline __attribute__((always_inline)) uint32_t *add_positions(uint32_t *out, size_t at, uint64_t bits)
{
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 4
        for (int i = 0; i < UNROLLED; i++) {
            out[i] = (uint32_t)at + (uint32_t)__builtin_ctzll(bits | 1ULL << 63);
            bits &= bits - 1;
        }
        out += UNROLLED;
    } while (bits);
    return end;
}

static uint32_t *scan_sse2(const char *text, size_t at, size_t end, char byte, uint32_t *out)
{
    __m128i wanted = _mm_set1_epi8(byte);
    for (; at + BLOCK <= end; at += BLOCK) {
        uint64_t bits = 0;
        for (int part = 0; part < BLOCK; part += 16) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)(text + at + part));
            bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, wanted)) << part;
        }
        out = add_positions(out, at, bits);
    }
    return scan_portable(text, at, end, byte, out);
}

__attribute__((target("avx2,bmi,popcnt"))) static uint32_t *scan_avx2(const char *text, size_t at, size_t end,
                                                                      char byte, uint32_t *out)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    for (; at + BLOCK <= end; at += BLOCK) {
        __builtin_prefetch((const void *)((uintptr_t)text + at + FETCHED_AHEAD));
        __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(text + at)), wanted);
        __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(text + at + 32)), wanted);
        out = add_positions(out, at, (uint64_t)_mm256_movemask_epi8(high) << 32 | (uint32_t)_mm256_movemask_epi8(low));
    }
    return scan_portable(text, at, end, byte, out);
}

static scanner *const scanners[] = {scan_portable, scan_sse2, scan_avx2};

enum scan_method scan_best_method(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? SCAN_AVX2 : SCAN_SSE2;
}
#else
static scanner *const scanners[] = {scan_portable};

enum scan_method scan_best_method(void)
{
    return SCAN_PORTABLE;
}
#endif

void scan_for_byte(enum scan_method method, struct span text, char byte, position_list *positions)
{
    positions->count = 0;
    for (size_t at = 0; at < text.size; at += STRETCH) {
        ARRAY_RESERVE(positions, positions->count + STRETCH + UNROLLED);
        size_t end = span_head(text, at + STRETCH).size;
        uint32_t *out = scanners[method](text.data, at, end, byte, positions->items + positions->count);
        positions->count = (size_t)(out - positions->items);
    }
    ARRAY_PUSH(positions, (uint32_t)text.size);
}

/* What one input may ask of the tools. Each is far above real use, and the error for passing it names it. */
#pragma once

#include <stddef.h>

#define LIMIT_LINE_BYTES ((size_t)64 << 20)
#define LIMIT_STACK_DEPTH ((size_t)1000000)
#define LIMIT_STACK_DEPTH_MESSAGE "a stack is deeper than the limit of 1,000,000 frames"
#define LIMIT_DISTINCT_FRAMES ((size_t)4000000)
#define LIMIT_STACK_NODES ((size_t)1 << 30)
/* JSON and protobuf, after decompression. */
#define LIMIT_WHOLE_INPUT_BYTES ((size_t)256 << 20)
/* A recording's embedded files may unpack to this, and so many times their own size on top. */
#define LIMIT_EMBEDDED_BYTES ((size_t)512 << 20)
#define LIMIT_EMBEDDED_RATIO 64
/* Digits kept after the point of a fractional weight. */
#define LIMIT_WEIGHT_DECIMALS 9

/* The COMPRESSED records of one file hold one zstd stream of plain records. A plain record may begin in one and end in
 * the next. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/error.h"

/* Starts zeroed. */
struct inflater {
    struct ZSTD_DCtx_s *zstd;
    struct buffer inflated; /* what is left is the start of a record */
};

/* `record` is as long as its header says, which may be less than a header. */
typedef bool inflater_receiver(void *context, struct span record, struct error *error);

void inflater_deinit(struct inflater *inflater);
bool inflater_add(struct inflater *inflater, struct span data, inflater_receiver *receiver, void *context,
                  struct error *error);

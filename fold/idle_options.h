/* Options that did nothing for any input. They are warned of and not refused, since a script may give the same ones for
 * inputs of every kind. */
#pragma once

#include "fold/flags.h"

/* What the inputs have offered the options so far. */
enum input_offer {
    OFFER_RECORDING = 1 << 0,
    OFFER_SEARCH = 1 << 1,  /* binaries were looked for */
    OFFER_SYMBOLS = 1 << 2, /* names were cleaned */
    OFFER_PERF_SCRIPT = 1 << 3,
    OFFER_SCRIPT_TEXT = 1 << 4,
    OFFER_INLINE = 1 << 5, /* --inline had something to work on */
    OFFER_LINES = 1 << 6,
    OFFER_ADDRESSES = 1 << 7,
    OFFER_NO_COMMAND = 1 << 8, /* its stacks may not begin with a command */
};

/* Of a profile that is read, named and shaped. */
unsigned idle_options_offers(const struct fold_flags *flags, const struct format *format, const struct profile *profile,
                             bool has_searched);
void idle_options_warn(const struct fold_flags *flags, unsigned offers);

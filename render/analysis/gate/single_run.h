/* What one run a side cannot tell from a change, because identical runs now and then differ in the same way. */
#pragma once

#include "render/analysis/gate/verdict.h"

/* Whether the machine's load could have changed a time so much. False where the drift is measured or stated. */
bool single_run_load_explains(const struct comparison *comparison, struct change change);
/* Why a finding that is beyond the assumed noise may still be chance, as a clause; or NULL. */
const char *single_run_doubt(const struct comparison *comparison, const struct finding *finding);

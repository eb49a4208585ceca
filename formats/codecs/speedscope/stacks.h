/* Reads the stacks of one of a speedscope file's profiles. */
#pragma once

#include "formats/core/json/cursor.h"
#include "formats/model/transform.h"
#include "formats/reading/importer.h"

struct speedscope_part {
    string_id name;
    struct unit unit; /* its name lives as long as the profile */
    metric_id metric;
    bool evented;
    struct json_cursor samples, weights, events, end_value;
};

/* `frames` is the file's shared table. */
bool speedscope_read_stacks(struct importer *importer, const struct frame_list *frames, struct speedscope_part *part);

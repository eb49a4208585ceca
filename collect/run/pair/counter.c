#include "collect/run/pair/counter.h"

#include <unistd.h>

#include "collect/engines/perf/access.h"

int counter_open(uint32_t type, uint64_t config, pid_t process)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = type,
                                   .config = config,
                                   .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                                   .disabled = 1,
                                   .enable_on_exec = 1,
                                   .inherit = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    return access_open(&attr, process, -1, 0);
}

uint64_t counter_finish(int counter)
{
    struct {
        uint64_t value, enabled, running;
    } reading;
    if (counter < 0)
        return 0;
    bool is_exact = read(counter, &reading, sizeof reading) == sizeof reading && reading.running == reading.enabled;
    close(counter);
    return is_exact ? reading.value : 0;
}

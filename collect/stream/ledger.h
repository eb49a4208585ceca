/* Balances a recording against the CPU time that the kernel charges to its processes, whatever the engine.
 *
 *     a process's CPU clock  -  the weights of its samples  =  what it is owed
 *
 * What is owed is written as gaps (FACT_GAP), under the process's name: first as lost, as far as samples were lost;
 * then as kernel time, as far as the kernel says that there was some which the engine may not sample; and the rest as
 * unsampled. A process takes its clock with it when it ends, and its time goes to the parent that waits for it. That
 * total is exact; its division among the ended processes goes by how long each lived after its last reading. */
#pragma once

#include "collect/stream/stream.h"

struct ledger;

struct ledger *ledger_create(void);
void ledger_destroy(struct ledger *ledger);
/* Says which samples weigh CPU time. Without such an event, the ledger only adds up the kernel's time. */
void ledger_add_event(struct ledger *ledger, const struct perf_event_attr *attr, uint64_t period, const uint64_t *ids,
                      size_t id_count);
/* Processes that run already are charged from now on, and any other from its birth. */
void ledger_begin(struct ledger *ledger, const struct target *target);
void ledger_set_paused(struct ledger *ledger, bool paused);
/* Takes in the records of a round, and appends to them the gaps that are certain by now. */
void ledger_add_round(struct ledger *ledger, struct buffer *round, struct run_totals totals);
/* Appends all that is owed, for the end of a file. */
void ledger_settle(struct ledger *ledger, struct buffer *out, struct run_totals totals);
/* The time in the kernel that was not sampled for want of privileges. */
uint64_t ledger_unseen_kernel_ns(const struct ledger *ledger);

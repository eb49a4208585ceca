#include "collect/stream/ledger.h"

#include <stdlib.h>

#include "collect/stream/records.h"
#include "collect/system/clock.h"
#include "collect/target/cpu_time.h"
#include "formats/core/interner.h"
#include "formats/core/map.h"

/* Clocks are read this often, and less often for each so many processes. */
#define READING_NS (15 * NS_PER_MS)
#define PROCESSES_PER_READING 50
/* An engine may pay for time late. What stays owed for this long will not be paid. */
#define PATIENCE_NS (250 * NS_PER_MS)
/* Every run misses a little at its start and end. Less than one part in so many is not worth a frame. */
#define NEGLIGIBLE_PART 200
#define SMALLEST_EARLY_GAP_NS (10 * NS_PER_MS)

/* A live process, or all the ended ones of one name. */
struct account {
    uint32_t pid, name;
    bool has_ended;
    int64_t owed;
    int64_t overdue; /* the least that was owed at any time since the last deadline */
    uint64_t clock, charged;
    struct cpu_usage usage; /* at the last reading */
    uint64_t unread_since;  /* the time of its birth, or of a reading that found it busy; else 0 */
    uint64_t unread_ns;     /* from then to its end */
    bool was_read;
    unsigned failed_readings;
};

struct ledger {
    const struct target *target; /* NULL until there are processes to follow */
    struct map event_ids;
    uint64_t event, period;
    size_t period_offset; /* in a sample; 0 where it has none */

    ARRAY(struct account *) accounts;
    struct map by_pid, ended_by_name;
    struct interner names;
    struct account *program; /* stays, whatever becomes of its process */

    bool is_paused, misses_kernel;
    uint64_t next_reading, next_deadline;
    uint64_t start_time; /* on CLOCK_BOOTTIME */
    /* The sums of the accounts' usage: the highest so far, and their growth while not paused. */
    struct cpu_usage highest, used;
    uint64_t lost_samples, lost_ns;
    uint64_t sampled, booked[GAP_KINDS];
};

struct ledger *ledger_create(void)
{
    return memory_alloc(1, sizeof(struct ledger));
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    for (size_t i = 0; i < ledger->accounts.count; i++)
        free(ledger->accounts.items[i]);
    free(ledger->accounts.items);
    map_deinit(&ledger->event_ids);
    map_deinit(&ledger->by_pid);
    map_deinit(&ledger->ended_by_name);
    interner_deinit(&ledger->names);
    free(ledger);
}

void ledger_add_event(struct ledger *ledger, const struct perf_event_attr *attr, uint64_t period, const uint64_t *ids,
                      size_t id_count)
{
    for (size_t i = 0; i < id_count; i++)
        *map_slot(&ledger->event_ids, ids[i]) = 1;
    ledger->event = ids[0];
    ledger->period = period;
    ledger->period_offset = records_period_offset(attr);
}

static struct account *account_of(struct ledger *ledger, uint32_t pid)
{
    uint64_t *slot = map_slot(&ledger->by_pid, pid);
    if (!*slot) {
        struct account *account = memory_alloc(1, sizeof *account);
        account->pid = pid;
        account->name = ledger->program ? ledger->program->name : 0;
        ARRAY_PUSH(&ledger->accounts, account);
        *slot = (uintptr_t)account;
    }
    return (struct account *)(uintptr_t)*slot;
}

static void charge(struct account *account, uint64_t cpu_ns)
{
    account->charged += cpu_ns;
    account->owed += (int64_t)cpu_ns;
}

/* Adds it to the account of its name, or makes it that. Returns whether it is still needed. */
static bool close_account(struct ledger *ledger, struct account *account)
{
    map_remove(&ledger->by_pid, account->pid);
    account->has_ended = true;
    uint64_t *slot = map_slot(&ledger->ended_by_name, account->name);
    struct account *all = (struct account *)(uintptr_t)*slot;
    if (!all) {
        *slot = (uintptr_t)account;
        return true;
    }
    all->pid = account->pid;
    all->owed += account->owed;
    all->charged += account->charged;
    all->unread_ns += account->unread_ns;
    return false;
}

static void read_clock(struct ledger *ledger, struct account *account)
{
    uint64_t clock;
    if (!cpu_time_of_process(ledger->target, (pid_t)account->pid, &clock)) {
        account->failed_readings++;
        account->usage = (struct cpu_usage){0}; /* it is in its parent's now */
        return;
    }
    bool has_run = clock != account->clock;
    account->unread_since = has_run ? clock_read(CLOCK_MONOTONIC) : 0;
    if (!has_run && account != ledger->program)
        return;
    uint64_t birth = cpu_time_read_usage(ledger->target, (pid_t)account->pid, clock, &account->usage);
    if (!account->was_read && account != ledger->program && birth < ledger->start_time) {
        ledger->highest.all_ns += account->usage.all_ns;
        ledger->highest.kernel_ns += account->usage.kernel_ns;
    } else if (!ledger->is_paused) {
        charge(account, counter_growth(account->clock, clock));
    }
    account->clock = clock;
    account->was_read = true;
}

static void follow_sum(const struct ledger *ledger, uint64_t sum, uint64_t *highest, uint64_t *used)
{
    uint64_t growth = counter_growth(*highest, sum);
    *highest += growth;
    *used += ledger->is_paused ? 0 : growth;
}

/* The last samples of a process may come a round after its end, so its account is kept open until then. Parents are
 * read before their children, so the time of a child that is reaped meanwhile is not seen twice. */
static void read_clocks(struct ledger *ledger, unsigned failures_to_close)
{
    struct cpu_usage sum = {0};
    size_t kept = 0;
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        struct account *account = ledger->accounts.items[i];
        if (!account->has_ended)
            read_clock(ledger, account);
        sum.all_ns += account->usage.all_ns;
        sum.kernel_ns += account->usage.kernel_ns;
        bool is_over =
            !account->has_ended && account->failed_readings >= failures_to_close && account != ledger->program;
        if (is_over && !close_account(ledger, account))
            free(account);
        else
            ledger->accounts.items[kept++] = account;
    }
    ledger->accounts.count = kept;
    follow_sum(ledger, sum.all_ns, &ledger->highest.all_ns, &ledger->used.all_ns);
    follow_sum(ledger, sum.kernel_ns, &ledger->highest.kernel_ns, &ledger->used.kernel_ns);
}

void ledger_begin(struct ledger *ledger, const struct target *target)
{
    if (target->scope == SCOPE_SYSTEM)
        return;
    ledger->target = target;
    if (target->scope == SCOPE_PROGRAM) {
        struct span name = span_head(span_basename(span_of(target->command[0])), RECORDS_NAME_SIZE - 1);
        ledger->program = account_of(ledger, (uint32_t)target->child);
        ledger->program->name = interner_add(&ledger->names, name);
        ledger->start_time = cpu_time_read_usage(target, target->child, 0, &(struct cpu_usage){0});
        return;
    }
    for (size_t i = 0; i < target->pids.count; i++)
        account_of(ledger, (uint32_t)target->pids.items[i]);
    ledger->start_time = clock_read(CLOCK_BOOTTIME);
    read_clocks(ledger, UINT32_MAX);
}

void ledger_set_paused(struct ledger *ledger, bool paused)
{
    if (ledger->target)
        read_clocks(ledger, UINT32_MAX);
    ledger->is_paused = paused;
}

static void take_sample(struct ledger *ledger, const struct sample_head *sample)
{
    if (!map_get(&ledger->event_ids, sample->id))
        return;
    uint64_t weight = ledger->period;
    if (ledger->period_offset)
        memcpy(&weight, (const char *)sample + ledger->period_offset, sizeof weight);
    account_of(ledger, sample->pid)->owed -= (int64_t)weight;
    ledger->sampled += weight;
}

static void take_record(struct ledger *ledger, const struct perf_event_header *record)
{
    const struct comm_record *comm = (const void *)record;
    const struct task_record *task = (const void *)record;
    if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(ledger, (const void *)record);
    } else if (record->type == PERF_RECORD_COMM) {
        struct account *account = account_of(ledger, comm->pid);
        if (comm->tid == comm->pid)
            account->name = interner_add(&ledger->names, span_of(comm->name));
    } else if (record->type == PERF_RECORD_FORK && !map_get(&ledger->by_pid, task->pid)) {
        const struct account *parent = (const void *)(uintptr_t)map_get(&ledger->by_pid, task->parent_pid);
        struct account *child = account_of(ledger, task->pid);
        child->name = parent ? parent->name : child->name;
        child->unread_since = records_trailer(record)->time;
    } else if (record->type == PERF_RECORD_EXIT && task->pid == task->tid && !ledger->is_paused) {
        struct account *account = (void *)(uintptr_t)map_get(&ledger->by_pid, task->pid);
        if (account && account->unread_since && account != ledger->program)
            account->unread_ns = counter_growth(account->unread_since, records_trailer(record)->time);
    }
}

static void book(struct ledger *ledger, struct account *account, enum gap_kind kind, uint64_t ns, struct buffer *out)
{
    if (ns == 0)
        return;
    perf_write_gap(out, (struct perf_origin){account->pid, account->pid, clock_read(CLOCK_MONOTONIC)}, ledger->event,
                   kind, interner_text(&ledger->names, account->name), ns);
    account->owed -= (int64_t)ns;
    account->overdue -= (int64_t)ns;
    ledger->booked[kind] += ns;
}

static uint64_t owed_to(const struct account *account)
{
    return account->owed > 0 ? (uint64_t)account->owed : 0;
}

static uint64_t owed_to_all(const struct ledger *ledger)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < ledger->accounts.count; i++)
        sum += owed_to(ledger->accounts.items[i]);
    return sum;
}

static uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return (uint64_t)((__uint128_t)amount * part / whole);
}

/* Books up to `most` among the accounts, by what each is owed; nothing if that comes to less than `least`. */
static uint64_t share_out(struct ledger *ledger, enum gap_kind kind, uint64_t most, uint64_t least, struct buffer *out)
{
    uint64_t owed = owed_to_all(ledger), amount = most < owed ? most : owed;
    if (amount == 0 || amount < least)
        return 0;
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        struct account *account = ledger->accounts.items[i];
        book(ledger, account, kind, part_of(amount, owed_to(account), owed), out);
    }
    return amount;
}

/* Books what has a known cause, up to `most`, and returns how much that was. */
static uint64_t book_explained(struct ledger *ledger, struct run_totals totals, uint64_t most, uint64_t least,
                               struct buffer *out)
{
    ledger->lost_ns += counter_growth(ledger->lost_samples, totals.lost) * (totals.period ?: ledger->period);
    ledger->lost_samples = totals.lost;
    uint64_t lost = counter_growth(ledger->booked[GAP_LOST], ledger->lost_ns);
    uint64_t kernel = counter_growth(ledger->booked[GAP_KERNEL], ledger_unseen_kernel_ns(ledger));
    lost = share_out(ledger, GAP_LOST, lost < most ? lost : most, least, out);
    return lost + share_out(ledger, GAP_KERNEL, kernel < most - lost ? kernel : most - lost, least, out);
}

static void book_overdue(struct ledger *ledger, uint64_t now, struct buffer *out)
{
    bool is_deadline = now >= ledger->next_deadline;
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        struct account *account = ledger->accounts.items[i];
        account->overdue = account->owed < account->overdue ? account->owed : account->overdue;
        if (!is_deadline)
            continue;
        /* The kernel's time is told in ticks, and late. */
        int64_t certain = account->overdue - (int64_t)(ledger->misses_kernel ? 2 * SMALLEST_EARLY_GAP_NS : 0);
        if (certain >= (int64_t)SMALLEST_EARLY_GAP_NS && certain >= (int64_t)(account->charged / NEGLIGIBLE_PART))
            book(ledger, account, GAP_UNSAMPLED, (uint64_t)certain, out);
        account->overdue = account->owed;
    }
    if (is_deadline)
        ledger->next_deadline = now + PATIENCE_NS;
}

void ledger_add_round(struct ledger *ledger, struct buffer *round, struct run_totals totals)
{
    ledger->misses_kernel = totals.misses_kernel;
    if (!ledger->target || (!ledger->event && !ledger->misses_kernel))
        return;
    struct span rest = buffer_span(round);
    for (const struct perf_event_header *record; (record = records_next(&rest));)
        take_record(ledger, record);
    uint64_t now = clock_read(CLOCK_MONOTONIC);
    if (now < ledger->next_reading)
        return;
    ledger->next_reading = now + READING_NS * (1 + ledger->accounts.count / PROCESSES_PER_READING);
    /* By the reading before, whose samples have all come. */
    if (ledger->event) {
        book_explained(ledger, totals, UINT64_MAX, SMALLEST_EARLY_GAP_NS, round);
        book_overdue(ledger, now, round);
    }
    read_clocks(ledger, 2);
}

/* How much of the time that no clock showed may be its. */
static uint64_t claim_of(const struct account *account)
{
    return counter_growth(account->owed < 0 ? (uint64_t)-account->owed : 0, account->unread_ns);
}

/* What no ended process can have used is the program's, or the first process's. */
static void charge_surplus(struct ledger *ledger, uint64_t surplus)
{
    uint64_t claims = 0;
    for (size_t i = 0; i < ledger->accounts.count; i++)
        claims += claim_of(ledger->accounts.items[i]);
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        struct account *account = ledger->accounts.items[i];
        uint64_t claim = claim_of(account);
        account->owed = (int64_t)owed_to(account);
        account->unread_ns = 0;
        charge(account, claims > surplus ? part_of(surplus, claim, claims) : claim + (i ? 0 : surplus - claims));
    }
}

void ledger_settle(struct ledger *ledger, struct buffer *out, struct run_totals totals)
{
    const struct target *target = ledger->target;
    if (!target || (!ledger->event && !ledger->misses_kernel))
        return;
    read_clocks(ledger, 1);
    if (!ledger->event)
        return;
    uint64_t paid = ledger->sampled;
    for (size_t kind = 0; kind < GAP_KINDS; kind++)
        paid += ledger->booked[kind];
    charge_surplus(ledger, counter_growth(paid + owed_to_all(ledger), ledger->used.all_ns));
    uint64_t due = owed_to_all(ledger);
    uint64_t least = (paid + due) / NEGLIGIBLE_PART;
    due -= book_explained(ledger, totals, due, least, out);
    share_out(ledger, GAP_UNSAMPLED, due, least, out);
}

uint64_t ledger_unseen_kernel_ns(const struct ledger *ledger)
{
    return ledger->misses_kernel ? ledger->used.kernel_ns : 0;
}

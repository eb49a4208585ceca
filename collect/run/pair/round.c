#include "collect/run/pair/round.h"

#define LOOK_INTERVAL_NS (10 * NS_PER_MS)

/* What the loop's callbacks get. */
struct listener {
    struct round_runner *runner;
    enum side side;
    struct cpu_demand *demand;
};

static void signal_workers(const struct round_runner *runner, int number)
{
    for (enum side side = 0; side < SIDES; side++)
        worker_signal(&runner->workers[side], number);
}

static void on_termination(void *context)
{
    struct round_runner *runner = context;
    runner->signal = loop_signal_number(runner->loop);
    runner->signal_count++;
    /* A terminal's keys reach the whole group by themselves. */
    if (!loop_signal_is_from_kernel(runner->loop) || runner->signal == SIGHUP)
        signal_workers(runner, runner->signal);
}

void round_runner_init(struct round_runner *runner, char **baseline, char **program, const struct options *options,
                       const struct diagnostics *diagnostics)
{
    *runner = (struct round_runner){
        .commands = {[SIDE_BEFORE] = baseline, [SIDE_AFTER] = program},
        .task = {.signal_mask = &runner->signal_mask, .options = options, .diagnostics = diagnostics},
        .loop = loop_create()};
    pthread_sigmask(SIG_BLOCK, NULL, &runner->signal_mask);
    loop_on_termination(runner->loop, on_termination, runner);
}

static void forget_round(struct round_runner *runner)
{
    for (enum side side = 0; side < SIDES; side++)
        worker_deinit(&runner->workers[side]);
    runner->has_failed = false;
}

void round_runner_deinit(struct round_runner *runner)
{
    forget_round(runner);
    loop_destroy(runner->loop);
}

static void on_message(void *context)
{
    const struct listener *listener = context;
    struct round_runner *runner = listener->runner;
    struct worker *worker = &runner->workers[listener->side];
    worker_receive(worker);
    if (worker->state != WORKER_ENDED)
        return;
    loop_unwatch(runner->loop, worker->socket);
    if (worker->report.status && !runner->has_failed) {
        runner->has_failed = true;
        runner->failed = listener->side;
    }
}

static void on_look(void *context)
{
    const struct listener *listener = context;
    const struct worker *worker = &listener->runner->workers[listener->side];
    if (worker->state == WORKER_RUNNING)
        cpu_demand_look(listener->demand, worker->report.program);
}

static bool start(struct listener *listener, const cpu_set_t *cpus, struct error *error)
{
    struct round_runner *runner = listener->runner;
    struct worker *worker = &runner->workers[listener->side];
    struct worker_task task = runner->task;
    task.command = runner->commands[listener->side];
    task.cpus = cpus;
    task.shows_output = listener->demand != NULL;
    if (!worker_start(worker, &task, error)) {
        signal_workers(runner, SIGTERM);
        return false;
    }
    loop_watch(runner->loop, worker->socket, on_message, listener);
    if (listener->demand)
        loop_add_timer(runner->loop, loop_now(), LOOK_INTERVAL_NS, on_look, listener);
    return true;
}

static void wait_while_any_is(struct round_runner *runner, enum worker_state state)
{
    while (runner->workers[SIDE_BEFORE].state == state || runner->workers[SIDE_AFTER].state == state)
        loop_turn(runner->loop);
}

/* Setting up an engine takes a while, so no program starts until all are ready. */
static bool run_at_once(struct listener *listeners, size_t count, const cpu_set_t *cpus, struct error *error)
{
    struct round_runner *runner = listeners->runner;
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = start(&listeners[i], cpus, error);
    wait_while_any_is(runner, WORKER_STARTING);
    for (size_t i = 0; i < count; i++)
        worker_go(&runner->workers[listeners[i].side]);
    wait_while_any_is(runner, WORKER_RUNNING);
    for (size_t i = 0; i < count; i++)
        loop_remove_timer(runner->loop, on_look, &listeners[i]);
    return done;
}

bool round_run(struct round_runner *runner, struct round_plan plan, struct error *error)
{
    struct listener listeners[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        enum side side = (plan.first + i) % SIDES;
        listeners[i] = (struct listener){runner, side, plan.demands ? &plan.demands[side] : NULL};
    }
    forget_round(runner);
    if (plan.shared_cpus) {
        cpu_set_t cpus;
        cpus_choose(plan.shared_cpus, &cpus);
        return run_at_once(listeners, SIDES, &cpus, error);
    }
    for (size_t i = 0; i < SIDES && !runner->has_failed && !runner->signal_count; i++)
        if (!run_at_once(&listeners[i], 1, NULL, error))
            return false;
    return true;
}

static void do_nothing(void *context)
{
    (void)context;
}

void round_runner_poll(struct round_runner *runner)
{
    loop_add_timer(runner->loop, 0, 0, do_nothing, NULL);
    loop_turn(runner->loop);
}

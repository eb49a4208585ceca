#include "fold/symbols/prefetch.h"

#include <stdlib.h>

/* Waking a thread costs more than naming one address. */
enum {
    BATCH = 64,
    MAX_WORKERS = 8
};

struct prefetch {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ARRAY(struct prefetch_task *) tasks;
    pthread_t workers[MAX_WORKERS];
    unsigned worker_count, wanted_workers, taken;
    bool is_stopping;
};

/* Called and left with the lock held. False if there is nothing to take. */
static bool run_one(struct prefetch *prefetch)
{
    struct prefetch_task *task = NULL;
    for (size_t i = 0; i < prefetch->tasks.count && !task; i++)
        if (prefetch->tasks.items[i]->waiting.count && !prefetch->tasks.items[i]->is_taken)
            task = prefetch->tasks.items[i];
    if (!task)
        return false;
    struct offset_list offsets = task->waiting;
    task->waiting = (struct offset_list){0};
    task->is_taken = true;
    prefetch->taken++;
    pthread_mutex_unlock(&prefetch->lock);
    for (size_t i = 0; i < offsets.count; i++)
        locator_find(&task->locator, offsets.items[i]);
    free(offsets.items);
    pthread_mutex_lock(&prefetch->lock);
    task->is_taken = false;
    prefetch->taken--;
    pthread_cond_broadcast(&prefetch->changed);
    return true;
}

static void *work(void *context)
{
    struct prefetch *prefetch = context;
    pthread_mutex_lock(&prefetch->lock);
    while (!prefetch->is_stopping)
        if (!run_one(prefetch))
            pthread_cond_wait(&prefetch->changed, &prefetch->lock);
    pthread_mutex_unlock(&prefetch->lock);
    return NULL;
}

struct prefetch *prefetch_create(unsigned threads)
{
    struct prefetch *prefetch = memory_alloc(1, sizeof *prefetch);
    pthread_mutex_init(&prefetch->lock, NULL);
    pthread_cond_init(&prefetch->changed, NULL);
    prefetch->wanted_workers = threads > MAX_WORKERS ? MAX_WORKERS : threads - (threads > 0);
    return prefetch;
}

void prefetch_destroy(struct prefetch *prefetch)
{
    if (!prefetch)
        return;
    pthread_mutex_lock(&prefetch->lock);
    prefetch->is_stopping = true;
    pthread_cond_broadcast(&prefetch->changed);
    pthread_mutex_unlock(&prefetch->lock);
    for (unsigned i = 0; i < prefetch->worker_count; i++)
        pthread_join(prefetch->workers[i], NULL);
    for (size_t i = 0; i < prefetch->tasks.count; i++) {
        free(prefetch->tasks.items[i]->gathered.items);
        free(prefetch->tasks.items[i]->waiting.items);
    }
    pthread_mutex_destroy(&prefetch->lock);
    pthread_cond_destroy(&prefetch->changed);
    free(prefetch->tasks.items);
    free(prefetch);
}

static void hand_over(struct prefetch_task *task)
{
    for (size_t i = 0; i < task->gathered.count; i++)
        ARRAY_PUSH(&task->waiting, task->gathered.items[i]);
    task->gathered.count = 0;
}

void prefetch_add(struct prefetch *prefetch, struct prefetch_task *task, uint64_t offset)
{
    ARRAY_PUSH(&task->gathered, offset);
    /* A binary's first offset goes at once, since loading its tables is most of the work. */
    if (task->is_known && task->gathered.count < BATCH)
        return;
    pthread_mutex_lock(&prefetch->lock);
    if (!task->is_known) {
        task->is_known = true;
        ARRAY_PUSH(&prefetch->tasks, task);
        /* Where no thread can be had, prefetch_catch_up does the work. */
        if (prefetch->worker_count < prefetch->wanted_workers)
            prefetch->worker_count +=
                pthread_create(&prefetch->workers[prefetch->worker_count], NULL, work, prefetch) == 0;
    }
    hand_over(task);
    pthread_cond_signal(&prefetch->changed);
    pthread_mutex_unlock(&prefetch->lock);
}

void prefetch_catch_up(struct prefetch *prefetch)
{
    pthread_mutex_lock(&prefetch->lock);
    for (size_t i = 0; i < prefetch->tasks.count; i++)
        hand_over(prefetch->tasks.items[i]);
    pthread_cond_broadcast(&prefetch->changed);
    for (bool ran; (ran = run_one(prefetch)) || prefetch->taken;)
        if (!ran)
            pthread_cond_wait(&prefetch->changed, &prefetch->lock);
    pthread_mutex_unlock(&prefetch->lock);
}

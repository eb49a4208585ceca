#include "fold/replay/process_history.h"

#include <stdlib.h>

struct past_process {
    uint32_t pid, parent;
    uint32_t name, command, ended; /* in `texts` */
    uint64_t start, end;           /* 0 where not known */
};

void process_history_deinit(struct process_history *history)
{
    free(history->all.items);
    map_deinit(&history->latest_by_pid);
    interner_deinit(&history->texts);
}

static struct past_process *add(struct process_history *history, struct past_process process)
{
    ARRAY_PUSH(&history->all, process);
    *map_slot(&history->latest_by_pid, process.pid) = history->all.count;
    return &history->all.items[history->all.count - 1];
}

static struct past_process *find(const struct process_history *history, uint32_t pid)
{
    uint64_t number = map_get(&history->latest_by_pid, pid);
    return number ? &history->all.items[number - 1] : NULL;
}

static void apply_fork(struct process_history *history, const struct record *record)
{
    const struct past_process *parent = find(history, record->parent.pid) ?: &(struct past_process){0};
    add(history, (struct past_process){.pid = record->pid,
                                       .parent = record->parent.pid,
                                       .name = parent->name,
                                       .command = parent->command,
                                       .start = record->time});
}

static void apply_comm(struct process_history *history, const struct record *record)
{
    struct past_process *process = find(history, record->pid);
    /* The program starts with its exec. Of another that has no FORK record, this is only when it was noticed. */
    bool is_start = record->comm.exec && history->all.count == 0;
    if (!process)
        process = add(history, (struct past_process){.pid = record->pid, .start = is_start ? record->time : 0});
    uint32_t name = interner_add(&history->texts, record->comm.name);
    if (record->comm.exec && name != process->name)
        process->command = 0;
    /* The main thread ends when another calls exec. */
    if (record->comm.exec && !process->ended)
        process->end = 0;
    process->name = name;
}

static void apply_fact(struct process_history *history, struct past_process *process, const struct record *record)
{
    process->parent = process->parent ?: record->process.parent;
    process->command = interner_add(&history->texts, record->process.command) ?: process->command;
    process->ended = interner_add(&history->texts, record->process.ended) ?: process->ended;
}

void process_history_apply(struct process_history *history, const struct record *record)
{
    struct past_process *process = find(history, record->pid);
    bool is_main_thread = record->pid == record->tid;
    if (record->kind == KIND_FORK && is_main_thread && record->pid != record->parent.pid)
        apply_fork(history, record);
    else if (record->kind == KIND_COMM && is_main_thread)
        apply_comm(history, record);
    else if (record->kind == KIND_EXIT && process && (is_main_thread || process->end))
        process->end = record->time;
    else if (record->kind == KIND_PROCESS && process)
        apply_fact(history, process, record);
}

void process_history_finish(const struct process_history *history, const struct recording *recording, struct sink *sink)
{
    struct profile *profile = sink->profile;
    for (size_t i = 0; i < history->all.count; i++) {
        const struct past_process *past = &history->all.items[i];
        struct span command = interner_text(&history->texts, past->command ?: past->name);
        struct span ended = interner_text(&history->texts, past->ended);
        /* The program is the first, and collect knows more of it than of the others. */
        if (i == 0 && recording->program_elapsed) {
            command = past->command ? command : span_of(recording->command);
            ended = span_of(recording->ended);
        }
        sink_add_process(sink, (struct profile_process){.pid = past->pid,
                                                        .parent = past->parent,
                                                        .command = profile_add_label(profile, command),
                                                        .ended = profile_add_label(profile, ended),
                                                        .has_start = past->start && past->start != UINT64_MAX,
                                                        .has_end = past->end && past->end != UINT64_MAX,
                                                        .start = (int64_t)(past->start - sink->selector.origin),
                                                        .end = (int64_t)(past->end - sink->selector.origin)});
    }
}

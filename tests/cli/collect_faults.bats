#!/usr/bin/env bats
# What collect does when its reader, its disk, its program or it itself fails.
load helpers
load collect

setup() { collect_setup; }
teardown() { collect_teardown; }

# Starts collect on ./acts with a reader that takes nothing until ./go exists.
stage_with_stalled_reader() {
    mkfifo pipe
    background bash -c 'exec <pipe; until [[ -e go ]]; do sleep 0.02; done; exec cat >rec'
    READER=$PID
    stage collect "$@" -o pipe ./acts
}

@test "a reader that stalls costs no samples" {
    need_perf_event
    stage_with_stalled_reader
    act first 0.6
    curtain
    touch go
    ends_with 0 "$PID"
    wait "$READER"
    (($(stat -c %s rec) > 1100000))
    fold rec >folded
    has_seconds folded first 0.6
    [[ $(header folded '.lost // 0') == 0 ]]
}

@test "beyond --buffer, samples are dropped and counted exactly" {
    need_perf_event
    stage_with_stalled_reader --buffer 1 -e page-faults -c 1
    for _ in {1..20}; do act faults 300; done
    touch go
    curtain
    ends_with 0 "$PID"
    wait "$READER"
    grep 'samples were lost because the reader fell more than 1 MiB behind' log
    fold rec >folded
    (($(header folded .lost) > 1000))
    between "$(header folded '.samples + .lost')" 6000 6200
}

@test "what the kernel drops is counted exactly" {
    need_perf_event
    (($(uname -r | cut -d . -f 1) >= 6)) || skip "the kernel counts lost samples from Linux 6.0"
    stage collect -e page-faults -c 1 -o rec ./acts
    kill -STOP "$PID"
    act faults 20000
    kill -CONT "$PID"
    curtain
    ends_with 0 "$PID"
    grep "samples were lost because the kernel's buffer" log
    fold rec >folded
    (($(header folded .lost) > 1000))
    between "$(header folded '.samples + .lost')" 20000 20200
}

@test "a reader that dies neither kills nor hangs the program" {
    mkfifo pipe
    background head -c 100 pipe >/dev/null
    stage collect -o pipe ./acts
    eventually log_has 1 'collect: ./acts runs on unrecorded: the reader of pipe has gone'
    act first 0.1
    curtain
    ends_with 125 "$PID"
}

@test "a program's own failure outranks the reader's" {
    # shellcheck disable=SC2016
    run -9 bash -c 'collect sh -c "until grep -q gone errors; do sleep 0.02; done; exit 9" 2>errors | true
        exit "${PIPESTATUS[0]}"'
}

@test "attached to an idle process, collect ends when its reader does" {
    stage ./acts
    run -125 bash -c "timeout 60 collect -p $PID | head -c 16 >/dev/null; exit \${PIPESTATUS[0]}"
    act first 0.01
}

@test "a signal ends the wait for a reader that never reads" {
    need_perf_event
    stage_with_stalled_reader
    act first 0.6
    curtain
    signal_until_gone() { ! kill -TERM "$PID" 2>/dev/null || log_has 1 interrupted; }
    eventually bash -c "! pgrep -P $PID"
    eventually signal_until_gone
    ends_with 125 "$PID"
    grep 'interrupted before the reader had taken the whole recording' log
}

@test "a full disk is said at once, and the program runs to its end" {
    stage collect -o /dev/full ./acts
    eventually log_has 1 'cannot write /dev/full: No space left on device'
    act first 0.05
    curtain
    ends_with 125 "$PID"
}

@test "a recording that outgrows its room keeps the samples that fitted" {
    run -125 prlimit --fsize=300000 collect -o rec ./acts <<<'first 0.6'
    [[ $output == *"cannot write rec: File too large"*done* ]]
    fold rec >folded 2>errors
    grep -i warning errors
    grep ';main;first;' folded
}

@test "a killed collect leaves its samples, plain or compressed, and the program runs on" {
    local flag
    for flag in -q -z; do
        stage collect "$flag" -o "rec$flag" ./acts
        act first 0.2
        act second 0.05
        eventually folds_to "rec$flag" ';second;'
        kill -KILL "$PID"
        ends_with 137 "$PID"
        act third 0.05
        curtain
        fold "rec$flag" >folded
        has_seconds folded first 0.2
    done
}

@test "a program that crashes keeps its profile and its status" {
    run -139 collect -o rec ./acts <<<'first 0.2 crash 0'
    [[ $output == *"./acts was ended by signal 11 (Segmentation fault)"* ]]
    fold rec >folded
    has_seconds folded first 0.2
}

@test "5,000 short children are followed without loss at a fixed rate" {
    need_perf_event
    collect -F 999 -o rec ./acts <<<'children 5000' 2>errors
    [[ ! -s errors ]]
    fold rec >folded
    has_seconds folded offspring 1
    is_whole folded
    [[ $(header folded '.lost // 0') == 0 ]]
}

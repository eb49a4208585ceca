#!/usr/bin/env bats
# CPU profiles where perf_event_open is refused.

load helpers
load threads

setup() {
    threads_setup
    need_as_user ptrace
}

teardown() {
    threads_teardown
}

stays_traced() {
    grep -q 'TracerPid:.[1-9]' /proc/"$1"/status && eventually is_in_state "$1" S && grep -q 'TracerPid:.[1-9]' /proc/"$1"/status
}

@test "the plain pipeline finds the known split, and says in one line how" {
    build_sample split
    without_perf collect ./split 2 2>said | fold -q >out
    [[ $(wc -l <said) == 1 ]]
    grep -q 'by ptrace.*perf_event_open.*(.*)' said
    [[ $(header out '.event + " " + .unit') == "cpu-clock nanoseconds" ]]
    near "$(share out ';main;descend;')" 30 5
    near "$(share out ';sort_pair;.*;compare')" 20 5
    near "$(share out ';blend;mix')" 15 5
    near "$(share out ';worker')" 20 5
    near "$(share out ';main;child')" 15 5
    between "$(whole_percent out)" 99 100
    near "$(seconds_in out .)" 2 0.2
}

@test "stacks are read through /proc where process_vm_readv is refused too" {
    build_sample split
    as_user ./refuse perf_event_open,process_vm_readv collect -q ./split 0.5 | fold -q >out
    between "$(whole_percent out)" 95 100
}

@test "waiting weighs nothing" {
    build_sample waits
    without_perf collect -q ./waits 1 | fold -q >out
    between "$(share out ';compute')" 95 100
}

@test "new libraries, and exec from another thread, are followed" {
    build_sample shifting cc -shared -fPIC -DPLUGIN=in_first
    mv shifting first.so
    build_sample shifting cc -shared -fPIC -DPLUGIN=in_second
    mv shifting second.so
    build_sample shifting cc -ldl
    without_perf collect -q ./shifting 1.5 1 ./first.so ./second.so | fold -q >out
    near "$(seconds_in out ';main;work;in_first')" 0.5 0.07
    near "$(seconds_in out ';main;work;in_second')" 0.5 0.07
    near "$(seconds_in out ';main;after_exec')" 0.5 0.07
}

@test "exec among threads that are being stopped neither hangs nor fails" {
    build_sample shifting cc -ldl
    without_perf timeout -s KILL 60 collect -F 5000 -o /dev/null ./shifting 0 100 2>said
    run ! grep 'cannot take' said
}

@test "the children of a compiler are caught" {
    need c++
    printf '#include <map>\n#include <string>\nstd::map<std::string, int> m;\nint f() { return m["a"]; }\n' >unit.cpp
    without_perf collect -q c++ -O2 -c unit.cpp | fold -q >out
    between "$(share out '^(cc1plus|clang|c\+\+).*;main;')" 70 100
}

@test "an orphan is followed" {
    build_sample split
    mkfifo -m 666 finished
    without_perf collect -q sh -c '( (./split 0.5; echo >finished) & ); read -r _ <finished' | fold -q >out
    near "$(seconds_in out '^split;')" 0.5 0.1
}

@test "time that no sample caught is shown and said" {
    without_perf collect -F 20 bash -c 'for i in {1..300}; do /bin/true; done
        while ((i++ < 100000)); do :; done; times >used' | fold >out 2>said
    grep -q '% of the time in \[unsampled\]' said
    between "$(share out '\[unsampled\]')" 5 100
    used=$(tr 'ms' '  ' <used | awk '{ sum += 60 * ($1 + $3) + $2 + $4 } END { print sum }')
    near "$(seconds_in out .)" "$used" 0.05
}

@test "the exit status is the program's" {
    run -7 without_perf collect -q -o /dev/null sh -c 'exit 7'
    # shellcheck disable=SC2016
    run -137 without_perf collect -q -o /dev/null sh -c '(sleep 0.1; kill -KILL $$) & while :; do :; done'
}

@test "no call is interrupted, no transfer is short and no signal is lost" {
    build_sample fragile
    without_perf collect -F 5000 -o recording ./fragile 2
    fold -q recording >out
    between "$(header out .samples)" 30 1000000
}

# bats test_tags=test-all,no-sanitizer
@test "LeakSanitizer can still trace its own program" {
    { build_sample stalls cc -fsanitize=address && as_user ./stalls 0; } || skip "AddressSanitizer does not work here"
    for _ in {1..25}; do
        without_perf collect -q -o /dev/null ./stalls 0.005
    done
}

@test "transfers are finished without the program's descriptors, as root too" {
    build_sample fragile
    refusing perf_event_open,pidfd_getfd collect -F 5000 -o /dev/null ./fragile 0.5 socket pipe
    collect --engine ptrace -F 5000 -o /dev/null ./fragile 0.5 socket pipe devices
}

@test "a transfer that is still blocked when the recording ends returns its true count, and is reported" {
    need_as_user attach
    head -c 40000000 /dev/urandom >data
    mkfifo -m 666 pipe
    start_as_user writer.log dd if=data of=pipe bs=40M
    writer=$PID
    start_as_user said collect --engine ptrace -F 9999 -o recording -p "$writer"
    {
        eventually is_larger recording 0
        # Piece by piece, until a stop has caught the writer running, and it stays traced to finish its call.
        for _ in {1..500}; do
            dd bs=64K count=1 status=none
            ! stays_traced "$writer" || break
        done
        stays_traced "$writer" && caught=yes
        kill -INT "$PID"
        wait "$PID" || true
        cat
    } <pipe >received
    wait "$writer"
    cmp data received
    [[ -z ${caught:-} ]] || grep -q 'returned early' said
}

@test "killing collect in mid-transfer leaves the data true as far as it goes" {
    head -c 30000000 /dev/urandom >data
    mkfifo -m 666 pipe
    for round in {1..6}; do
        start_as_user said collect --engine ptrace -F 9999 -o /dev/null dd if=data of=pipe bs=4M
        { head -c $((round * 3000000)) && kill -KILL "$PID" && cat; } <pipe >received
        cmp -n "$(stat -c %s received)" received data
    done
}

@test "a signal ends a write that collect is finishing" {
    mkfifo -m 666 pipe
    # The reader takes a part, so that the writer is caught running, and then no more.
    start_as_user reader.log sh -c 'exec <pipe; head -c 100000000 >/dev/null; touch stalled; exec sleep 60'
    start_as_user said ./refuse perf_event_open collect -o /dev/null dd if=/dev/zero of=pipe bs=128M count=1
    eventually test -e stalled
    kill -TERM "$PID"
    wait "$PID" || status=$?
    ((status == 143))
}

@test "attaching counts only the time from then on" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    sleep 0.5
    ticks() { awk '{ print $14 + $15 }' /proc/"$TARGET"/stat; }
    before=$(ticks)
    without_perf collect -q -p "$TARGET" -d 0.5 -o recording
    used=$((($(ticks) - before) * 1000 / $(getconf CLK_TCK)))
    fold -q recording >out
    between "$(seconds_in out .)" 0.02 "$((used + 30))e-3"
    between "$(share out ';start_thread;(always|half)_busy;compute')" 95 100
}

@test "job control works while collect samples" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    start_as_user said collect --engine ptrace -F 5000 -p "$TARGET" -o recording
    eventually is_larger recording 100000
    for _ in {1..10}; do
        kill -STOP "$TARGET"
        eventually is_in_state "$TARGET" T
        sleep 0.02
        is_in_state "$TARGET" '[Tt]+'
        kill -CONT "$TARGET"
        eventually is_in_state "$TARGET" '[RS]+'
    done
    kill -TERM "$TARGET"
    wait "$PID"
}

@test "a suspended collect holds no thread" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    # In a process group of its own, since an orphaned group ignores SIGTSTP.
    set -m
    start_as_user said collect --engine ptrace -F 5000 -p "$TARGET" -o recording
    set +m
    eventually is_larger recording 100000
    for _ in {1..20}; do
        kill -TSTP "$PID"
        eventually is_in_state "$PID" T
        run ! grep -q 'TracerPid:.[1-9]' /proc/"$TARGET"/task/*/status
        kill -CONT "$PID"
        sleep 0.01
    done
}

@test "killing collect leaves nothing stopped and loses no signal" {
    need_as_user attach
    build_sample fragile
    start_sample ./fragile 60 signals
    for round in {1..15}; do
        start_as_user said collect --engine ptrace -F 9999 -p "$TARGET" -o "recording$round"
        eventually is_larger "recording$round" 100000
        kill -KILL "$PID"
        wait "$PID" || true
        is_in_state "$TARGET" '[RS]+'
    done
    kill -TERM "$TARGET"
    wait "$TARGET"
}

@test "--delay leaves the start out" {
    build_sample split
    build_sample stalls
    without_perf collect -q --delay 1 sh -c './stalls 0.2; sleep 1.3; ./split 0.3' | fold -q >out
    near "$(seconds_in out .)" 0.3 0.07
}

@test "a refusal names its cause" {
    run -125 refusing ptrace collect --engine ptrace -o /dev/null true
    [[ $output == *"ptrace is refused by a seccomp filter"* ]]
    need_root
    sleep 60 3>&- &
    STARTED+=($!)
    run -125 as_user collect --engine ptrace -o /dev/null -p $!
    [[ $output == *"another user's"* ]]
}

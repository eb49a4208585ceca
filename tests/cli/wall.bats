#!/usr/bin/env bats
# --wall and --off-cpu.

load helpers
load threads

setup() {
    threads_setup
    need_as_user ptrace
}

teardown() {
    threads_teardown
}

# Each waiting thread of `waits` has the whole time, under its own reason.
check_waits() {
    local wait
    for wait in 'in_read.*read' 'in_poll.*poll' 'in_epoll.*epoll' 'in_semaphore.*futex' 'in_pause.*signal'; do
        near "$(seconds_in out ";start_thread;${wait%.*}.*;\\[wait: ${wait#*.\*}\\] ")" "$1" 0.2
    done
    near "$(seconds_in out ';_start;.*;main;.*;\[wait: sleep\] ')" "$1" 0.2
}

check_wall_clock() {
    [[ $(header out '.event + " " + .unit') == "wall-clock nanoseconds" ]]
    check_waits 1.5
    near "$(seconds_in out ';start_thread;always_busy')" 1.5 0.2
    near "$(seconds_in out ';start_thread;half_busy')" 1.5 0.2
    near "$(seconds_in out ';half_busy;nap;')" "$(awk '/^napped/ { print $2 / 1e9 }' said)" 0.25
}

widest_leaf_path() {
    awk '!/^# / { print $NF, $0 }' out | sort -rn | sed -n 1p
}

check_contention() {
    [[ $(widest_leaf_path) == *';start_thread;clerk;take_ledger_lock;'*';[wait: futex] '* ]]
    # 78% on a quiet machine. On a busy one, threads also queue for a processor outside the lock.
    between "$(share out ';start_thread;clerk;take_ledger_lock;')" 55 83
    between "$(whole_percent out)" 97 100
}

@test "--wall gives every thread the whole time, by ptrace" {
    build_sample waits
    without_perf collect --wall ./waits 1.5 2>said | fold -q >out
    grep -q 'running threads by ptrace' said
    check_wall_clock
}

@test "--wall gives every thread the whole time, by perf_event and without ptrace" {
    need_as_user perf_event
    build_sample waits
    refusing ptrace collect --wall ./waits 1.5 2>said | fold -q >out
    run ! grep collect: said
    check_wall_clock
}

@test "a contended lock is the widest frame, without frame pointers" {
    build_sample contention
    without_perf collect -q --wall ./contention 1 | fold -q >out
    check_contention
}

@test "a contended lock is the widest frame, with frame pointers" {
    local level
    for level in -O0 -O2; do
        build_sample contention cc "$level" -fno-omit-frame-pointer
        as_user collect -q --wall ./contention 1 | fold -q >out
        check_contention
    done
}

@test "a thread without a processor waits for the cpu" {
    need taskset
    build_sample stalls
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    without_perf collect -q --wall taskset -c "$cpu" sh -c './stalls 1 & ./stalls 1 & ./stalls 1 & wait' | fold -q >all
    grep '^stalls;' all >out
    near "$(seconds_in out ';main')" 3 0.5
    between "$(share out ';main.*;\[wait: cpu\] ')" 55 100
}

@test "kernel time that perf_event may not see is not given to the program's code" {
    need_user_without_kernel
    as_user collect -q --wall -d 1 dd if=/dev/urandom of=/dev/null bs=1M | fold -q | grep -v 'wait: cpu' >out
    between "$(share out ';\[kernel\] ')" 75 100
}

@test "--off-cpu needs neither perf_event nor ptrace, and keeps only the waiting" {
    build_sample waits
    refusing perf_event_open,ptrace collect --off-cpu ./waits 1.5 2>said | fold -q >out
    grep -q 'without exact times' said
    [[ $(header out .event) == off-cpu ]]
    check_waits 1.5
    between "$(share out ';compute')" 0 0.5
    between "$(share out '\[wait: [a-z ]*\] [0-9]*$')" 99 100
}

@test "--off-cpu has exact times where the kernel may be sampled" {
    need_kernel_samples
    build_sample waits
    collect --off-cpu ./waits 1.5 2>said | fold -q >out
    run ! grep 'without exact times' said
    check_waits 1.5
    # One nap may be under way at the end.
    near "$(seconds_in out ';half_busy;nap;.*\[wait: sleep\] ')" "$(awk '/^napped/ { print $2 / 1e9 }' said)" 0.04
    between "$(share out ';compute')" 0 0.5
}

@test "--off-cpu sees threads that were blocked before it attached" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    collect -q --off-cpu -p "$TARGET" -d 1 | fold -q >out
    check_waits 1
}

@test "-n and --interval take that many samples of each thread" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    local refused count
    for refused in perf_event_open pidfd_getfd; do
        for count in 1 4; do
            as_user ./refuse "$refused" collect -q -p "$TARGET" --wall -n "$count" --interval 0.1 | fold -q >out
            [[ $(header out .samples) == $((8 * count)) ]]
            between "$(seconds_in out ';in_read;')" "$((count * 90))e-3" "$((count * 200))e-3"
            grep -q ';always_busy' out
        done
    done
    is_in_state "$TARGET" '[RS]+'
}

@test "500 threads are sampled, with few descriptors" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60 492
    without_perf prlimit --nofile=400:400 collect -q -p "$TARGET" --wall -n 10 | fold -q >out
    [[ $(header out .samples) == 5000 ]]
    near "$(share out ';idle;.*\[wait: futex\] ')" 98.4 0.1
}

@test "a blocked thread is never woken" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    main_switches() { grep ctxt_switches /proc/"$TARGET"/status; }
    eventually grep -q 'State:.S' /proc/"$TARGET"/status
    before=$(main_switches)
    without_perf collect -q -p "$TARGET" --wall -F 999 -d 0.3 -o /dev/null
    without_perf collect -q -p "$TARGET" -d 0.3 -o /dev/null
    [[ $(main_switches) == "$before" ]]
}

@test "a stopped process is shown as such, and stays stopped" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    kill -STOP "$TARGET"
    eventually is_in_state "$TARGET" T
    without_perf collect -q -p "$TARGET" --wall -n 3 | fold -q >out
    near "$(share out '\[wait: stopped\] ')" 100 0
    is_in_state "$TARGET" T
}

@test "the wall clock does not disturb the program" {
    build_sample fragile
    without_perf collect -q --wall -F 2000 -o /dev/null ./fragile 1.5
}

@test "a wait keeps its stack when the program then replaces itself" {
    build_sample contention
    build_sample waits
    local refused
    for refused in perf_event_open pidfd_getfd; do
        as_user ./refuse "$refused" collect -q --wall sh -c './contention 0.4; exec ./waits 0.4' | fold -q >out
        between "$(seconds_in out '^sh;.*__libc_start_main.*\[wait: child\] ')" 0.3 2
        between "$(seconds_in out '^waits;.*;in_read;')" 0.25 1
        between "$(whole_percent out)" 95 100
    done
}

@test "--delay and --rotate cut a long wait at the right places" {
    need_as_user attach
    build_sample waits
    start_sample ./waits 60
    local mode
    for mode in "--wall --engine ptrace" --wall --off-cpu; do
        rm -f part*
        # shellcheck disable=SC2086
        collect -q $mode -p "$TARGET" --delay 0.5 -d 1.2 --rotate 0.6 -o part
        fold -q part* >out
        near "$(seconds_in out ';in_read;')" 1.2 0.2
        set -- part*
        fold -q "$2" >out
        near "$(seconds_in out ';in_read;.*\[wait: read\] ')" 0.6 0.4
    done
}

@test "options that do not fit are refused" {
    run -2 collect -n 5 -o /dev/null true
    [[ $output == *"go with --wall"* ]]
    run -2 collect --wall --interval 1 -F 10 -o /dev/null true
    run -2 collect --wall --engine timer -o /dev/null true
    run -125 refusing perf_event_open,ptrace collect --wall -o /dev/null true
    [[ $output == *"--off-cpu needs neither"* ]]
}

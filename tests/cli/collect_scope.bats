#!/usr/bin/env bats
# Which processes collect records, and which part of their time.
load helpers
load collect

setup() { collect_setup; }
teardown() {
    collect_teardown
    [[ -z ${CGROUP:-} ]] || eventually rmdir "$CGROUP"
}

# attach OPTION...: starts collect, sets COLLECT, and waits until it records.
attach() {
    background collect -o rec "$@"
    COLLECT=$PID
    eventually test -s rec
}

@test "-p finds existing threads and mappings, follows new children, and ends with the process" {
    need_perf_event
    stage ./acts
    act first 0.1
    act threads 3
    attach -p "$PID"
    act second 0.2
    act crowd 0.3
    act children 500
    curtain
    ends_with 0 "$COLLECT"
    fold rec >folded
    [[ $(weight folded ';first;') == 0 ]]
    has_seconds folded second 0.2
    has_seconds folded member 0.3
    has_seconds folded offspring 0.1
    is_whole folded
}

@test "-p at a low rate wakes seldom, and misses nothing" {
    need_perf_event
    stage ./acts
    local start=$SECONDS
    attach -F 49 -p "$PID"
    act second 1
    act threads 2
    act crowd 1
    between "$(awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$COLLECT/status")" 1 $((3 * (SECONDS - start) + 40))
    curtain
    ends_with 0 "$COLLECT"
    fold rec >folded
    has_seconds folded second 1
    has_seconds folded member 1
    is_whole folded
}

@test "-p takes 500 threads under a low limit on descriptors" {
    need_perf_event
    (($(ulimit -Hn) > 1100 * $(getconf _NPROCESSORS_ONLN))) || skip "the hard limit on descriptors is too low"
    stage ./acts
    act threads 500
    # 500 busy threads can keep collect off the CPU until its buffer runs over, which is not what this test is about.
    find "/proc/$PID/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | xargs renice -n 19 -p >/dev/null
    ulimit -Sn 256
    attach --engine perf -F 4000 --call-graph dwarf,8192 -p "$PID"
    act crowd 1.5
    curtain
    ends_with 0 "$COLLECT"
    fold rec >folded
    has_seconds folded member 1.5
    is_whole folded
}

# has_niceness PID REGEX: whether all its threads have.
has_niceness() {
    ! ps -L -o ni= -p "$1" | grep -vE "^ *($2)$" >/dev/null
}

@test "collect raises its priority only while it is behind" {
    need_perf_event
    [[ $(nice) == 0 && $(nice -n -1 nice 2>/dev/null) == -1 ]] || skip "needs the right to go from nice 0 to a higher priority"
    stage collect -q -o rec ./acts
    has_niceness "$PID" 0
    kill -STOP "$PID"
    act first 0.3
    kill -CONT "$PID"
    eventually has_niceness "$PID" '-[0-9]+'
    has_niceness "$(pgrep -P "$PID")" 0
    eventually grep -qE '^([^ ]+ ){18}0 ' "/proc/$PID/stat" # the main thread's niceness
    curtain
    ends_with 0 "$PID"
}

@test "the list of mappings is not read again for each of 500 threads" {
    need_perf_event
    [[ -r /proc/self/io ]] || skip "the kernel does not count what a process reads"
    stage collect -q -o rec ./acts
    act threads 500
    list=$(wc -c <"/proc/$(pgrep -P "$PID")/maps")
    act crowd 1.5
    between "$(awk '$1 == "rchar:" { print $2 }' "/proc/$PID/task/$PID/io")" 1 $((20 * list))
    curtain
    ends_with 0 "$PID"
}

@test "-p takes several processes, and a signal ends the recording but not them" {
    need_perf_event
    printf 'third 0.01 %.0s' {1..10000} >script
    background bash -c 'exec ./acts <script >/dev/null'
    other=$PID
    stage ./acts
    eventually grep -qx acts "/proc/$other/comm"
    attach -p "$PID,$other" -p "$PID"
    act first 0.2
    eventually folds_to rec ';third;'
    kill -INT "$COLLECT"
    ends_with 0 "$COLLECT"
    act second 0
    kill "$other"
    fold rec >folded
    has_seconds folded first 0.2
}

@test "-p names a process in other mount and PID namespaces" {
    need_root
    need_perf_event
    unshare -mpf true || skip "namespaces cannot be made here"
    mkdir inside
    stage unshare -mpf --kill-child sh -c 'mount -t tmpfs none inside && cp acts inside && exec inside/acts'
    inner=$(pgrep -P "$PID")
    attach -p "$inner"
    act first 0.2
    kill -TERM "$COLLECT"
    ends_with 0 "$COLLECT"
    fold rec >folded
    has_seconds folded first 0.2
    is_whole folded
}

@test "-p says when there is no such process, or it is another user's" {
    run -125 collect -o rec -p "$(($(</proc/sys/kernel/pid_max) + 1))"
    [[ $output == *"there is no process"* ]]
    need_root
    need_perf_event
    need_plain_user
    stage ./acts
    run -125 as_user collect --engine perf -o rec -p "$PID"
    [[ $output == *"another user's"*"run as root"* ]]
}

@test "-p by an ordinary user states the unseen kernel time of a process that ends first" {
    need_perf_event
    need_plain_user
    stage as_user ./acts
    background as_user collect --engine perf -o rec -p "$(pgrep -x acts -P "$PID" || echo "$PID")"
    eventually test -s rec
    act faults 100000
    act first 0.2
    eventually folds_to rec ';first;'
    curtain
    ends_with 0 "$PID"
    fold rec >folded
    has_seconds folded first 0.2
    between "$(header folded .unseen_kernel_ns)" 2e7 2e10
}

@test "--cgroup records what is in it, also what joins later, and nothing else" {
    need_root
    need_perf_event
    root=$(findmnt -nfo TARGET -t cgroup -O perf_event || findmnt -nfo TARGET -t cgroup2) || skip "no cgroups"
    name=flamepipe-test-$$
    mkdir "$root/$name" || skip "a cgroup cannot be made here"
    CGROUP=$root/$name
    stage ./acts
    actor=$PID
    attach -a --cgroup "/$name"
    act first 0.1
    echo "$actor" >"$CGROUP/cgroup.procs"
    act second 0.2
    act children 500
    kill -TERM "$COLLECT"
    ends_with 0 "$COLLECT"
    curtain
    fold rec >folded
    [[ $(weight folded ';first;') == 0 ]]
    has_seconds folded second 0.2
    between "$(share folded ';offspring[.;]')" 5 50
    between "$(share folded '^acts;')" 98 100
    is_whole folded
    run -125 collect -o rec --cgroup "$name-missing"
    [[ $output == *"there is no cgroup"* ]]
}

@test "-d ends the recording and a launched program, but not one it attached to" {
    stage collect -d 1.5 -o rec ./acts
    ends_with 0 "$PID"
    stage ./acts
    collect -p "$PID" -d 0.1 -o rec
    act first 0
    between "$(grep -aoE 'duration_ns=[0-9]+' rec | cut -d = -f 2)" 0.5e8 3e10
}

@test "the reader gets its end of file while a program that ignores SIGTERM runs on" {
    timeout 60 bash -c 'trap "" TERM; collect -d 0.1 sh -c "until [ -e go ]; do sleep 0.02; done" |
        { cat >rec; touch go; }'
    grep -a duration_ns rec >/dev/null
}

@test "--delay leaves out the start" {
    stage collect --delay 1000 -o rec ./acts
    act first 0.1
    curtain
    ends_with 0 "$PID"
    run ! folds_to rec first
    stage collect --delay 0.2 -o rec ./acts
    act first 0.3
    act second 0.2
    curtain
    ends_with 0 "$PID"
    fold rec >folded
    has_seconds folded second 0.2
}

toggle_records_the_middle() {
    stage collect --engine "$1" --paused --toggle-signal USR1 -o rec ./acts
    act first 0.1
    kill -USR1 "$PID"
    eventually log_has 1 'collect: sampling'
    act second 0.3
    kill -USR1 "$PID"
    eventually log_has 1 'collect: paused'
    act third 0.1
    curtain
    ends_with 0 "$PID"
    fold rec >folded
    [[ $(weight folded ';(first|third);') == 0 ]]
    has_seconds folded second 0.3
    is_whole folded
}

@test "--paused and --toggle-signal record a part of the run: perf" {
    need_perf_event
    toggle_records_the_middle perf
}

@test "--paused and --toggle-signal record a part of the run: ptrace" {
    need_ptrace
    toggle_records_the_middle ptrace
}

@test "--paused and --toggle-signal record a part of the run: timer" {
    toggle_records_the_middle timer
}

last_keeps_the_end() {
    stage collect --engine "$1" --last 0.4 -o rec ./acts
    act threads 2
    act first 0.1
    act second 0.6
    kill -USR2 "$PID"
    eventually folds_to rec.0001 ';second;'
    echo 'crowd 1.2' >&7
    curtain
    ends_with 0 "$PID"
    fold rec.0001 >spike
    fold rec >folded
    between "$(share spike ';second;')" 97 100
    between "$(share folded ';member;')" 97 100
    is_whole spike
    is_whole folded
    between "$(header folded .duration_ns)" 3.9e8 1e9
}

@test "--last writes the last moments on a signal and at exit, each complete by itself: perf" {
    need_perf_event
    last_keeps_the_end perf
}

@test "--last writes the last moments on a signal and at exit, each complete by itself: ptrace" {
    need_ptrace
    last_keeps_the_end ptrace
}

@test "--last to a pipe ends the recording at the signal, and lets the program run on" {
    stage bash -c 'exec collect --last 100 ./acts >rec'
    act first 0.2
    kill -USR2 "$PID"
    eventually grep -aq duration_ns rec
    act second 0.05
    curtain
    ends_with 0 "$PID"
    fold rec >folded
    has_seconds folded first 0.2
    [[ $(weight folded ';second;') == 0 ]]
}

@test "--last stays within --buffer, and says that it holds less than was asked" {
    need_perf_event
    run -0 collect --last 100 --buffer 1 -o rec ./acts <<<'first 1'
    [[ $output == *"--last holds only"* ]]
    between "$(stat -c %s rec)" 300000 1100000
    folds_to rec ';main;first;'
}

@test "--rotate loses nothing between files, and each is complete by itself" {
    need_perf_event
    echo earlier >rec.0001
    collect --rotate 0.15 -z -e page-faults -c 1 --call-graph dwarf,16384 -o rec ./acts \
        <<<"$(printf 'faults 20 first 0.02 %.0s' {1..40})"
    [[ $(<rec.0001) == earlier && -e rec.0005 && $(stat -c %a rec.0005) == 600 ]]
    rm rec.0001
    for file in rec.*; do fold -q "$file" || true; done >folded
    [[ $(weight folded '^acts;_start;.*;main;touch ') == 800 ]]
}

# The child works in rec.0003, two files after its fork.
rotate_past_a_fork() {
    stage collect --rotate 1000 -o rec ./acts
    act heir 0
    local next
    for next in rec.0002 rec.0003; do
        kill -USR2 "$PID"
        eventually test -e "$next"
    done
    act first 0.2
    curtain
    ends_with 0 "$PID"
}

@test "a later file of --rotate names a child by the mappings it inherited" {
    need_perf_event
    rotate_past_a_fork
    fold rec.0003 >folded
    has_seconds folded first 0.2
    is_whole folded
}

# bats test_tags=test-all
@test "perf names that child in a later file of --rotate too" {
    need_perf
    rotate_past_a_fork
    perf script -i - <rec.0003 | grep ' first+' >/dev/null
}

#!/usr/bin/env bats
# Events other than CPU time, and counters.
load helpers
load collect

setup() {
    collect_setup
    need_perf_event
}
teardown() { collect_teardown; }

# Prints the kernel's uprobes, mounting tracefs only where no one else sees it.
probes() {
    unshare -m sh -c 'cd /sys/kernel; [ -e tracing/events ] || mount -t tracefs none tracing; cat tracing/uprobe_events'
}

has_no_probe_of() {
    probes >list && ! grep "flamepipe_$1_" list
}

# total_of FILE EVENT: from the JSON of --stat.
total_of() {
    jq -r --arg event "$2" '.counters[] | select(.event == $event) | .total' "$1"
}

# The fields that name an event, from the first attr that perf tries, in the form of `collect --list -e`.
perf_encoding() {
    { perf record --no-bpf-event -vv -o /dev/null "$@" true 2>&1 || true; } | awk '
        /^perf_event_attr:/ { attrs++ } attrs != 1 { next }
        /^---/ && seen { exit }
        /^  / { seen = 1; line = $0; sub(/ \([^)]*\)$/, "", line); count = split(line, words, " ") }
        $1 ~ /^(type|config|exclude_(user|kernel|hv)|precise_ip)$/ { field[$1] = words[count] }
        /sample_period, sample_freq/ { rate = $NF } $1 == "freq" { is_frequency = 1 }
        END {
            printf "type=%d config=%s", field["type"], field["config"] ~ /^0x/ ? field["config"] : "0x0"
            printf " %s=%s", is_frequency ? "sample_freq" : "sample_period", rate
            split("exclude_user exclude_kernel exclude_hv precise_ip", names, " ")
            for (i = 1; i <= 4; i++) if (field[names[i]]) printf " %s=%s", names[i], field[names[i]]
            print ""
        }'
}

# bats test_tags=test-all,no-sanitizer
@test "events are encoded as perf encodes them" {
    need_perf
    need_root
    [[ ! -e /sys/bus/event_source/devices/cpu_atom ]] || skip "perf splits each event on a hybrid processor"
    local event events=(cycles cycles:u instructions:k cycles:pp branch-misses:uk ref-cycles cache-misses:up
        stalled-cycles-backend L1-dcache-load-misses LLC-stores dTLB-prefetch-misses branch-loads node-store-misses
        r01c2 r5301b1:u major-faults cs software/config=5/u)
    [[ ! -e /sys/bus/event_source/devices/msr/events/tsc ]] || events+=(msr/tsc/ msr/event=0x4/)
    for event in "${events[@]}"; do
        diff <(perf_encoding -c 1234 -e "$event") <(collect --list -c 1234 -e "$event" | sed 's/.*: //')
    done
    diff <(perf_encoding -F 99 -e cycles) <(collect --list -F 99 -e cycles | sed 's/.*: //')
}

@test "--call-graph lbr asks for the call stack that perf asks for, or says that there is none" {
    # PERF_SAMPLE_BRANCH_ USER, CALL_STACK, NO_FLAGS and NO_CYCLES
    collect --list --call-graph lbr -e cycles | grep "branch_sample_type=$(printf %#x $((1 | 1 << 11 | 3 << 14)))$"
    if collect --doctor | grep '^yes  --call-graph lbr'; then
        collect --call-graph lbr ./acts <<<'first 0.1' | fold | grep 'first;spin'
    else
        run -125 collect --call-graph lbr -o rec true
        [[ $output == *"last branch records"* ]]
    fi
}

@test "-c takes a sample every so many events" {
    collect -e page-faults -c 10 -o rec ./acts <<<'faults 2000'
    fold rec >folded
    near "$(weight folded ';main;touch')" 2000 "10 * $(getconf _NPROCESSORS_ONLN)"
    between "$(header folded .samples)" 190 230
    [[ $(header folded .event) == page-faults ]]
}

@test "several events share a recording, and the first is the default" {
    collect -e page-faults:u,cpu-clock -o rec ./acts <<<'first 0.2 faults 20000'
    fold rec >faults
    [[ $(header faults .event) == page-faults:u ]]
    between "$(share faults ';touch')" 80 100
    fold --event cpu-clock rec >folded
    has_seconds folded first 0.2
}

@test ":u and :k split the time between the program and the kernel" {
    need_kernel_samples
    collect -e cpu-clock:u,cpu-clock:k -o rec ./acts <<<'first 0.2 faults 30000'
    fold --event cpu-clock:u rec >user
    fold --event cpu-clock:k rec >kernel
    [[ $(share user '_\[k\]') == 0.00 && $(share kernel '_\[k\] [0-9]+$') == 100.00 ]]
    has_seconds user first 0.2
    grep ';touch;' kernel
}

@test "an event that would yield nothing without privileges is refused" {
    need_plain_user
    for event in context-switches cpu-clock:k; do
        run -125 as_user collect -e "$event" -o rec true
        [[ $output == *"perf_event_paranoid=1"* ]]
    done
    run -125 as_user collect -e call:counted -o rec ./acts
    [[ $output == *sudo* ]]
}

@test "a tracepoint gives a sample for each hit" {
    need_tracefs
    collect -e sched:sched_process_fork -o rec ./acts <<<'children 40'
    fold rec >folded
    [[ $(weight folded ';children;') == 40 ]]
    run -2 collect -e sched:nothing -o none true
}

# bats test_tags=test-all
@test "perf reads the samples of a tracepoint" {
    need_tracefs
    need_perf
    collect -e sched:sched_process_fork -o rec ./acts <<<'children 40'
    [[ $(perf script -i - <rec | grep -c 'sched:sched_process_fork:') == 40 ]]
}

@test "call: counts calls exactly, by caller, across threads and forks, and leaves no probe" {
    need_tracefs
    stage collect -e call:counted,call:member,call:fork@libc -o rec ./acts
    probes | grep "flamepipe_${PID}_"
    act calls 1000
    act threads 7
    act crowd 0
    act children 9
    curtain
    ends_with 0 "$PID"
    has_no_probe_of "$PID"
    grep -x 'collect: call:counted: 3000 calls' log
    grep -x 'collect: call:member: 7 calls' log
    grep -x 'collect: call:fork@libc: 9 calls' log
    fold rec >folded
    [[ $(weight folded ';often;counted ') == 2000 && $(weight folded ';seldom;counted ') == 1000 ]]
}

@test "call: works on a running process whose path has a space, and its probe goes when collect is killed" {
    need_tracefs
    mkdir 'a b'
    cp acts 'a b'
    stage 'a b/acts'
    background collect -e 'call:counted@a b/acts' -p "$PID" -o rec
    eventually test -s rec
    act calls 10
    eventually folds_to rec ';often;counted 20$'
    kill -KILL "$PID"
    eventually has_no_probe_of "$PID"
    act calls 10
}

@test "call: says why it cannot find a function" {
    run -125 collect -e call:malloc -o rec ./acts
    [[ $output == *"no such function"*"@libc"* ]]
    run -125 collect -e call:strlen@libc -o rec ./acts
    [[ $output == *"several versions"* ]]
    echo text >notes
    run -125 collect -e call:f@./notes -o rec ./acts
    [[ $output == *"not an ELF file"* ]]
}

@test "each event that --list says works can be recorded" {
    collect --list | awk '$2 == "works" && NF == 2 { print $1 }' | head -n 12 >events
    grep -x cpu-clock events
    while read -r event; do collect -e "$event" -o rec true; done <events
    [[ $(collect --list minor-) == minor-faults*works* ]]
    run -1 collect --list no-such-word
}

@test "--stat gives known totals" {
    collect --stat --json ./acts <<<'first 0.2 faults 5000 threads 2 crowd 0.1' >ours 2>errors
    [[ $(sort -u errors) == "done" ]]
    between "$(total_of ours task-clock)" 3e8 6e8
    between "$(total_of ours page-faults)" 5000 5200
    jq -e '.version == 1 and (.counters[0] | .live == 1 and .cpus_used > 0)' ours
    jq -e '.counters[] | select(.event == "cycles") | .status == "not supported" or .total > 1e7' ours
}

# bats test_tags=test-all
@test "--stat agrees with perf stat" {
    need_perf
    collect --stat --json ./acts <<<'first 0.2 faults 5000 threads 2 crowd 0.1' >ours
    perf stat -x , -o theirs -e page-faults ./acts <<<'first 0.2 faults 5000 threads 2 crowd 0.1'
    near "$(total_of ours page-faults)" "$(awk -F , '/page-faults/ { print $1 }' theirs)" 15
}

@test "--stat prints text, keeps the program's status, and says what a user may not count" {
    need_plain_user
    run -4 as_user collect --stat -o report sh -c 'echo hello; exit 4'
    [[ $output == hello ]]
    grep -E '^ +[0-9.]+ ms  task-clock +100.0% ' report
    grep -E '^ +not permitted  context-switches$' report
    grep -E 'page-faults .*\(user mode only\)$' report
}

@test "--stat counts a running process only while it is not paused" {
    stage ./acts
    background collect --stat --json -e page-faults --paused --toggle-signal USR1 -p "$PID" -o report 2>>log
    is_counting() { find "/proc/$PID/fd" -lname '*perf_event*' | grep . >/dev/null; }
    eventually is_counting
    act faults 500
    kill -USR1 "$PID"
    eventually log_has 1 'collect: sampling'
    act faults 300
    curtain
    ends_with 0 "$PID"
    between "$(total_of report page-faults)" 300 340
}

#!/usr/bin/env bats
# A profile's total is the CPU time that the kernel charged, and what has no samples is shown as such.
# bats file_tags=no-sanitizer
load helpers
load collect

setup() { collect_setup; }
teardown() { collect_teardown; }

# balances FILE NANOSECONDS
balances() {
    near "$(total "$1")" "$2" "$2 * 0.03"
}

# The CPU time in what the shell's `times` wrote to FILE, in nanoseconds.
time_in() {
    tr 'ms' '  ' <"$1" | awk '{ sum += 60 * ($1 + $3) + $2 + $4 } END { printf "%.0f", sum * 1e9 }'
}

# brief_share_is_right KIND [as_user]: lost samples are [lost], and may be the function's.
brief_share_is_right() {
    build_sample brief
    "${@:2}" collect --engine perf ./brief "$1" truth | fold >folded
    read -r brief steady all <truth
    balances folded "$all"
    near "$(weight folded ';steady_work')" "$steady" "$steady * 0.15 + 2 * $(weight folded ';\[lost\]')"
    between "$(awk "BEGIN { print $(share folded ';brief_work') - 100 * $brief / $all }")" \
        "$(awk "BEGIN { print -8 - 2 * $(share folded ';\[lost\]') }")" 5
}

@test "threads shorter than a period get their share with no flag" {
    need_perf_event
    brief_share_is_right threads
}

@test "processes shorter than a period get their share, for an ordinary user too" {
    need_user_without_kernel
    brief_share_is_right processes as_user
}

# bats test_tags=test-all
@test "every engine's total is the kernel's, as root and as an ordinary user" {
    need_perf_event
    need_ptrace
    need_user_without_kernel
    build_sample brief
    for engine in perf ptrace timer; do
        for way in 'threads as_user' processes; do
            rm -f truth
            read -r kind user <<<"$way"
            $user collect --engine "$engine" ./brief "$kind" truth | fold >folded
            read -r _ steady all <truth
            balances folded "$all"
            near "$(weight folded ';steady_work|;\[lost\]')" "$steady" "$steady * 0.25 + $(weight folded ';\[lost\]')"
        done
    done
}

@test "an ordinary user sees the kernel's time under the command that spent it" {
    need_user_without_kernel
    as_user collect bash -c 'dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none; LC_ALL=C; times >used' |
        fold >folded 2>said
    near "$(total folded)" "$(time_in used)" "$(time_in used) * 0.03 + 5e6"
    between "$(share folded '^dd;\[kernel\] ')" 70 100
    grep -E '[0-9]% of the time in \[kernel\]' said
}

@test "samples that a stalled reader cost are [lost]" {
    need_perf_event
    mkfifo finished
    collect --buffer 1 -F 5000 bash -c './acts <<<"first 0.6"; LC_ALL=C; times >used; echo >finished' |
        { read -r _ <finished; fold >folded 2>said; }
    balances folded "$(time_in used)"
    between "$(share folded '^acts;\[lost\] ')" 10 100
    grep -E '[0-9]% (of the time )?in \[lost\]' said
}

@test "-p balances from the moment of attaching, with children that come and go" {
    need_perf_event
    stage ./acts
    act first 0.3
    ticks() { awk '{ print $14 + $15 + $16 + $17 }' "/proc/$program/stat"; }
    program=$PID
    background collect -F 99 -p "$program" -o rec
    eventually test -s rec
    before=$(ticks)
    act children 1000
    after=$(ticks)
    kill -INT "$PID"
    ends_with 0 "$PID"
    fold rec >folded
    near "$(total folded)" "($after - $before) * 1e9 / $(getconf CLK_TCK)" 5e7
}

@test "the header says how the program ended, and its CPU and elapsed time" {
    collect sh -c 'echo first 0.2 | ./acts; sleep 0.2; exit 7' >rec || [[ $? == 7 ]]
    fold rec >folded
    [[ $(header folded .ended) == 'exit 7' ]]
    between "$(header folded .cpu_ns)" 2e8 2.6e8
    between "$(header folded '.elapsed_ns - .cpu_ns')" 1.9e8 6e10
    collect ./acts <<<'first 0.05 crash 0' >rec || [[ $? == 139 ]]
    fold rec >folded 2>said
    [[ $(header folded .ended) == 'signal 11' ]]
    grep 'signal 11' said
}

@test "a stored recording with gaps opens whole" {
    fold --symfs "$DATA/recordings" "$DATA/recordings/gaps.rec" | diff - "$DATA/recordings/gaps.folded"
}

@test "--children adds the workers that a server already has, and -p names it" {
    need_perf_event
    stage sh -c 'sh -c "./acts; :"; :'
    server=$PID
    background collect -p "$server" -o alone 2>said
    eventually test -s alone
    background collect -p "$server" --children -o family
    eventually test -s family
    act second 0.2
    curtain
    wait "${STARTED[@]}"
    grep -F -- '-p leaves out 2 processes already running below; --children adds them' said
    fold family >folded
    has_seconds folded second 0.2
    run fold alone
    [[ $output != *';second'* ]]
    run -2 collect --children -o rec true
}

@test "page faults go to the function that had them, though they come in bursts" {
    need_perf_event
    collect -e page-faults ./acts <<<'faults 3000 first 0.05 calls 1000 faults 3000 second 0.05' | fold >folded
    near "$(weight folded ';touch')" 6000 "61 * ($(getconf _NPROCESSORS_ONLN) + 2)"
}

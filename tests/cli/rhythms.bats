#!/usr/bin/env bats
# The timer and ptrace engines on work whose rhythm misleads a sampler. The truth is the program's own count.
# bats file_tags=no-sanitizer
load helpers
load threads

setup() {
    threads_setup
    need_x86_64
    build_sample rhythms
}

teardown() { threads_teardown; }

# The period of a kernel's tick, or a multiple of it, at 250 and at 1000 Hz; and that of the default rate.
TICK=4000000
PERIOD=1001001

# splits USER ENGINE POINTS SECONDS periodic|sleeping NS
splits() {
    [[ $2 != ptrace ]] || need_as_user ptrace
    truth=$("$1" collect -q --engine "$2" -o "$1.rec" ./rhythms "${@:4}")
    fold -q "$1.rec" | grep _half >out
    near "$(share out first_half)" "$truth" "$3"
}

# is_fair_to_calls USER ENGINE POINTS SECONDS: a call comes every few microseconds, and takes little of them.
is_fair_to_calls() {
    [[ $2 != ptrace ]] || need_as_user ptrace
    "$1" collect -q --engine "$2" -o "$1.rec" ./rhythms "$4" calls 1000 >truth
    fold -q "$1.rec" | grep ';with_calls' >out
    near "$(share out call_kernel)" "$(<truth)" "$3"
    grep _half out >halves
    near "$(share halves first_half)" 50 "$3"
}

# These are short, so their limits are wide enough for chance, and no wider than will tell 50 from 75.
@test "timer: work in step with the kernel's tick" {
    splits as_user timer 12 1 periodic "$TICK"
    splits env timer 12 1 sleeping "$TICK"
}

@test "ptrace: work in step with the rate, and many system calls" {
    splits env ptrace 12 1 periodic "$PERIOD"
    is_fair_to_calls as_user ptrace 12 1
}

# bats test_tags=test-all
@test "timer: within 5 points" {
    splits env timer 5 5 periodic "$TICK"
    is_fair_to_calls as_user timer 5 4
}

# bats test_tags=test-all
@test "ptrace: within 5 points" {
    splits as_user ptrace 5 6 periodic "$PERIOD"
    is_fair_to_calls env ptrace 5 6
}

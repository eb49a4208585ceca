#!/usr/bin/env bats
# A stack is right, or it is marked. Each program knows its own stacks.
load helpers

setup() {
    common_setup
    need_x86_64
}

teardown() { common_teardown; }

NO_TABLES=(-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables)

# share_among FILE ALL SOME: of the weight of the lines that match ALL, the percentage that matches SOME.
share_among() {
    grep -E "$2" "$1" >among.folded && share among.folded "$3"
}

# The lines of deep's recursion that are not marked, and whose caller or depth is not the one that their leaf names.
wrong_descents() {
    awk '!/;\[truncated\];/ && match($0, /;(left|right)_[01]/) {
        split(substr($0, RSTART + 1, RLENGTH - 1), leaf, "_")
        if ($0 !~ ";_start;.*;main;from_" leaf[1] || gsub(/;descend/, "&") % 2 != leaf[2]) print }' "$1"
}

@test "a shadow stack agrees, with unwind tables and without" {
    need_perf_event
    "$ROOT/tests/bench/stacks.py" "$BUILD" --check --engine perf --compiler gcc --seconds 0.4 \
        --flags='-O2 -g' --flags="-O2 ${NO_TABLES[*]}"
}

# bats test_tags=test-all,no-sanitizer
@test "a shadow stack agrees, across compilers and flags" {
    need clang
    need_perf_event
    need_static_libc
    "$ROOT/tests/bench/stacks.py" "$BUILD" --check --engine perf --seconds 0.2
}

# bats test_tags=test-all,no-sanitizer
@test "a shadow stack agrees under the other engines" {
    need_ptrace
    "$ROOT/tests/bench/stacks.py" "$BUILD" --check --engine ptrace --engine timer --compiler gcc --seconds 1.5 \
        --flags="-O2 ${NO_TABLES[*]}"
}

@test "code without tables keeps its callers, also through a pointer" {
    build_sample deep gcc "${NO_TABLES[@]}"
    collect -q ./deep buffer | fold >out.folded
    between "$(share_among out.folded ';parse' ';(main|start_thread);serve;handle_request;parse')" 60 100
    between "$(share_among out.folded ';parse' 'truncated|;(main|start_thread);serve;handle_request;parse')" 100 100
}

@test "a large buffer that is barely used, as an ordinary user" {
    enter_user_dir
    need_as_user perf_event
    build_sample deep
    as_user collect -q ./deep buffer | fold >out.folded
    # Each thread's stacks are cut until collect has seen one, which may take a while on a busy machine.
    between "$(share_among out.folded ';parse' '^deep;(_start;.*;main|[^[]*;start_thread);serve;handle_request;parse')" 60 100
}

completes_descent() {
    collect -q "$@" ./deep descent | fold --no-inline >out.folded
    between "$(share_among out.folded ';descend' '^deep;_start;')" 99 100
    [[ -z $(wrong_descents out.folded) ]]
}

@test "a recursion 256 KiB deep is whole, with the right caller and depth, whatever the size of the copy" {
    need_perf_event
    build_sample deep
    completes_descent
    completes_descent --call-graph dwarf,16384
}

# bats test_tags=test-all
@test "the same under the other engines, by clang, and without tables" {
    need clang
    need_ptrace
    build_sample deep clang
    completes_descent --engine ptrace
    build_sample deep gcc "${NO_TABLES[@]}"
    completes_descent --engine timer
}

# bats test_tags=test-all
@test "in a large program, deep stacks are completed once many have been cut" {
    need_perf_event
    echo '__asm__(".text; .fill 3 << 18, 4, 0xf4f4f4f4");' >ballast.c
    build_sample deep cc "$PWD/ballast.c"
    collect -q ./deep descent | fold --no-inline >out.folded
    between "$(share_among out.folded ';descend' '^deep;_start;')" 75 99.5
    [[ -z $(wrong_descents out.folded) ]]
}

@test "a deep stack that could have either of two callers is marked" {
    need_perf_event
    build_sample deep
    collect -q ./deep twins | fold --no-inline >out.folded
    between "$(share_among out.folded ';descend' '^deep;.truncated.;descend')" 50 95
    [[ -z $(wrong_descents out.folded) ]]
}

# bats test_tags=test-all,no-sanitizer
@test "Go's stacks go on from the system stack to the goroutine's" {
    need go
    need_perf_event
    cat >clock.go <<'END'
package main

import ("runtime"; "time")

//go:noinline
func poll(start time.Time) { for time.Now().Sub(start) < 300 * time.Millisecond {} }

//go:noinline
func count(start time.Time) {
	var stats runtime.MemStats
	for time.Since(start) < 1000 * time.Millisecond { runtime.ReadMemStats(&stats) }
}

func init() { runtime.LockOSThread() }
func main() { start := time.Now(); poll(start); count(start) }
END
    GOCACHE=$BATS_RUN_TMPDIR/go go build -o clock clock.go
    collect -q -F 4999 ./clock | fold --no-inline >out.folded
    between "$(share_among out.folded ';time.now' ';runtime.main;main.main;main.poll;time.Now;time.now')" 95 100
    between "$(share_among out.folded ';runtime.readmemstats_m' ';main.count;runtime.ReadMemStats;runtime.systemstack')" 95 100
}

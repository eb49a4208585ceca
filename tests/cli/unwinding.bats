#!/usr/bin/env bats
# Stacks through the places where unwinders break. Each test names the true stack.
# bats file_tags=check
load helpers

setup() {
    common_setup
    need_x86_64
}

# profile MODE [COLLECT_OPTION...]
profile() {
    collect -q "${@:2}" ./awkward "$1" | fold --no-inline >out.folded
}

mostly() {
    between "$(share out.folded "$1")" 93 100
}

@test "through a signal handler" {
    build_sample awkward
    profile signal
    mostly '^awkward;_start;.*;main;in_signal;.*;on_signal;spin'
}

@test "through the vdso" {
    build_sample awkward
    profile vdso
    mostly '^awkward;_start;.*;main;in_vdso'
    between "$(share out.folded ';in_vdso;[^;]*clock_gettime;')" 30 100
}

@test "through a PLT stub, which is named" {
    build_sample awkward
    profile plt
    mostly '^awkward;_start;.*;main;in_plt;sched_getcpu@plt[; ]'
}

unwinds_realigned() {
    need "$1"
    build_sample awkward "$1"
    profile realigned
    mostly '^awkward;_start;.*;main;in_realigned;spin'
}

@test "through a frame that is realigned and grows: gcc" { unwinds_realigned gcc; }

# bats test_tags=test-all
@test "through a frame that is realigned and grows: clang" { unwinds_realigned clang; }

@test "through assembly that has neither tables nor a frame pointer" {
    build_sample awkward
    profile assembly
    mostly '^awkward;_start;.*;main;in_assembly;bare_loop'
}

@test "by .debug_frame, where there is no .eh_frame" {
    build_sample awkward gcc -fno-asynchronous-unwind-tables -fno-unwind-tables
    readelf -S awkward | grep debug_frame >/dev/null
    profile realigned
    mostly '^awkward;_start;.*;main;in_realigned;spin'
}

@test "by frame pointers, where there are no tables at all" {
    build_sample awkward gcc -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer
    profile realigned
    mostly '^awkward;_start;.*;main;in_realigned;spin'
}

@test "in a static program" {
    build_sample awkward gcc -static 2>/dev/null
    profile signal
    mostly '^awkward;_start;.*;main;in_signal;.*;on_signal;spin'
}

@test "a coroutine's stack is whole at its own start" {
    build_sample awkward
    profile coroutine
    mostly '^awkward;[^;]*;spin'
    between "$(share out.folded 'truncated')" 0 2
}

@test "there is no cap on depth" {
    build_sample awkward
    profile deep
    mostly '^awkward;_start;.*;main;in_deep_stack;descend;'
    [[ $(awk -F ';descend' '/;descend;spin/ { print NF - 1 }' out.folded | sort -u) == 1501 ]]
}

@test "a stack larger than the copy is marked, and the closing line gives the fix" {
    need_perf_event
    build_sample awkward
    collect -q --call-graph dwarf,4096 -o deep.rec ./awkward deep
    fold deep.rec >out.folded 2>message
    mostly '^awkward;.truncated.;descend;'
    grep -q 'beyond the 4096 bytes copied: record with --call-graph dwarf,65528' message
    between "$(header out.folded '100 * .truncated / .samples')" 93 100
}

@test "frame pointers finish a stack that is larger than any copy" {
    need_perf_event
    build_sample awkward gcc -fno-omit-frame-pointer
    profile huge
    mostly '^awkward;_start;.*;main;in_huge_stack;recurse'
    [[ $(awk -F ';recurse' '/;main;.*;recurse[^;]*;spin/ { print NF - 1 }' out.folded | sort -u) == 61 ]]
}

@test "--call-graph fp is whole with frame pointers, and marked without" {
    need_perf_event
    build_sample awkward gcc -fno-omit-frame-pointer
    profile realigned --call-graph fp
    mostly ';main;in_realigned;spin'
    between "$(share out.folded truncated)" 0 5
    build_sample awkward gcc
    collect -q --call-graph fp ./awkward deep | fold >out.folded 2>message
    mostly '^awkward;.truncated.;'
    grep -q 'use --call-graph dwarf' message
}

@test "libraries that are loaded in turn at one address keep their own names" {
    build_sample awkward
    for name in first second; do
        cc -O1 -shared -fPIC -x c -o "lib$name.so" - <<END
#include <time.h>
volatile long sink;
__attribute__((noinline)) static void $name(void) { for (int i = 0; i < 300000; i++) sink++; }
void work(double until) { while (clock() < until * CLOCKS_PER_SEC) $name(); }
END
    done
    collect -q ./awkward plugins 0.6 | fold >out.folded
    near "$(share out.folded ';in_plugins;work;first')" 50 6
    near "$(share out.folded ';in_plugins;work;second')" 50 6
}

@test "a process is named anew at exec" {
    build_sample awkward
    cp awkward other
    collect -q sh -c './awkward spin 0.2; exec ./other signal 0.2' | fold >out.folded
    between "$(share out.folded '^awkward;_start;.*;main;spin')" 40 55
    between "$(share out.folded '^other;_start;.*;on_signal;spin')" 40 55
}

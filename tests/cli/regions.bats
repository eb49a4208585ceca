#!/usr/bin/env bats
# flamepipe.h
load helpers
load preload

setup() {
    preload_setup
    build_sample regions
}

only_the_region_is_sampled() {
    collect -q --paused "$@" ./regions | fold -q >out
    between "$(share out ';main;inside;')" 90 100
    near "$(total out)" 2e8 1e8
}

@test "the calls do nothing without collect, or after it has gone" {
    ./regions
    FLAMEPIPE_CONTROL=flamepipe-gone-$$:0 ./regions
}

@test "the header compiles as C89 and as C++98 without a warning" {
    printf '#include "flamepipe.h"\nint main(void) { flamepipe_start(); return 0; }\n' >use.c
    for compiler in "cc -std=c89" "c++ -x c++ -std=c++98"; do
        $compiler -Wall -Wextra -Wconversion -pedantic -Werror -I "$ROOT/collect/preload" use.c -o use
    done
}

@test "perf samples only the region, also of a static program" {
    need_perf_event
    only_the_region_is_sampled --engine perf
    need_static_libc
    build_sample regions cc -static
    only_the_region_is_sampled --engine perf
}

@test "ptrace samples only the region" {
    need_ptrace
    only_the_region_is_sampled --engine ptrace
}

@test "the timer samples only the region" {
    only_the_region_is_sampled --engine timer
}

@test "--heap counts only the region" {
    collect -q --paused --heap --heap-rate 1 ./regions | fold -q >out
    weighs out ';inside' 1500
    weighs out . 1500
}

@test "--leaks reports only the region's blocks, and follows pointers through the others" {
    collect -q --paused --leaks -o rec ./regions
    events rec leak_space inuse_space
    weighs leak_space ';inside;work ' 1000
    weighs leak_space . 1000
    weighs inuse_space . 500
}

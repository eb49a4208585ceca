#!/usr/bin/env bats
# collect --engine timer
load helpers
load preload

setup() { preload_setup; }

@test "a known split comes out in CPU time, with whole stacks and no frame of the library" {
    build_sample split
    collect -q --engine timer ./split 2 | fold -q >out
    near "$(total out)" 2e9 1.5e8
    near "$(share out ';descend')" 30 3
    near "$(share out ';compare')" 20 3
    near "$(share out ';blend')" 15 3
    near "$(share out ';start_thread;worker')" 20 3
    near "$(share out ';child')" 15 3
    between "$(header out '100 * .whole / .samples')" 99 100
    between "$(share out 'run_thread')" 0 1
}

@test "the weights are the time that passed, whatever rate was asked for" {
    build_sample unruly cc -ldl
    collect -q --engine timer -F 20000 ./unruly close | fold -q >out
    near "$(weight out ';work')" 2e8 5e7
}

@test "it is the last resort of auto" {
    build_sample refuse
    build_sample unruly cc -ldl
    # LeakSanitizer needs ptrace.
    ASAN_OPTIONS=detect_leaks=0 ./refuse perf_event_open,ptrace,process_vm_readv collect ./unruly close 2>log | fold -q >out
    grep -q 'sampling by a timer' log
    between "$(share out '^unruly;_start;.*;work')" 90 100
}

@test "a program may reset, block and handle SIGPROF" {
    build_sample unruly cc -ldl
    collect -q --engine timer ./unruly signals | fold -q >out
    near "$(share out 'work_in_thread;work')" 50 15
    near "$(share out 'take_signals;work')" 50 15
}

@test "exec, a first thread that leaves, a coroutine and a storm are survived" {
    build_sample unruly cc -ldl
    cp unruly second
    collect -q --engine timer ./unruly exec ./second leave | fold -q >out
    near "$(share out '^unruly;.*;work')" 50 15
    near "$(share out '^second;.*;work_in_thread;work')" 50 15
    collect -q --engine timer ./unruly coroutine | fold -q >out
    between "$(share out ';work')" 90 100
    collect -q --engine timer -o rec ./unruly storm
}

@test "libraries that take turns at an address keep their names" {
    build_sample unruly cc -ldl
    build_plugins
    collect -q --engine timer ./unruly load ./first.so ./other.so | fold -q >out
    near "$(share out ';main;load;run;first_work')" 50 15
    near "$(share out ';main;load;run;other_work')" 50 15
}

@test "time that the timer cannot see is told of" {
    build_sample split
    collect --engine timer env -i ./split 0.3 | fold >out 2>said
    grep -q '% of the time in \[unsampled\]' said
    near "$(weight out ';\[unsampled\] ')" 3e8 5e7
}

@test "a killed program keeps its samples" {
    # shellcheck disable=SC2016 # for the inner shell
    run -137 collect --engine timer -o rec bash -c 'for ((i = 0; i < 100000; i++)); do :; done; kill -KILL $$'
    fold -q rec >out
    between "$(share out '^bash;_start;')" 80 100
}

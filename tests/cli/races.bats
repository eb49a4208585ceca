#!/usr/bin/env bats
# The code that uses threads, under ThreadSanitizer. `make thread-sanitized` builds what these tests run.
# bats file_tags=test-all,no-sanitizer
load helpers

setup() {
    common_setup
    # cairo is not instrumented, and hands memory between threads by atomics that the sanitizer cannot see.
    echo called_from_lib:libcairo.so.2 >suppressions
    export TSAN_OPTIONS="halt_on_error=1 suppressions=$PWD/suppressions"
}

# watched PROGRAM ARGUMENT...: setarch is for older runtimes, which fail where addresses are very random.
watched() {
    setarch -R "$BUILD/tsan/$1" "${@:2}"
}

@test "the text readers' threads have no data race" {
    cd "$ROOT"
    watched unit/text/chunked_test
}

@test "collect's writer, fold's naming threads and render's batch have no data race" {
    build_sample split
    watched bin/collect -q -z ./split 0.5 >split.rec
    mkdir profiles
    for threads in 1 2 4 8; do
        watched bin/fold -q -n "$threads" --lines split.rec >"profiles/$threads.folded"
        cmp profiles/1.folded "profiles/$threads.folded"
    done
    watched bin/render -q -n 1 --report one profiles
    watched bin/render -q -n 4 --report four profiles
    diff -r one four
}

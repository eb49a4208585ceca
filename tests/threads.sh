#!/usr/bin/env bash
# collect's writer, fold's naming threads and render's batch, under ThreadSanitizer. usage: tests/threads.sh BUILD
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
PATH=$build/tsan/bin:$PATH
# cairo is not instrumented, and hands memory between threads by atomics that the sanitizer cannot see.
echo called_from_lib:libcairo.so.2 >suppressions
export TSAN_OPTIONS="halt_on_error=1 suppressions=$work/suppressions"

collect -q -z "$build/demo/split" 0.5 >split.rec
mkdir profiles
for threads in 1 2 4 8; do
    fold -q -n "$threads" --lines split.rec >"profiles/$threads.folded"
    cmp profiles/1.folded "profiles/$threads.folded"
done
render -q -n 1 --report one profiles
render -q -n 4 --report four profiles
diff -r one four
echo "collect, fold and render ran without a data race"

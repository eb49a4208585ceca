#!/usr/bin/env bats
# collect | fold | render, on programs whose profile is known and on stock ones.
load helpers
load split

setup() { common_setup; }
teardown() { common_teardown; }

split_by() {
    need "$1"
    enter_user_dir
    build_sample split "$1"
    "${@:2}" bash -o pipefail -c 'collect ./split 1.5 | fold | tee split.folded | render >split.svg'
    check_split split.folded
    grep -q '<title>descend (' split.svg
}

@test "a known split, built by gcc" { split_by gcc env; }
# bats test_tags=test-all
@test "a known split, built by clang" { split_by clang env; }
@test "a known split, built by gcc, as an ordinary user" { split_by gcc as_user; }
# bats test_tags=test-all
@test "a known split, built by clang, as an ordinary user" { split_by clang as_user; }

# whole_stacks PERCENT COMMAND...: as the caller, and as an ordinary user. stock.folded gets the sampled stacks alone,
# since the time in the kernel, which that user cannot sample, depends on the machine.
whole_stacks() {
    local runner
    for runner in env as_user; do
        "$runner" collect -q "${@:2}" 2>/dev/null | fold | grep -vE '^[^;]*;\[(kernel|unsampled)\] [0-9]+$' >stock.folded
        between "$(header stock.folded .samples)" 100 1000000
        between "$(share stock.folded '^[^;]*;.truncated.')" 0 $((100 - $1))
        rm -f made
        ((EUID == 0)) || break
    done
}

enter_workloads() {
    need "$@"
    need_perf_event
    enter_user_dir
    cp "$ROOT"/samples/workloads/* .
}

# bats test_tags=no-sanitizer
@test "stock sqlite3 has 99% whole stacks" {
    enter_workloads sqlite3
    whole_stacks 99 sqlite3 :memory: '.read orders.sql'
    between "$(share stock.folded ';sqlite3_step;')" 90 100
}

# bats test_tags=no-sanitizer
@test "stock python3 has 99% whole stacks" {
    enter_workloads /usr/bin/python3
    whole_stacks 99 /usr/bin/python3 records.py
    between "$(share stock.folded '<module>_.p.')" 90 100
}

# bats test_tags=test-all,no-sanitizer
@test "a g++ compile has 99% whole stacks" {
    enter_workloads g++
    whole_stacks 99 g++ -O1 templates.cpp -o made
    between "$(share stock.folded '^cc1plus;.*;toplev::main;')" 70 100
}

# bats test_tags=test-all,no-sanitizer
@test "a Rust program has 99% whole stacks, and plain names" {
    enter_workloads rustc
    rustc -O -g records.rs
    whole_stacks 99 ./records
    between "$(share stock.folded ';records::shuffle_records[; ]')" 95 100
}

# bats test_tags=test-all,no-sanitizer
@test "a Go program has 99% whole stacks, and keeps its names when stripped" {
    enter_workloads go
    export GOCACHE=$BATS_RUN_TMPDIR/go
    for flags in '' '-s -w'; do
        go build -ldflags "$flags" -o records records.go
        whole_stacks 99 ./records
        between "$(share stock.folded ';main.shuffleRecords[; ]')" 40 100
    done
}

# bats test_tags=test-all,no-sanitizer
@test "node has 95% whole stacks, and its functions are named" {
    enter_workloads node
    whole_stacks 95 node records.js
    between "$(share stock.folded ';fibonacci_.s.')" 3 100
}

# bats test_tags=test-all
@test "perf script reads collect's stream, unwinds it, and counts the same samples" {
    need_perf
    build_sample split
    collect -o split.rec ./split 0.5
    fold --samples split.rec >ours.folded
    perf script -i - --no-inline <split.rec 2>/dev/null | fold --samples >perfs.folded
    [[ $(total perfs.folded) == "$(total ours.folded)" ]]
    near "$(share perfs.folded ';main;blend')" "$(share ours.folded ';main;blend')" 0.5
}

@test "Ctrl-C on the whole pipeline ends the program and still gives the graph" {
    build_sample awkward
    set -m
    (
        trap : INT
        collect ./awkward spin 60 | tee -i raw.rec | fold | render >out.svg
    ) &
    set +m
    for _ in $(seq 300); do
        ! fold -q raw.rec 2>/dev/null | grep ';spin' >/dev/null || break
        sleep 0.1
    done
    kill -INT -- "-$!"
    wait "$!" || [[ $? == 130 ]]
    grep -q '<title>spin (' out.svg
}

@test "the closing line tells an ordinary user of the kernel time that was not seen" {
    need_user_without_kernel
    as_user collect -o dd.rec dd if=/dev/urandom of=/dev/null bs=256 count=600000 status=none
    run --separate-stderr fold dd.rec
    # shellcheck disable=SC2154
    [[ $stderr =~ ^fold:\ [0-9,]+\ samples.*whole\ stacks.*named,\ 0\ lost,\ [0-9.]+%\ of\ the\ time\ in\ \[kernel\].*\ To\ see ]]
}

@test "render says that a raw stream has not been through fold" {
    run -1 render "$DATA/recordings/version1.rec"
    [[ $output == *"has not been through flamepipe's fold"*"flamepipe env"* ]]
}

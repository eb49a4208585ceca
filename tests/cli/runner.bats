#!/usr/bin/env bats
# tests/run and the guards: a fault cannot pass for a skip, and a skip cannot pass unseen.
# bats file_tags=no-sanitizer
load helpers

setup() {
    common_setup
    mkdir -p build/{bin,asan/bin}
}

# suite FILE LINE...: writes a bats file. "test" stands for the keyword, which bats would find in this file too.
suite() {
    printf '%s\n' "load $ROOT/tests/cli/helpers" "${@:2}" | sed 's/^test /@test /' >"$1"
}

# runner [VARIABLE=VALUE...] [WRAPPER...] -- ARGUMENT...: tests/run on ./build, with nothing of this run's bats.
runner() {
    local before=()
    while [[ $1 != -- ]]; do
        before+=("$1")
        shift
    done
    env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" HOME="$HOME" "${before[@]}" "$ROOT/tests/run" build "${@:2}" 3>&-
}

ran() {
    sed -n 's/^ok [0-9]* \([a-z]*\) .*/\1/p' <<<"$output" | sort | xargs
}

@test "a collect that always fails fails its tests, and none of them skips" {
    need_perf_event
    need_ptrace
    cp "$BUILD"/bin/{fold,render} build/bin
    printf '#!/bin/sh\nexit 1\n' >build/bin/collect
    chmod +x build/bin/collect
    run -1 runner -- test "$ROOT"/tests/cli/{regions,unwinding}.bats
    [[ ${lines[-1]} =~ ^[0-2]\ passed,\ [1-9][0-9]\ failed,\ 0\ skipped$ ]]
    [[ $output == *"FAILED "*"perf samples only the region"*"ptrace samples only the region"* ]]
}

@test "no guard runs collect, fold or render" {
    run -1 grep -E '^[^#]*\b(collect|fold|render)\b' "$ROOT/tests/cli/guards.bash"
    run -1 grep -E '^[^#@]*(\b(collect|fold|render) |[$]output|[$]stderr).*(\|\||&&) skip ' "$ROOT"/tests/cli/*.ba{ts,sh}
    run -1 grep '#include "' "$ROOT/tests/probe.c"
}

@test "the guards skip where the machine refuses, and a probe that breaks fails" {
    build_sample refuse
    suite a.bats 'test perf { need_perf_event; }' 'test ptrace { need_ptrace; }' 'test attach { need_attach; }' \
        'test broken { ask_machine false; }'
    run -1 runner ./refuse perf_event_open,ptrace -- test a.bats
    [[ $output == *"FAILED a.bats on build: broken"* && ${lines[-1]} == "0 passed, 1 failed, 3 skipped" ]]
    [[ $output == *"1 skipped: perf_event_open is refused"*"1 skipped: ptrace is refused"* ]]
}

@test "skips are counted by reason, and with CI=true an unexpected one fails the run" {
    suite expected.bats 'test a { true; }' 'test b { skip "needs root"; }'
    suite missing.bats 'test c { need no-such-program; }' 'test d { need sh no-such-program; }'
    run -0 runner -- test expected.bats missing.bats
    [[ ${lines[*]: -3} == "2 skipped: no-such-program is not installed 1 skipped: needs root 1 passed, 0 failed, 3 skipped" ]]
    run -0 runner CI=true -- test expected.bats
    run -1 runner CI=true -- test expected.bats missing.bats
    [[ ${lines[-3]} == "2 skipped: no-such-program is not installed (not expected"* ]]
}

@test "a run fails if nothing passed, or if a file cannot be read or dies" {
    suite good.bats 'test a { true; }'
    suite skips.bats 'test a { skip; }'
    suite unreadable.bats 'test a { if; }'
    # shellcheck disable=SC2016 # for the inner test
    suite dies.bats 'test a { kill -KILL $$; }' 'test b { true; }'
    run -1 runner -- test skips.bats
    run -1 runner -- test good.bats unreadable.bats dies.bats gone.bats
    [[ ${lines[-1]} == "2 passed, 3 failed, 0 skipped" ]]
}

@test "each test is in the tiers that its tags name, and test and test-all share none on a build" {
    local tag='# bats'
    suite quick.bats "$tag file_tags=check" 'test quick { true; }' "$tag test_tags=test-all" 'test peer { true; }'
    suite other.bats 'test usual { true; }' "$tag test_tags=no-sanitizer" 'test slow { true; }'
    run -0 runner -- check quick.bats other.bats
    [[ $(ran) == quick ]]
    run -0 runner -- test quick.bats other.bats
    [[ $(ran) == "quick slow usual" ]]
    run -0 runner -- test-all quick.bats other.bats
    [[ $(ran) == "peer peer quick usual" && $output != *"other.bats on build,"* ]]
}

@test "every tag is one that the runner knows" {
    sed -n 's/^# bats \(test\|file\)_tags=//p' "$ROOT"/tests/cli/*.bats | tr , '\n' | sort -u >tags
    [[ $(xargs <tags) == "check no-sanitizer test-all" ]]
}

#!/usr/bin/env bats
# The tools around perf read our recordings and exports.
# bats file_tags=test-all,no-sanitizer
load helpers

setup() {
    common_setup
    need_perf
    export PERF_BUILDID_DIR=$PWD/cache
    build_sample split cc -Wl,--emit-relocs
}

# record OPTION...: makes a.rec, and sets SAMPLES to what fold finds in it.
record() {
    collect -q -F 499 -o a.rec "$@" ./split 0.3
    fold -q a.rec >a.folded
    SAMPLES=$(header a.folded .samples)
}

# reported ARGUMENT...: the samples that perf report counts.
reported() {
    perf report --stdio --no-children -g none -F sample,symbol "$@" >counts
    grep -q '\[\.\] blend' counts
    awk '/^ +[0-9]+ +\[/ { sum += $1 } END { print sum }' counts
}

@test "perf report counts the samples that fold does, from a file, a pipe and any engine" {
    record --embed
    [[ $(reported -i a.rec) == "$SAMPLES" && $(reported -i - <a.rec) == "$SAMPLES" ]]
    record --engine timer
    [[ $(reported -i a.rec) == "$SAMPLES" ]]
}

@test "perf inject makes a perf.data of a recording" {
    record
    perf inject -b -i - -o perf.data <a.rec
    [[ $(reported -i perf.data) == "$SAMPLES" ]]
    fold -q perf.data >injected.folded
    [[ $(weight injected.folded ';main;blend;mix') == "$(weight a.folded ';main;blend;mix')" ]]
}

@test "hotspot's parser reads every sample" {
    parser=$(compgen -G '/usr/lib/*/libexec/hotspot-perfparser' | head -1) || skip "hotspot is not installed"
    record --embed
    env -u DEBUGINFOD_URLS "$parser" --input a.rec --print-stats >stats 2>&1
    grep -x "samples: $SAMPLES" stats
    env -u DEBUGINFOD_URLS "$parser" --input a.rec --output parsed 2>/dev/null
    grep -aq descend parsed
}

@test "perf2bolt reads a recording without stacks" {
    need_x86_64
    bolt=$(compgen -G '/usr/lib/llvm-*/bin/perf2bolt' | tail -1) || skip "perf2bolt is not installed"
    record --call-graph none
    "$bolt" -nl -p a.rec -o split.fdata split
    fold -q --samples --no-inline a.rec >counts.folded
    [[ $(awk '$2 ~ /^blend/ { sum += $4 } END { print sum }' split.fdata) == "$(weight counts.folded ';blend ')" ]]
}

@test "go tool pprof -disasm puts the samples on the instructions that objdump has" {
    need go
    for flag in -pie -no-pie; do
        build_sample split cc "$flag"
        collect -q ./split 0.2 | fold -q --samples --lines --instructions >a.folded
        render -q a.folded -o a.pb.gz
        go tool pprof -disasm=blend a.pb.gz >listing
        awk '$1 ~ /^[0-9]+$/ && $3 ~ /:$/ { print $3, $1 }' listing >hot
        [[ $(awk '{ sum += $2 } END { print sum }' hot) == "$(weight a.folded ';blend [^;]*(;[^;]*_.i.)* [0-9]+$')" ]]
        objdump -d --disassemble=blend split >code
        while read -r address _; do
            grep -q "^ *$address" code
        done <hot
    done
}

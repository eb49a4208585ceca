#!/usr/bin/env bats
# perf.data and pipe streams: perf's own, made-up ones for hardware that is not here, and stored ones.
# shellcheck disable=SC2154 # run sets $stderr
# bats file_tags=check
load helpers

setup() {
    common_setup
    RECORDINGS=$DATA/recordings
}

made() {
    python3 "$BATS_TEST_DIRNAME/make_recording.py" "$1" "$RECORDINGS/tiny"
}

# perf_record OPTION...
perf_record() {
    need_perf
    build_sample split
    perf_stacks -F 999 "$@" -- ./split 0.4
}

agrees_with_perf() {
    fold "${@:2}" "$1" >ours.folded
    perf script -i "$1" -F comm,tid,period,event,ip -G 2>/dev/null | awk -v event="${EVENT:-cpu-clock}" \
        'index($4, event) == 1 { sum += $3 } END { printf "%.0f\n", sum }' >theirs
    [[ $(total ours.folded) == "$(cat theirs)" ]]
}

@test "a stored version 1 recording opens whole" {
    fold --symfs "$RECORDINGS" "$RECORDINGS/version1.rec" | diff - "$RECORDINGS/version1.folded"
}

@test "a recording cut at any byte gives a prefix of its samples, or a clear error" {
    size=$(stat -c %s "$RECORDINGS/version1.rec")
    before=0
    for ((cut = 3; cut < size; cut += 211)); do
        run --separate-stderr fold --samples --symfs "$RECORDINGS" <(head -c "$cut" "$RECORDINGS/version1.rec")
        if ((status == 0)); then
            [[ $stderr == *"cut short"* ]]
            samples=$(total <(echo "$output"))
            ((samples >= before))
            before=$samples
        else
            ((status == 1 && before == 0))
            [[ $stderr == *"no samples"* || $stderr == *"not a profile"* || $stderr == *"cut short"* ]]
        fi
    done
    ((before >= 11))
}

# bats test_tags=test-all
@test "perf.data with stack copies, as a file, through a pipe and compressed" {
    perf_record -e cpu-clock --call-graph dwarf,32768 -o perf.data
    agrees_with_perf perf.data
    between "$(share ours.folded '^split;_start;.*;main;descend;')" 24 36
    between "$(header ours.folded '100 * .whole / .samples')" 98 100
    gzip -1 <perf.data | fold | diff - ours.folded
}

# bats test_tags=test-all
@test "perf record -o - piped into fold" {
    need_perf
    perf_record -e cpu-clock --call-graph dwarf -o - | fold >ours.folded
    between "$(share ours.folded '^split;_start;.*;main;blend;mix_.i.')" 10 20
}

# bats test_tags=test-all
@test "perf record -z" {
    need_perf
    [[ $(perf version --build-options) =~ zstd:\ \[\ on ]] || skip "this perf has no zstd"
    perf_record -e cpu-clock -z --call-graph dwarf -o perf.data
    agrees_with_perf perf.data
    between "$(share ours.folded ';main;blend;mix_.i.')" 10 20
}

# bats test_tags=test-all
@test "several events are never added, and the others are named" {
    perf_record -e '{cpu-clock,page-faults}' -g -o perf.data
    agrees_with_perf perf.data --event cpu-clock
    EVENT=page-faults agrees_with_perf perf.data --event page-faults
    [[ $(header ours.folded .unit) == count ]]
    run --separate-stderr fold --event cpu-clock perf.data
    [[ $stderr == *"--event picks another: page-faults"* ]]
    run -1 fold --event cycles perf.data
    [[ $output == *"choose one of: cpu-clock"*page-faults* ]]
}

# bats test_tags=test-all
@test "the build-id table keeps a rebuilt program from being used" {
    perf_record -e cpu-clock -g -o perf.data
    cc -O1 -pthread -Dblend=impostor "$ROOT/samples/programs/split.c" -o split
    run fold perf.data
    [[ $output == *"split is not used, since its build-id"* && $output != *impostor* ]]
}

# bats test_tags=test-all
@test "a perf.data whose perf was killed keeps its samples" {
    perf_record -e cpu-clock -g -o perf.data
    fold --samples perf.data >whole.folded
    head -c "$(($(od -An -t u8 -j 40 -N 8 perf.data) + $(od -An -t u8 -j 48 -N 8 perf.data)))" perf.data >killed.data
    dd if=/dev/zero of=killed.data bs=8 seek=6 count=1 conv=notrunc status=none
    fold --samples killed.data >killed.folded 2>message
    [[ $(total killed.folded) == "$(total whole.folded)" ]]
    grep -q 'cut short' message
}

@test "every sample field, and a record of an unknown type" {
    [[ $(made every-field | fold -q --plain --no-inline) == 'my_app;_start;run;heavy 77' ]]
}

@test "LBR call stacks" {
    [[ $(made lbr | fold -q --plain --no-inline) == 'my_app;_start;run;light 1000' ]]
}

@test "counters that a group's leader reads weigh by how far they moved" {
    [[ $(made leader | fold -q --plain --no-inline --no-comm | xargs) == 'heavy 150 light 150' ]]
    [[ $(made leader | fold -q --plain --no-inline --no-comm --event instructions | xargs) == 'heavy 40 light 5' ]]
}

@test "kernel modules are named by kallsyms only where the kernel has not moved" {
    printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T vfs_read' $'ffffffffc0000000 t xfs_read\t[xfs]' >kallsyms
    [[ $(made module | fold -q --kallsyms kallsyms | tail -n 1) == 'my_app;_start;run;vfs_read_[k];xfs_read_[k] 1000' ]]
    sed -i 's/ffffffff81/ffffffff91/' kallsyms
    [[ $(made module | fold -q --kallsyms kallsyms | tail -n 1) == 'my_app;_start;run;vfs_read_[k];[xfs.ko]_[k] 1000' ]]
    [[ $(made module | fold -q | tail -n 1) == 'my_app;_start;run;[kernel.kallsyms]_[k];[xfs.ko]_[k] 1000' ]]
}

@test "the kinds of core of a hybrid processor are one event, unless --event names one" {
    made hybrid >in.rec
    [[ $(fold -q --plain --no-inline in.rec | xargs) == 'my_app;heavy 3000 my_app;light 1000' ]]
    [[ $(fold -q --plain --no-inline --event cycles in.rec | xargs) == 'my_app;heavy 3000 my_app;light 1000' ]]
    [[ $(fold -q --plain --no-inline --event cpu_core/cycles/P in.rec) == 'my_app;heavy 2000' ]]
    printf 'shop 1 1.0: %s cpu_%s/cycles/P:\n\t1 work (/shop)\n\n' 9 atom 4 core >script.txt
    [[ $(fold -q script.txt) == 'shop;work 13' ]]
}

@test "a deferred call chain is joined to each sample with its cookie" {
    run --separate-stderr fold --plain --no-inline <(made deferred)
    [[ $(grep -c '^my_app;_start;run;heavy;[^;]* 2000$\|^my_app;_start;run;light;[^;]* 1000$' <<<"$output") == 2 ]]
    [[ $(total <(echo "$output")) == 4000 && $stderr == *"never came for 1 samples"* ]]
}

@test "perf record --off-cpu is read in its old form and its new one" {
    for kind in off-cpu old-off-cpu; do
        made "$kind" | fold -q --no-inline >folded
        [[ $(tail -n +2 folded | xargs) == 'my_app;_start;run;heavy 700 my_app;_start;run;light 300' ]]
        [[ $(header folded '[.unit, .duration_ns // 0] | join(" ")') == 'nanoseconds 0' ]]
    done
}

# bats test_tags=test-all
@test "the folder of perf record --threads, plain and compressed" {
    for options in --threads '--threads -z'; do
        rm -rf perf.data
        # shellcheck disable=SC2086
        perf_record -e cpu-clock -g $options -o perf.data
        agrees_with_perf perf.data
        between "$(share ours.folded '^split;.*(descend|compare|mix|worker|child|spin|burn)')" 30 100
    done
    run -1 fold <perf.data/data
    [[ $output == *"give fold the whole folder"* ]]
}

@test "records are replayed in time order, and loss is counted" {
    made late-mapping | fold --order time --no-inline >out.folded 2>message
    [[ $(tail -n +2 out.folded | xargs) == 'my_app;light 1000 my_app;heavy 2000' ]]
    [[ $(header out.folded '[.order, .lost] | join(" ")') == 'time 3' ]]
    grep -q '3 samples of cycles, 100% of frames named, 3 lost. The recording has no stacks.*To lose fewer' message
}

@test "--time, --comm, --pid, --tid and --samples" {
    made late-mapping >in.rec
    run --separate-stderr fold --plain --no-inline --time 1, --tid --samples in.rec
    [[ $output == 'my_app-7/7;heavy 1' && $stderr == *"left out 2 samples"* ]]
    [[ $(fold -q --plain --no-inline --time ,1 --pid --comm 'my app' in.rec | xargs) == 'my_app-7;heavy 1000 my_app-7;light 1000' ]]
    run -1 fold --comm other in.rec
    [[ $output == *"no samples are left"* ]]
}

@test "--every writes a batch for each span, and the batches fold into the whole" {
    made late-mapping >in.rec
    fold -q --every 1 in.rec >batches
    [[ $(header batches '[.window, .samples] | join(":")' | xargs) == '1:2 3:1' ]]
    diff <(fold -q --plain batches) <(fold -q --plain in.rec)
}

@test "the output is the same at every thread count" {
    build_sample split
    collect -q -o split.rec ./split 0.3
    fold -n 1 --lines split.rec >one
    for threads in 2 7; do
        fold -n "$threads" --lines split.rec | diff - one
    done
}

@test "a program's text in the stream is named as the cause" {
    run -1 fold <(made lbr; echo 'Hello, world')
    [[ $output == *"as with 2>&1 before the pipe"* ]]
}

#!/usr/bin/env bats
# Past each limit of docs/reference/limits.md, fold and render refuse by name within 1 GiB and 10 s of processor time.
load helpers

setup() {
    common_setup
    need python3
    FILES=$DATA/exchange
}

# refused REGEX FILE [TOOL...]: each tool, by default fold and render, exits 1 and says this, and writes nothing.
refused() {
    local tool status tools=("${@:3}")
    (($# > 2)) || tools=(fold render)
    for tool in "${tools[@]}"; do
        status=0
        (
            [[ $BUILD == */asan ]] || ulimit -v 1048576 -t 10
            $tool "$2" >out 2>err
        ) || status=$?
        cat err
        ((status == 1)) && [[ ! -s out ]] && grep -Eq "$1" err || return
    done
}

# make_profile FORMAT small|deep|wide|heavy: writes the file FORMAT.
make_profile() {
    python3 -B "$BATS_TEST_DIRNAME/profile_writers.py" "$@" >"$1"
}

# repeat COUNT TEXT
repeat() {
    python3 -c 'import sys; sys.stdout.write(sys.argv[2] * int(sys.argv[1]))' "$@"
}

@test "line length, in every format that has lines" {
    head -c 65M /dev/zero | tr '\0' x | zstd -1 >line.zst
    for format in folded perf-script gdb jstack bpftrace bcc dtrace callgrind gperftools-heap; do
        make_profile $format small
        zstd <$format | cat - line.zst >$format.zst
        refused 'longer than the limit of 64 MiB' $format.zst
    done
}

# A record of perf's has at most 64 KiB, and the other formats meet a lower limit first.
# bats test_tags=test-all,no-sanitizer
@test "stack depth, in every format that can express it" {
    for format in folded perf-script gdb jstack bpftrace bcc dtrace gperftools gperftools-heap pprof callgrind \
        speedscope speedscope-evented cpuprofile xctrace svg go-text goroutines jemalloc firefox trace-events jfr; do
        make_profile $format deep
        refused 'deeper than the limit of 1,000,000 frames' $format
        rm $format
    done
    { head -c 48 "$FILES/cpu64.prof" && printf '\377\377\377\377\377\377\377\177'; } >claimed
    refused 'deeper than the limit' claimed
}

# bats test_tags=no-sanitizer
@test "distinct frames, by name and by address, with any number of threads" {
    make_profile folded wide
    refused 'more distinct frames than the limit of 4,000,000' folded 'fold -n 16' render
    make_profile gperftools wide
    refused 'more distinct frames than the limit of 4,000,000' gperftools fold
}

# bats test_tags=test-all,no-sanitizer
@test "--to json does not hold all its functions at once" {
    seq -f 'main;function_%.0f 3' 200000 >wide
    (ulimit -v 262144 && render --to json wide >out)
    [[ $(grep -c '"name": "function_' out) == 200000 && $(tail -n 1 out) == '}' ]]
}

@test "JSON and XML nesting" {
    { printf '{"shared":{"frames":[]},"x":' && repeat 1000000 '['; } >deep.json
    refused 'JSON nesting limit of 4096' deep.json
    { printf '{"head":' && repeat 100000 '{"functionName":"f","children":['; } >deep.json
    refused 'JSON nesting limit of 4096' deep.json
    { printf '# flamepipe {"x":' && repeat 1000000 '[' && printf '}\na 1\n'; } >deep.folded
    refused 'maximum parsing depth' deep.folded
    { printf '<trace-query-result>' && repeat 100000 '<a>'; } >deep.xml
    refused 'XML nesting limit of 256' deep.xml
    { printf '<trace-query-result><a ' && seq -f 'a%.0f=""' 200000; } >wide.xml
    refused 'limit of 512 KiB' wide.xml
}

# bats test_tags=no-sanitizer
@test "the decompressed size of what is held whole" {
    head -c 300M /dev/zero | zstd -1 >zeros.zst
    for format in pprof speedscope cpuprofile svg; do
        make_profile $format small
        zstd <$format | cat - zeros.zst >$format.zst
        refused 'limit of 256 MiB' $format.zst
    done
    PYTHONPATH=$BATS_TEST_DIRNAME python3 -B -c 'import profile_writers as w; print(w.svg_around(bytes(257 << 20)))' >svg
    refused 'inside the picture is above the limit of 256 MiB' svg
    { cat "$FILES/two-types.pb" && python3 -c 'print("2\0" * 5000000, end="")'; } >strings.pb
    refused 'limit of 4000000 table entries' strings.pb
}

@test "a small reversed picture cannot ask for quadratic work" {
    PYTHONPATH=$BATS_TEST_DIRNAME python3 -B - >reversed.svg <<'END'
import random, profile_writers as w
nodes = b"".join(random.Random(1).choices([bytes([frame << 2 | 2, 1]) for frame in (2, 3)], k=200_000))
print(w.svg_around(bytes([1, 1, 0, 1, 0, 0, 2]) + b"\1a\1b\0" + w.varint(200_000) + nodes))
END
    refused 'reversed picture pass the limit' reversed.svg
}

# A dump of gdb or jstack has no counts.
@test "a sum beyond 64 bits, in every format that has weights" {
    for format in folded perf-script bpftrace bcc dtrace gperftools gperftools-heap pprof callgrind speedscope \
        speedscope-evented cpuprofile xctrace svg massif macos-sample go-text jemalloc heaptrack cprofile firefox \
        trace-events jfr; do
        make_profile $format heavy
        refused 'overflows the limit of 64 bits' $format
    done
    make_profile perf heavy
    refused 'overflows the limit of 64 bits' perf fold
}

@test "a sum beyond 64 bits, across inputs, by decimals and in the header" {
    echo 'a 18446744073709551615' >most
    fold most | diff - most
    refused 'overflows the limit of 64 bits' most 'fold most' 'render most'
    printf 'a 1844674407370955162\nb 0.5\n' >fraction
    refused 'overflows the limit of 64 bits' fraction
    printf '# flamepipe {"version":1,"samples":9223372036854775807}\na 1\n' >counted
    refused 'limit of 63 bits' counted 'fold counted' 'render counted'
}

@test "one weight beyond 64 bits" {
    for format in folded bpftrace bcc dtrace callgrind gperftools-heap xctrace speedscope; do
        make_profile $format heavy
        sed -i -z 's/9223372036854775807/9&/3; s/\b9223372036854775807/1/g' $format
        refused '64.bit' $format
    done
    sed 's/2e-1/2e999/' "$FILES/sampled.speedscope.json" >infinite
    refused '64 bits' infinite
}

@test "a count beyond 64 bits, as perf's period and on either side of a diff" {
    local huge=18446744073709551616
    printf 'p 7 1.5: 5 cycles:\n\t1 f (/p)\n\np 7 1.6: %s cycles:\n\t1 f (/p)\n\n' $huge >period
    refused 'period overflows the limit of 64 bits' period
    printf 'a 1 2\nb %s 2\n' $huge >before
    refused "line 2: the count $huge overflows" before render
    printf 'a 1 2\nb 1 %s\n' $huge >after
    refused "line 2: the count $huge overflows" after render
    printf 'a 1 2\nb 1,5 2\n' >comma
    refused 'line 2: the comma in the count 1,5' comma render
}

@test "a compressed diff that is cut inside a count loses that line, not its digits" {
    need zstd
    { printf 'a 1 2\nb 3 45' | zstd && printf '67\n' | zstd | head -c 5; } >cut.zst
    render --to folded cut.zst >out 2>err
    [[ $(cat out) == 'a 1 2' ]]
    grep -q 'cut short' err
}

# The tables of the batches fill the pipe, which holds render in the middle of its input.
@test "a file that is shortened while it is read ends in a message, not in SIGBUS" {
    seq 20000 | awk '{ printf "# flamepipe {\"window\":%d}\nmain;f 1\n\n", $1 }' >live
    run -1 bash -o pipefail -c 'render --to top --live live | { read -r _ && : >live && cat >/dev/null; }'
    [[ $output == *"render: a file was shortened"* ]]
}

#!/usr/bin/env bats
# Reading other profilers' files: goldens, detection, choices and damage.
# bats file_tags=check
load helpers

setup() {
    common_setup
    FILES=$DATA/exchange
}

stacks() {
    fold -q "$@" | sed '/^# /d'
}

# golden FILE FORMAT: the stacks are right by path, detected from a gzipped pipe, and with the format named.
golden() {
    stacks --lines --instructions "$FILES/$1" | diff - "$FILES/$1.folded"
    gzip <"$FILES/$1" | stacks --lines --instructions | diff - "$FILES/$1.folded"
    stacks --lines --instructions --from "$2" "$FILES/$1" | diff - "$FILES/$1.folded"
}

# refused REGEX [FLAG...]: fold exits 1 on standard input and says this, within 1 GiB and 10 s of processor time.
refused() {
    local status=0
    (
        [[ $BUILD == */asan ]] || ulimit -v 1048576 -t 10
        fold "${@:2}" >out 2>err
    ) || status=$?
    cat err
    ((status == 1)) && [[ ! -s out ]] && grep -Eq "$1" err
}

@test "gperftools CPU profiles of 64 and 32 bits and either byte order" {
    golden cpu64.prof gperftools
    golden cpu32.prof gperftools
    golden cpu32-big-endian.prof gperftools
    [[ $(stacks --samples "$FILES/cpu32.prof" | total -) == 6 ]]
}

@test "cProfile's calls become stacks that are marked as estimated" {
    golden calls.pstats cprofile
    [[ $(stacks --event calls "$FILES/calls.pstats" | weight - ';heavy;leaf ') == 30 ]]
    python3 -c 'import marshal, sys; marshal.dump({("a.py", 1, "f"): (1, 2)}, sys.stdout.buffer)' |
        refused "Python's data, but not that of a profile"
}

@test "a gperftools CPU profile that was never finished keeps its samples" {
    head -c 80 "$FILES/cpu64.prof" | fold >out 2>err
    [[ $(total out) == 30000000 ]]
    grep -q 'cut short.*ProfilerStop' err
}

@test "tcmalloc heap profiles, by event" {
    golden tcmalloc.heap gperftools-heap
    [[ $(stacks --event alloc_space "$FILES/tcmalloc.heap" | total -) == 5196 ]]
    [[ $(stacks --event alloc_objects "$FILES/tcmalloc.heap" | total -) == 13 ]]
    [[ $(stacks --event inuse_objects "$FILES/tcmalloc.heap" | total -) == 3 ]]
}

@test "a sampled heap profile is scaled by each block's chance of being sampled" {
    printf '%s\n' 'heap profile: 1: 1000 [ 1: 1000] @ heap_v2/1000' '1: 1000 [1: 1000] @ 0x11' MAPPED_LIBRARIES: >heap
    # 1000 / (1 - 1/e)
    [[ $(stacks heap | total -) == 1581 ]]
}

@test "pprof, with its default sample type" {
    golden two-types.pb pprof
    fold "$FILES/two-types.pb" >out 2>err
    [[ $(header out '.event + " " + .unit') == 'wall nanoseconds' ]]
    grep -q 'showing wall; --event picks another: space' err
    [[ $(stacks --event space "$FILES/two-types.pb" | total -) == 72 ]]
    refused "no event 'cpu'; choose one of: wall, space" --event cpu <"$FILES/two-types.pb"
    stacks --no-demangle "$FILES/two-types.pb" | grep _ZN3app3mixEi >/dev/null
}

@test "callgrind and cachegrind" {
    golden valgrind.callgrind callgrind
    golden flat.cachegrind callgrind
    fold --event Dr "$FILES/valgrind.callgrind" >out 2>err
    [[ $(total out) == 70 ]]
    grep -q 'estimated from the call edges' err
}

@test "callgrind: the parts of a file add up, and a wrong total or a cut is reported" {
    cat "$FILES/valgrind.callgrind" "$FILES/valgrind.callgrind" | fold >out 2>err
    [[ $(total out) == 2000 ]]
    run ! grep warning err
    sed 's/^totals: 1000/totals: 1200/' "$FILES/valgrind.callgrind" | fold 2>&1 | grep 'total of 1200.*add up to 1000'
    head -n 30 "$FILES/valgrind.callgrind" | fold 2>&1 | grep 'cut short'
    printf '%s\n' '# callgrind format' 'events: Ir' 'totals: 0' >idle
    [[ $(stacks idle "$FILES/valgrind.callgrind" | total -) == 1000 ]]
}

@test "callgrind: a cycle that nothing calls, and a callee without its file" {
    printf '%s\n' 'events: T' fl=a fn=f '1 3' cfn=g 'calls=1 1' '1 9' fl=b fn=g '1 4' cfn=f 'calls=1 1' '1 5' >cycle
    [[ $(stacks cycle) == $'f 3\nf;g 4' ]]
}

@test "callgrind: 30^12 paths give few stacks, exact self costs and fair callers" {
    # Each function of a layer calls each of the next, with equal costs.
    awk 'BEGIN { print "events: Ir"
        for (layer = 0; layer < 12; layer++) for (i = 0; i < 30; i++) {
            print "fn=f" layer "_" i; print "1 3000"
            if (layer < 11) for (j = 0; j < 30; j++) print "cfn=f" layer + 1 "_" j "\ncalls=1 1\n1 " (11 - layer) * 100
        } }' >dense
    stacks dense >out
    between "$(wc -l <out)" 360 60000
    awk '{ n = split($1, frames, ";"); self[frames[n]] += $2 }
        END { for (name in self) { count++; if (self[name] != 3000) exit 1 } exit count != 360 }' out
    near "$(share out '^f0_7[; ]')" 3.33 0.5
}

@test "callgrind: a graph in which all call all keeps its total" {
    awk 'BEGIN { print "events: Ir"
        for (i = 0; i < 60; i++) { print "fn=f" i "\n1 7"; for (j = 0; j < 60; j++) print "cfn=f" j "\ncalls=1 1\n1 50" } }' |
        stacks >out
    [[ $(total out) == 420 ]]
}

@test "speedscope, sampled and evented" {
    golden sampled.speedscope.json speedscope
    golden evented.speedscope.json speedscope
}

@test "speedscope: profiles of another unit are named, not added" {
    fold "$FILES/sampled.speedscope.json" >out 2>err
    grep -q 'merged.*MainThread, Worker$' err
    grep -q 'picks another: Allocations$' err
    fold --event Allocations "$FILES/sampled.speedscope.json" >out
    [[ $(total out) == 64 && $(header out .unit) == bytes ]]
    [[ $(stacks --event MainThread --time 0.05,0.15 "$FILES/sampled.speedscope.json" | total -) == 100000000 ]]
}

@test "speedscope: contradictions are errors" {
    sed 's/\[\[1\]\]/[[2]]/' "$FILES/sampled.speedscope.json" | refused 'outside shared.frames'
    sed 's/\[5\]/[5,6]/' "$FILES/sampled.speedscope.json" | refused 'differ in length'
    sed 's/\[5\]/[-5]/' "$FILES/sampled.speedscope.json" | refused 'negative'
    sed 's/"frame":1,"at":6/"frame":0,"at":6/' "$FILES/evented.speedscope.json" | refused 'not the innermost'
    cat "$FILES/evented.speedscope.json" "$FILES/evented.speedscope.json" | refused 'more after the end'
}

@test ".cpuprofile, in the new and the old layout" {
    golden new.cpuprofile cpuprofile
    golden old.cpuprofile cpuprofile
    jq -c '{id: 1, result: {profile: .}}' < <(sed 's/\\ud800//' "$FILES/new.cpuprofile") | stacks >out
    [[ $(total out) == 5500000 ]]
}

@test ".cpuprofile: samples are put in order, and selected by time" {
    [[ $(stacks --order time "$FILES/new.cpuprofile" | awk '{ print $NF }' | xargs) == '3000000 1000000 1000000 500000' ]]
    [[ $(stacks --time 0.003,0.004 "$FILES/new.cpuprofile") == '(garbage collector) 1000000' ]]
}

@test ".cpuprofile: a node that is its own ancestor, or is missing, is an error" {
    sed 's/"children":\[3\]/"children":[3,1]/' "$FILES/new.cpuprofile" | refused 'own ancestor'
    sed 's/"samples":\[3/"samples":[9/' "$FILES/new.cpuprofile" | refused 'not listed'
}

@test "xctrace, also as UTF-16" {
    golden time-profile.xml xctrace
    sed '1s/?>/ encoding="UTF-16"?>/' "$FILES/time-profile.xml" | iconv -t UTF-16 | stacks --lines --instructions |
        diff - "$FILES/time-profile.xml.folded"
}

@test "xctrace: --comm takes the name that the graph shows" {
    fold -q --comm My_App "$DATA/exchange/time-profile.xml" >shown
    fold -q --comm 'My App' "$DATA/exchange/time-profile.xml" | cmp - shown
    grep -q '^My_App;' shown
}

@test "xctrace: by command, thread, state and time" {
    local file=$FILES/time-profile.xml
    [[ $(stacks --comm helper "$file") == 'helper;[unknown] 1000000' ]]
    [[ $(stacks --tid --state blocked "$file") == 'My_App-7/12;main;[App+0xf80] 500000' ]]
    [[ $(stacks --time 0.5,1.5 "$file" | total -) == 1500000 ]]
    sed 's/time-profile/os-signpost/' "$file" | refused 'export one with --xpath'
}

@test "xctrace: no entity is expanded" {
    echo secret >outside
    sed "1a <!DOCTYPE r [<!ENTITY e SYSTEM \"file://$PWD/outside\">]>
         s/Running/\&e;/" "$FILES/time-profile.xml" | refused 'DOCTYPE'
    sed 's/Running/\&e;/' "$FILES/time-profile.xml" | refused 'XML is damaged'
}

@test "a title or a prompt above a text format is skipped and shown" {
    for file in valgrind.callgrind tcmalloc.heap; do
        { echo '$ cat profile' && sed 's/$/\r/' "$FILES/$file"; } | fold --lines --instructions 2>err | sed 1d | diff - "$FILES/$file.folded"
        grep -q 'cat profile' err
    done
}

@test "other JSON, XML and binary data are not taken for profiles" {
    refused 'known format' <<<'{"name":"package","nodes":[1,2]}'
    refused 'known format' <<<'<?xml version="1.0"?><rows/>'
    head -c 4096 /dev/zero | refused 'known format'
    refused 'this is a program.*collect PROGRAM' <"$BUILD/bin/fold"
}

@test "a stack's shape within binary data is not a profile, but stray bytes in text do no harm" {
    printf '%s\n' '' '              libc.so.1`read+0xa' '               12' >dtrace.txt
    printf '%s\n' '' '#0  0x00401000 in main () at a.c:1' >gdb.txt
    printf '%s\n' '' 'prog 12 1.000000: 1 cycles:' $'\t          401000 main+0x1 (/bin/prog)' '' >perf.txt
    for text in dtrace.txt gdb.txt perf.txt; do
        { printf '\1x%.0s' {1..1000}; cat "$text"; } | refused 'known format'
        { printf '\1x\2\n'; cat "$text"; echo; head -c 8192 /dev/zero; } | fold >out
        [ "$(cat out)" = "$(fold "$text")" ]
        [ -s out ]
    done
    [[ $(printf 'main;\1f %s\n' {1..100} | fold) == $'main;\1f 5050' ]]
}

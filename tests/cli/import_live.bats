#!/usr/bin/env bats
# Reading what the real profilers write.
# bats file_tags=test-all
load helpers

setup() {
    common_setup
    PROGRAMS=$DATA/exchange/programs
}

build_allocate() {
    cc -O1 -g -pthread "$PROGRAMS/allocate.c" -o allocate
}

@test "gperftools' libprofiler" {
    need_library libprofiler.so.0
    build_sample split
    # By default one timer serves all threads, and its signal often reaches one that did not spend the time.
    CPUPROFILE=cpu.prof CPUPROFILE_PER_THREAD_TIMERS=1 LD_PRELOAD=libprofiler.so.0 ./split 2 2>log
    fold cpu.prof >out 2>err
    grep -q 'as many frames as gperftools keeps' err
    [[ $(header out .samples) == $(sed -n 's|.*bytes = \([0-9]*\)/.*|\1|p' log | sort -n | tail -n 1) ]]
    # Only the main thread has a timer, so shares are of its 65%.
    near "$(share out '^\[truncated\];descend;')" 46 10
    near "$(share out ';main;sort_pair;.*compare')" 31 10
    near "$(share out ';blend;mix_\[i\]')" 23 10

    mv split moved
    fold --binary moved cpu.prof | cmp - out
}

@test "gperftools' tcmalloc" {
    need_library libtcmalloc.so.4
    build_allocate
    HEAPPROFILE=heap LD_PRELOAD=libtcmalloc.so.4 ./allocate
    fold heap.0001.heap >inuse
    [[ $(weight inuse ';main;keep ') == 10000000 ]]
    run ! grep churn inuse
    fold --event alloc_space heap.0001.heap >allocated
    [[ $(weight allocated ';churn ') == 300000 ]]
}

@test "callgrind, however it is asked to dump" {
    need valgrind callgrind_annotate
    build_allocate
    valgrind -q --tool=callgrind --callgrind-out-file=plain ./allocate
    local self
    self=$(callgrind_annotate --auto=no --threshold=100 plain | tr -d , | awk '/allocate.c:branch/ { sum += $1 } END { print sum }')
    for flags in '--compress-strings=no --compress-pos=no' '--dump-instr=yes --collect-jumps=yes --cache-sim=yes' \
        '--separate-threads=yes --separate-callers=3 --dump-line=no --dump-instr=yes' \
        '--separate-threads=yes --combine-dumps=yes --dump-every-bb=10000 --dump-bb=yes'; do
        rm -f dump*
        # shellcheck disable=SC2086 # several flags
        valgrind -q --tool=callgrind $flags --callgrind-out-file=dump ./allocate
        find . -name 'dump*' -empty -delete
        fold dump* >out 2>err
        run ! grep warning err
        [[ $(total out) == $(awk '/^totals:/ { sum += $2 } END { print sum }' dump*) ]]
        [[ $(weight out ';main(;branch)+ ') == "$self" ]]
        grep -q ';churn;malloc' out
    done
}

@test "cachegrind" {
    need valgrind
    build_allocate
    valgrind -q --tool=cachegrind --cachegrind-out-file=dump ./allocate
    [[ $(fold dump | total -) == $(awk '/^summary:/ { print $2 }' dump) ]]
}

@test "node --cpu-prof" {
    need node
    cat >burn.js <<'END'
function spin(rounds) { let x = 1; for (let i = 0; i < rounds; i++) x = (x * 31 + i) | 0; return x; }
function heavy() { return spin(3e6); }
for (let i = 0; i < 40; i++) heavy();
END
    node --no-turbo-inlining --cpu-prof --cpu-prof-name=burn.cpuprofile burn.js
    fold --samples burn.cpuprofile >out
    [[ $(total out) == $(jq '.samples | length' burn.cpuprofile) ]]
    between "$(share out '\(anonymous burn.js:1\);heavy;spin ')" 30 100
    fold --lines burn.cpuprofile >out
    grep -q "heavy ($PWD/burn.js:2);spin ($PWD/burn.js:1)" out
    between "$(total out)" 1 "$(jq '(.endTime - .startTime) * 1100' burn.cpuprofile)"
}

@test "Go's CPU and heap profiles" {
    need go
    GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go-cache} go build -o burn "$PROGRAMS/burn.go"
    ./burn
    fold cpu.pb.gz >out
    go tool pprof -raw cpu.pb.gz >raw
    [[ $(total out) == $(awk '/^ *[0-9]+ +[0-9]+:/ { sum += $2 } END { printf "%.0f", sum }' raw) ]]
    near "$(share out '^runtime.main;main.main;main.heavy;main.spin_\[i\]')" 75 20

    # Where a collection starts within keep, Go counts a few objects of its own there.
    go_says() { go tool pprof -top "$@" heap.pb.gz | awk '$NF == "main.keep" { print $1 + 0 }'; }
    fold heap.pb.gz >out 2>err
    [[ $(header out .event) == inuse_space && $(weight out ';main.keep ') == "$(go_says -unit=B)" ]]
    between "$(weight out ';main.keep ')" 8388608 8400000
    grep -q 'alloc_objects, alloc_space, inuse_objects' err
    fold --event alloc_objects heap.pb.gz >out
    [[ $(weight out ';main.keep ') == "$(go_says -alloc_objects)" ]]
    between "$(weight out ';main.keep ')" 8 40
}

@test "massif's peak, as ms_print reports it, and valgrind's tree of all allocations" {
    need valgrind ms_print
    build_allocate
    valgrind -q --tool=massif --stacks=yes --massif-out-file=dump --xtree-memory=full --xtree-memory-file=tree.ms ./allocate
    local peak whole useful
    peak=$(ms_print dump | sed -n 's/.*[[ ]\([0-9]*\) (peak).*/\1/p')
    read -r whole useful < <(ms_print dump | tr -d , | awk -v n="$peak" '$1 == n && NF == 6 { print $3, $4 }')
    fold dump >out
    [[ $(total out) == "$useful" && $(weight out '^main;keep ') == 10000000 ]]
    [[ $(fold --event total_space dump | total -) == "$whole" ]]
    [[ $(fold --event totB tree.ms | weight - ';churn ') == 300000 ]]
}

@test "Go's text profiles have the totals of its protobuf, and its dump has every goroutine" {
    need go
    GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go-cache} go build -o profiles "$PROGRAMS/profiles.go"
    ./profiles
    for event in block:delay block:contentions goroutine:goroutine; do
        [[ $(fold --event "${event#*:}" "${event%:*}1" | total -) == $(fold --event "${event#*:}" "${event%:*}0" | total -) ]]
    done
    # The text does not say whether its counts include the period of 2. Even ones leave that open.
    text=$(fold --event contentions mutex1 2>messages | total -) protobuf=$(fold --event contentions mutex0 | total -)
    ((text == protobuf)) || { ((2 * text == protobuf)) && grep -q 'multiple of the sampling period' messages; }
    [[ $(fold heap1 | weight - ';main.keep ') == $(fold heap0 | weight - ';main.keep ') ]]
    for file in goroutine1 goroutine2; do
        fold $file >out 2>err
        [[ ! -s err && $(total out) == $(grep -c '^goroutine ' goroutine2) ]]
        [[ $(weight out '^main.\(\*pool\).wait ') == 3 && $(weight out '\[(truncated|elided)\];main.\(\*pool\).wait') == 2 ]]
    done
}

@test "cProfile, against pstats" {
    python3 -m cProfile -o dump "$PROGRAMS/calls.py"
    local seconds calls
    read -r seconds calls < <(python3 -c 'import pstats; s = pstats.Stats("dump"); print(s.total_tt, s.total_calls)')
    near "$(fold dump | total -)" "$seconds * 1e9" 20
    fold --event calls dump >out
    [[ $(total out) == "$calls" && $(weight out ';heavy;leaf ') == 30 && $(weight out ';light;leaf ') == 10 ]]
}

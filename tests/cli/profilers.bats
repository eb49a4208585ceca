#!/usr/bin/env bats
# Reading the files of JFR, jemalloc, heaptrack, flamegraph.pl, samply and Chrome's tracing. tests/data/profilers has what
# those tools wrote for the programs beside it; profilers_live.bats runs the tools.
# shellcheck disable=SC2094 # a file is named after the event that it holds
load helpers

setup() {
    common_setup
    FILES=$DATA/profilers
}

stacks() {
    fold -q "$@" | sed '/^# /d'
}

@test "JFR: each kind of event, with threads and times" {
    # The counts are those of `jfr summary`.
    for pair in cpu:29 alloc:40 lock:7 park:8; do
        fold -q --event "${pair%:*}" "$FILES/jdk.jfr.gz" >"${pair%:*}"
        [[ $(header "${pair%:*}" .samples) == "${pair#*:}" ]]
    done
    fold -q <"$FILES/jdk.jfr.gz" | cmp - cpu
    grep -q '^main;\[truncated\];Work.compute' cpu
    grep -q ';Work.allocate_\[j\];\[new: byte\[\]\] ' alloc
    grep -q '^other_worker;.*;Work.contend_\[j\];\[lock: java.lang.Object\] ' lock
    between "$(total park)" 200000000 500000000
    stacks --lines "$FILES/jdk.jfr.gz" | grep -F 'Work.contend (Work.java:27)' >/dev/null
    stacks --time 0,0.2 "$FILES/jdk.jfr.gz" >early
    stacks --time 0.2,9 "$FILES/jdk.jfr.gz" >late
    (($(total early) > 0 && $(total early) + $(total late) == 29))
    run ! grep truncated early
}

@test "JFR: async-profiler's events, with native frames and states" {
    # The counts are those of `jfr summary`, and for wall the sum of the batches that `jfr print` lists.
    for pair in itimer:14 wall:410 alloc:18 lock:7; do
        fold -q --event "${pair%:*}" "$FILES/async-profiler.jfr.gz" >"${pair%:*}"
        [[ $(header "${pair%:*}" .samples) == "${pair#*:}" ]]
    done
    grep -q ';Work.allocate_\[j\];InterpreterRuntime::newarray;' itimer
    stacks --event wall --state RUNNABLE "$FILES/async-profiler.jfr.gz" >running
    stacks --event wall --state SLEEPING "$FILES/async-profiler.jfr.gz" >sleeping
    (($(total running) > 0 && $(total running) + $(total sleeping) == 410))
}

@test "JFR: chunks add up, and one that is cut is left out" {
    zcat "$FILES/jdk.jfr.gz" >one
    head -c 5000 one >part
    cat one one part | fold >out 2>err
    [[ $(total out) == 58 ]]
    grep -q 'the last 5000 bytes are no whole chunk' err
    run -1 fold part
    [[ $output == *'cut short or was never stopped'* ]]
}

@test "jemalloc: every event and thread, without the allocator's own frames" {
    # The file's own totals.
    for pair in inuse_objects:112 inuse_space:1147200 alloc_objects:163 alloc_space:2197376; do
        [[ $(stacks --event "${pair%:*}" "$FILES/jemalloc.heap" | total -) == "${pair#*:}" ]]
    done
    stacks --tid "$FILES/jemalloc.heap" >out
    [[ $(weight out '^[^;]*/1;') == 655360 ]]
    run ! grep libjemalloc out
}

@test "jemalloc: sampling is undone, and names of threads become first frames" {
    printf '%s\n' heap_v2/1000 ' t*: 2: 2000 [0: 0]' ' t0: 1: 1000 [0: 0] io pool' '@ 0x11' ' t*: 2: 2000 [0: 0]' \
        ' t0: 1: 1000 [0: 0]' MAPPED_LIBRARIES: >heap
    # 1000 / (1 - 1/e)
    diff <(stacks heap) <(printf '%s;[unknown <10>] 1582\n' '[unknown]' io_pool)
    run -1 fold --event alloc_space heap
    [[ $output == *prof_accum:true* ]]
}

@test "heaptrack: the peak, what is left, and what was allocated" {
    for event in peak_space inuse_space alloc_objects temporary_objects; do
        stacks --event $event "$FILES/blocks.heaptrack" >$event
    done
    stacks "$FILES/blocks.heaptrack" | cmp - peak_space
    [[ $(weight peak_space ';main;reach_peak ') == 1048576 && $(weight peak_space churn) == 0 ]]
    [[ $(weight inuse_space ';main;keep_small ') == 409600 && $(total inuse_space) == 1065280 ]]
    [[ $(total alloc_objects) == 163 && $(weight temporary_objects ';churn ') == 50 ]]
    stacks --time 0,100 --event alloc_objects "$FILES/blocks.heaptrack" | cmp - alloc_objects
    run -2 fold --time 0,1 --event peak_space "$FILES/blocks.heaptrack"
    head -n -5 "$FILES/blocks.heaptrack" | fold 2>&1 | grep 'cut short' >/dev/null
    run -1 fold < <(sed 's/^+ 1$/+ 99/' "$FILES/blocks.heaptrack")
    [[ $output == *'names one that is not listed'* ]]
}

@test "flamegraph.pl's picture gives back what it was drawn from" {
    fold -q --plain "$FILES/flamegraph-pl.svg" | diff - "$FILES/drawn.folded"
    render -q --diff "$FILES/flamegraph-pl.svg" --to top "$FILES/drawn.folded" >/dev/null
    run -1 fold < <(head -n -4 "$FILES/flamegraph-pl.svg")
    [[ $output == *'cut short'* ]]
    run -1 fold < <(sed 's/(1,500 samples/(9,500 samples/' "$FILES/flamegraph-pl.svg")
    [[ $output == *'has been edited'* ]]
}

@test "inferno's exact edges decide where the rounded ones cannot" {
    box() { echo "<g><title>$1 ($4 ms, $5%)</title><rect x='0%' y='$2' width='0%' fg:x='$3' fg:w='$4'/></g>"; }
    {
        echo '<svg xmlns:fg="urn:fg">'
        box c 42 1 1 33.33 && box a 26 0 1 33.33 && box all 10 0 3 100 && box b 26 1 2 66.67
        echo '</svg>'
    } >icicle.svg
    diff <(stacks icicle.svg) <(printf '%s 1000000\n' a b 'b;c')
}

@test "samply's JSON: samples, CPU time and processes" {
    stacks --pid "$FILES/samply.json" >out
    [[ $(total out) == $(jq '[.threads[].samples.weight[]] | add' "$FILES/samply.json") ]]
    [[ $(weight out '^split-864;') == $(jq '[.threads[] | select(.pid == "864.1").samples.length] | add' "$FILES/samply.json") ]]
    [[ $(stacks --event cpu "$FILES/samply.json" | total -) == \
        $(jq '[.threads[].samples.threadCPUDelta[]] | add * 1000' "$FILES/samply.json") ]]
}

@test "Gecko's rows, with a child process on its own clock" {
    jq -n 'def process(start; name): {meta: {startTime: start}, threads: [{name: name,
        stringTable: ["(root)", "f (http://h:80/a.js:3:9)[7]", "g(int) (in libxul.so) + 12"],
        frameTable: {schema: {line: 0, location: 1}, data: [[null, 0], [null, 1], [null, 2]]},
        stackTable: {schema: {prefix: 0, frame: 1}, data: [[null, 0], [0, 1], [1, 2]]},
        samples: {schema: {stack: 0, time: 1}, data: [[2, 0], [2, 1]]}}]};
        process(1000; "parent") + {processes: [process(3000; "child")]}' >gecko.json
    [[ $(stacks --lines --time 1,3 gecko.json) == 'child;f (http://h:80/a.js:3);g 2' ]]
    run -1 fold < <(jq '.threads[0].stackTable.data[1][0] = 2' gecko.json)
    [[ $output == *'comes before its caller'* ]]
}

@test "clang's time trace adds up to the compiler's own total" {
    stacks "$FILES/clang-trace.json" >out
    [[ $(total out) == $(jq '.traceEvents[] | select(.name == "ExecuteCompiler").dur * 1000' "$FILES/clang-trace.json") ]]
    grep -q ';ExecuteCompiler;Frontend;.*InstantiateClass Sum<2>' out
}

@test "trace events in any order, in a list without its end" {
    printf '[{"ph":"X","name":"b","ts":2,"dur":3},{"ph":"E","ts":10},{"ph":"B","name":"a","ts":0},\n' >trace.json
    fold trace.json 2>err | sed '/^# /d' | diff - <(printf 'a 7000\na;b 3000\n')
    [[ ! -s err ]]
    echo '{"ph":"E","ts":20},{"ph":"b","ts":1}]' >>trace.json
    run -0 fold trace.json
    [[ $output == *'1 asynchronous events'*'1 slices lack their beginning'* ]]
}

@test "V8's samples in a trace belong to the thread that began the profile" {
    jq -n 'def node(id; name): {id: id, callFrame: {functionName: name}} + if id > 1 then {parent: (id - 1)} else {} end;
        def chunk(ts; nodes; samples; deltas): {ph: "P", id: "0x1", pid: 1, tid: 9, ts: ts,
            args: {data: {cpuProfile: {nodes: nodes, samples: samples}, timeDeltas: deltas}}};
        {traceEvents: [{ph: "M", name: "thread_name", pid: 1, tid: 2, args: {name: "main"}},
            chunk(900; [node(3; "g")]; [3, 2]; [100, 300]), chunk(500; [node(1; "(root)"), node(2; "f")]; [2]; [5]),
            {ph: "P", id: "0x1", pid: 1, tid: 2, ts: 0, args: {data: {startTime: 0}}}]}' >trace.json
    diff <(stacks trace.json) <(printf 'main;f 300000\nmain;f;g 300000\n')
}

@test "samply's addresses count from the first segment, and fold names them" {
    cc -g -no-pie -pthread "$FILES/programs/blocks.c" -o blocks
    address=$((0x$(nm blocks | awk '$3 == "churn" { print $1 }') - $(readelf -lW blocks | awk '$1 == "LOAD" && !n++ { print $3 }')))
    jq -n --arg path "$PWD/blocks" --argjson address "$address" '{meta: {preprocessedProfileVersion: 49}, libs: [{path: $path}],
        threads: [{name: "t", stringArray: ["0x1"], resourceTable: {lib: [0]}, funcTable: {name: [0], resource: [0]},
        frameTable: {func: [0], address: [$address]}, stackTable: {frame: [0], prefix: [null]}, samples: {stack: [0]}}]}' >p.json
    [[ $(stacks p.json) == 't;churn 1' ]]
}

@test "a stored export for the Firefox Profiler still opens whole" {
    diff <(fold -q --plain "$DATA/exchange/export-1.firefox.json") \
        <(fold -q --plain "$DATA/exchange/export.folded" | sed -E 's/ \([^;]*:[0-9]+\)//g; s/_\[[ijk]\]//g' | fold -q --plain)
}

@test "a Firefox table whose numbers are texts is refused" {
    run -1 fold < <(jq '.threads[].samples.stack[] |= tostring' "$FILES/samply.json")
    [[ $output == *'expected a JSON number'* ]]
}

#!/usr/bin/env bats
# Interpreters and JITs. `make test-runtimes` runs these with other versions too.
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load runtimes

setup() { common_setup; }
teardown() {
    [[ -z ${STARTED:-} ]] || kill "$STARTED" 2>/dev/null || true
    common_teardown
}

@test "python: the known split, when a script starts it" {
    runtime_setup "$PYTHON"
    as_user collect -q sh -c "$PYTHON split.py 1.5; true" | fold >out
    check_shares out p
    between "$(share out ';split.<module>_.p.;split.main_.p.;split.sixty_.p.;split.spin_.p.')" 35 63
}

@test "python: a chain of tiny functions" {
    runtime_setup "$PYTHON"
    check_chain "$PYTHON" tiny.py 700000
}

@test "python: threads, processes, generators, tasks, and C in between" {
    runtime_setup "$PYTHON"
    as_user collect -q "$PYTHON" features.py | fold -q >out
    for place in thread child generator task; do
        between "$(weight out "in_${place}_.p.;split.spin_.p.")" 100000000 250000000
    done
    between "$(weight out 'features.main_.p.;.*qsort.*;features.in_callback_.p.;split.spin_.p.')" 100000000 250000000
}

@test "python: lines, --native, and --runtimes off" {
    runtime_setup "$PYTHON"
    as_user collect -q -o a.rec "$PYTHON" split.py 0.4
    line=$(grep -n 'spin(6 \* unit)' split.py | cut -d : -f 1)
    between "$(fold -q --lines a.rec | share - "split.sixty .[^;]*split.py:$line._.p.")" 20 70
    fold -q --native a.rec >native
    between "$(share native '_PyEval_EvalFrameDefault')" 70 100
    [[ $(weight native '_[[]p]') == 0 ]]
    as_user collect -q --runtimes off "$PYTHON" split.py 0.4 | fold 2>message >out
    [[ $(weight out '_[[]p]') == 0 ]]
    grep -q 'not the Python functions' message
}

@test "python: under ptrace, with --wall, and with -p" {
    runtime_setup "$PYTHON"
    need_ptrace
    need_attach
    for option in --engine=ptrace --wall; do
        between "$(collect -q "$option" "$PYTHON" split.py 0.6 | fold -q | share - 'split.spin_.p.')" 50 100
    done
    "$PYTHON" -c 'import split; open("ready", "w"); split.main(100)' 3>&- &
    STARTED=$!
    eventually test -e ready
    between "$(collect -q -p "$STARTED" -d 0.5 | fold -q | share - 'split.spin_.p.')" 70 100
}

@test "--runtimes off leaves the environment alone, and otherwise the user's own options stay" {
    need_perf_event
    run -0 collect -q --runtimes off -o a.rec env
    [[ $output != *NODE_OPTIONS* && $output != *DOTNET_Perf* ]]
    NODE_OPTIONS=--no-warnings DOTNET_PerfMapEnabled=3 run -0 collect -q -o a.rec printenv NODE_OPTIONS DOTNET_PerfMapEnabled
    [[ ${lines[0]} == --*' --no-warnings' && ${lines[1]} == 3 ]]
}

check_toy_jit() {
    near "$(share "$1" '^jit;_start;.*;main [^;]*;run [^;]*;first .loops.toy:11._.j. ')" 60 5
    near "$(share "$1" '^jit;_start;.*;main [^;]*;run [^;]*;second .loops.toy:22._.j. ')" 40 5
}

@test "a jitdump gives names, lines and unwind tables, also for an address that is used again" {
    need_x86_64
    need_perf_event
    build_sample jit
    collect -q -o a.rec ./jit 0.8
    rm jit-*.dump
    fold --lines a.rec >out
    check_toy_jit out
}

# bats test_tags=test-all
@test "the jitdump that perf's recording names is read" {
    need_x86_64
    need_perf
    build_sample jit
    perf_stacks -k mono -e cpu-clock:u -F 999 --call-graph dwarf -o perf.data ./jit 0.8
    fold --lines perf.data >out
    check_toy_jit out
}

@test "each file of --rotate has the code that was made before it" {
    need_x86_64
    need_perf_event
    build_sample jit
    collect -q --rotate 0.3 -o part.rec ./jit 1
    files=(part*)
    between "${#files[@]}" 3 1000
    for file in "${files[@]:1:2}"; do
        between "$(fold -q "$file" | share - ';run;(first|second)_.j. ')" 80 100
    done
}

# bats test_tags=check
@test "stored recordings of each runtime keep their functions" {
    for runtime in python:p node:s jvm:v; do
        fold -q --symfs . "$DATA/recordings/${runtime%:*}1.rec.zst" >out
        between "$(share out "main_.${runtime#*:}.;[^;]*sixty_.${runtime#*:}.;[^;]*spin_")" 30 80
    done
}

@test "the closing line says when the time is in an interpreter that cannot be seen into" {
    need perl
    need_perf_event
    # shellcheck disable=SC2016
    collect -q perl -e '$sum += $_ for 1 .. 1e7' | fold 2>message >out
    grep -q 'not the Perl functions that it runs. Use .perl -d:NYTProf' message
}

@test "the closing line says when most of the time is in code without names" {
    need_perf_event
    build_sample split cc -s
    collect -q ./split 0.3 | fold 2>message >out
    grep -q '% of the samples are in code without names. split is stripped' message
}

# bats test_tags=test-all
@test "node: the known split of inlined functions, also in a worker, and no file is left" {
    runtime_setup "$NODE"
    mkdir -m 777 folder
    for worker in '' worker; do
        as_user collect -q -F 3999 sh -c "cd folder && $NODE ../split.js 2.5 $worker" | fold --pid >out
        check_shares out s
        [[ -z $(left_behind out) ]]
    done
}

# bats test_tags=test-all,no-sanitizer
@test "node: a chain of tiny functions, inlined, called and interpreted" {
    runtime_setup "$NODE"
    check_chain "$NODE" tiny.js 150000
    check_chain "$NODE" --no-turbo-inlining tiny.js 40000
    check_chain "$NODE" --jitless tiny.js 2000
}

# bats test_tags=test-all,no-sanitizer
@test "node: lines, its output and status, and the files that the user asked for" {
    runtime_setup "$NODE"
    line=$(grep -n 'return spin(6000' split.js | cut -d : -f 1)
    as_user collect -q "$NODE" split.js 1.5 | fold -q --lines >out
    between "$(share out ";sixty .[^;]*split.js:$line._.s.;spin ")" 20 70
    run -7 --separate-stderr as_user collect -q -o a.rec "$NODE" -e 'console.log("out"); process.exitCode = 7'
    [[ $output == out && -z $stderr && -z $(find . -name 'isolate-*') ]]
    pid=$(as_user collect -q -o a.rec "$NODE" --perf-basic-prof -p process.pid)
    rm "/tmp/perf-$pid.map"
    pid=$(as_user collect -q -o a.rec "$NODE" --prof -p process.pid)
    grep -q '^code-creation,' ./isolate-*-"$pid"-v8.log
    rm -f "/tmp/perf-$pid.map"
}

java_setup() {
    need_x86_64
    runtime_setup "$JAVA" javac
    javac -d . Split.java Tiny.java
}

# bats test_tags=test-all
@test "java: the known split of inlined methods, with lines and without a word from the JVM" {
    java_setup
    run -0 --separate-stderr as_user collect -q -F 3999 -o a.rec sh -c "$JAVA -XX:-UsePerfData -cp . Split 2.5; true"
    [[ -z $output$stderr ]]
    fold a.rec >out
    check_shares out v
    line=$(grep -n 'int sixty' Split.java | cut -d : -f 1)
    between "$(fold -q --lines a.rec | share - ";Split.sixty .Split.java:$line._.v.;Split.spin ")" 35 70
}

# bats test_tags=test-all,no-sanitizer
@test "java: a chain of tiny methods, inlined, called and interpreted" {
    java_setup
    check_chain "$JAVA" -XX:-UsePerfData -cp . Tiny 400000
    check_chain "$JAVA" -XX:-UsePerfData -XX:-Inline -cp . Tiny 80000
    check_chain "$JAVA" -XX:-UsePerfData -Xint -cp . Tiny 5000
}

# bats test_tags=test-all,no-sanitizer
@test "java: -p says what it misses, and a chain of frame pointers is not called whole" {
    java_setup
    need_attach
    "$JAVA" -XX:-UsePerfData -cp . Split 100 3>&- &
    STARTED=$!
    eventually grep -q libmanagement "/proc/$STARTED/maps"
    collect -p "$STARTED" -d 1 2>message | fold -q >out
    grep -q 'compiled before now' message
    between "$(share out 'Split.main_.v.')" 60 100
    collect -q --call-graph fp -p "$STARTED" -d 0.5 | fold -q >out
    between "$(share out '.truncated.')" 50 100
}

#!/usr/bin/env bats
# Choosing samples, which works alike for every format, and the spellings of events.

load helpers

setup() {
    common_setup
}

# folded EVENT UNIT: a profile of weight 5.
folded() {
    printf '# flamepipe {"version":1,"event":"%s","unit":"%s"}\nmain 5\n' "$1" "$2"
}

@test "--event is checked against folded text and pictures too" {
    folded page-faults count >faults.folded
    render faults.folded -o faults.svg
    for input in faults.folded faults.svg; do
        [[ $(fold --event faults "$input" | total -) == 5 ]]
        run -1 fold --event cycles "$input"
        [[ $output == *"no event 'cycles'; choose one of: page-faults"* ]]
    done
    run -0 fold --event cycles <<<'main;work 5'
    [[ $output == *"names no event, so --event cannot be checked"* ]]
}

@test "spellings of one event or unit merge and compare" {
    for pair in 'cpu/cycles/P count cycles:P count' 'task-clock nanoseconds cpu-clock nanoseconds' \
        'page-faults events page-faults count'; do
        read -r event unit other_event other_unit <<<"$pair"
        folded "$event" "$unit" >a.folded
        folded "$other_event" "$other_unit" >b.folded
        fold a.folded b.folded >sum.folded
        [[ $(total sum.folded) == 10 && $(header sum.folded .unit) == "$other_unit" ]]
        fold b.folded a.folded | cmp - sum.folded
        render --diff a.folded b.folded --to folded | grep -x 'main 5 5'
    done
}

@test "--event all keeps every sample type in a pprof export" {
    input=in.pb.gz
    printf 'shop 1 1.0: %s cycles:\n\t1 %s (/shop)\n\n' 9 rare 1 often 1 often 1 often >script.txt
    render -q script.txt -o "$input"
    render -q --event all --focus . -o twice.pb.gz "$input" "$input"
    [[ $(fold -q --plain --event cycles twice.pb.gz | xargs) == 'shop;often 6 shop;rare 18' ]]
    [[ $(fold -q --plain --event samples twice.pb.gz | xargs) == 'shop;often 6 shop;rare 2' ]]
    run -1 render --event all --to top "$input"
}

@test "--time takes the part of each wait that lies in its range" {
    need_ptrace
    build_sample waits
    collect -q --off-cpu -o rec ./waits 1.5
    # This thread waits throughout, in one call.
    for range in '0.6,0.7 100' '0.55,1.1 550'; do
        fold -q --time "${range% *}" rec >part
        [[ $(weight part ';in_semaphore;') == "${range#* }000000" ]]
    done
    fold -q rec >whole
    fold -q --time ,0.6 rec >early
    fold -q --time 0.6, rec >late
    (($(total early) + $(total late) == $(total whole)))
}

@test "a part of an export does not claim the sample count of the whole" {
    printf '%s 1000 cpu-clock:\n\t10 f (/x)\n\n' 'a 7/8 1.0:' 'b 7/9 2.0:' 'b 7/9 3.0:' | fold --header --timeline >all.folded
    for format in firefox speedscope; do
        render -q --to $format all.folded >"$format.json"
        [[ $(fold -q "$format.json") == *'"samples":3,'* ]]
        run -0 render -q --thread '^a' --to folded "$format.json"
        [[ ${lines[0]} != *'"samples":3'* && ${lines[1]} == 'a;f 1000' ]]
    done
    for flag in --comm --event; do
        run -0 fold -q $flag 'a 7/8' speedscope.json
        [[ ${lines[0]} != *'"samples":3'* && ${lines[1]} == 'a;f 1000' ]]
    done
}

@test "a truncated stack of a dump counts only if it is selected" {
    printf '%s\n' 'Thread 2 (LWP 9 "pool"):' '#0  0x10 in f () at a.c:1' 'Backtrace stopped: not enough registers' \
        'Thread 1 (LWP 8 "main"):' '#0  0x10 in g () at a.c:1' >gdb.txt
    [[ $(fold -q --header --comm pool gdb.txt) == *'"samples":1,"truncated":1,'* ]]
    [[ $(fold -q --header --comm main gdb.txt) == *'"samples":1,"period"'* ]]
    printf 'goroutine %s:\nmain.f()\n\t/a.go:1 +0x1\n%s\n' '1 [running]' '' '2 [sleep]' '...additional frames elided...' >go.txt
    [[ $(fold -q --state sleep go.txt) == *'"samples":1,"truncated":1,'* ]]
    [[ $(fold -q --state running go.txt) == *'"samples":1,"period"'* ]]
}

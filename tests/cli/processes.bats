#!/usr/bin/env bats
# The processes of a timeline, and render --to processes.

load helpers

setup() {
    common_setup
}

# column FILE REGEX NUMBER: that cell of the rows whose line matches.
column() {
    grep -E -- "$2" "$1" | awk -v n="$3" '{ print $n }' | xargs
}

# A build in which one pid is used twice, and a process that only its samples tell of.
made_up() {
    printf '%s %s %s: %s cpu-clock:\n\t1 work (/x)\n\n' make 1/1 0.0 1000000 cc 2/2 1.0 300000000 \
        cc 2/3 1.5 200000000 ld 2/2 3.0 499000000 stray 9/9 3.5 100000000 | fold --header --timeline
    cat <<'END'
# flamepipe-process {"pid":1,"parent":0,"start_ns":-5000000,"end_ns":4000000000,"ended":"exit 2","command":"make -j2"}
# flamepipe-process {"pid":2,"parent":1,"start_ns":500000000,"end_ns":2000000000,"ended":"exit 0","command":"cc slow.c"}
# flamepipe-process {"pid":2,"parent":1,"start_ns":2500000000,"end_ns":3100000000,"ended":"signal 11","command":"ld\u001b[2J"}
# flamepipe-process {"pid":4,"parent":2,"start_ns":600000000,"end_ns":601000000,"ended":"exit 0","command":"true"}
END
}

@test "each process has its own samples, under its parent" {
    made_up >build.folded
    render --to processes --nodecount 0 build.folded | tail -n +3 | tr -s ' ' | sed 's/^ //' >rows
    diff rows - <<'END'
-0.005 4.00s 1.00ms 1.00s 90.91% 2 1 make -j2
0.500 1.50s 500ms 500ms 45.45% 0 2 cc slow.c
0.600 1.00ms 0 . . 0 4 true
2.500 600ms 499ms 499ms 45.36% signal-11 2 ld\x1b[2J
. . 100ms 100ms 9.09% . 9 stray
END
    render --to processes build.folded >tree
    grep -E ' 2 {4}cc slow.c$' tree
    grep '^1 more' tree
    render -q --to processes --time 2.2, build.folded >late
    [[ $(column late '(make|cc|ld)' 7) == '1 2' ]]
}

@test "processes survive fold, filters and a second input" {
    made_up | fold >build.folded
    fold build.folded | cmp - build.folded
    [[ $(render --focus work --to folded build.folded | grep -c flamepipe-process) == 4 ]]
    [[ $(fold build.folded build.folded | grep -c flamepipe-process) == 8 ]]
}

@test "without a timeline, the report says how to get one" {
    run -2 render --to processes <<<'main;work 5'
    [[ $output == *'fold the original profile with --timeline'* ]]
}

@test "a recording has each process's arguments, parent, start and end" {
    need_perf_event
    build_sample split
    collect -q -o rec sh -c "sh -c 'sleep 1; exit 7' 'a b;c'; ./split 0.05; exit 0"
    fold -q --timeline rec | sed -n 's/^# flamepipe-process //p' | jq -s . >all.json
    of() { jq -r ".[] | select(.command | startswith(\"$1\")) | $2" all.json; }
    [[ $(of "sh -c 'sleep" .command) == "sh -c 'sleep 1; exit 7' 'a b;c'" ]]
    [[ $(of sleep .command) == 'sleep 1' && $(of sleep .parent) == "$(of "sh -c 'sleep" .pid)" ]]
    between "$(of sleep '.end_ns - .start_ns')" 1000000000 "$(of "sh -c 'sh" '.end_ns - .start_ns')"
    [[ $(of "sh -c 'sh" .ended) == 'exit 0' ]]
    if printf '%s\n' 6.15 "$(uname -r)" | sort -VC; then
        [[ $(of "sh -c 'sleep" .ended) == 'exit 7' ]]
    fi
}

@test "processes read the same from a pipe as from a file" {
    need_perf_event
    build_sample split
    # shellcheck disable=SC2016 # the inner shell expands it
    collect -q -F 4000 -o rec sh -c 'for run in 1 2 3 4 5 6; do ./split 0.1$run; done'
    fold -q --timeline rec >from-file
    fold -q --timeline < <(cat rec) >from-pipe
    [[ $(grep -o '"command":"./split 0.1[1-6]"' from-pipe | sort -u | wc -l) == 6 ]]
    cmp from-file from-pipe
}

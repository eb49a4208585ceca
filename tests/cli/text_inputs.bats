#!/usr/bin/env bats
# What all text formats share: goldens, detection, and files as people save them.
# bats file_tags=check
load helpers

setup() {
    common_setup
    CASES=$DATA/text/cases
    ONE_OF_EACH=(perf-fields-srcline perf-no-callchain gdb-wrapped-arguments jstack-long-listing-jdk17
        bpftrace-named-map-and-offsets bcc-keys-and-two-stacks dtrace-keys-and-two-stacks folded-frame-ends-in-number)
}

# check_cases PREFIX FORMAT: each case gives its golden, both when detected from a pipe and when named.
check_cases() {
    local folder flags count=0
    for folder in "$CASES/$1"-*; do
        echo "$folder"
        flags=()
        [[ ! -e $folder/args ]] || read -ra flags <"$folder/args"
        if [[ -e $folder/expected ]]; then
            fold "${flags[@]}" < <(cat "$folder/input") | cmp - "$folder/expected"
            fold --from "$2" "${flags[@]}" "$folder/input" | cmp - "$folder/expected"
        else
            run -1 fold "${flags[@]}" "$folder/input"
            grep -Eiq "$(cat "$folder/message")" <<<"$output"
        fi
        count=$((count + 1))
    done
    ((count > 0))
}

# same_after COMMAND...: a file of each format reads the same, and without a warning, after passing through it.
same_after() {
    local name
    for name in "${ONE_OF_EACH[@]}"; do
        echo "$name after $*"
        "$@" <"$CASES/$name/input" | fold 2>errors | cmp - "$CASES/$name/expected"
        [[ ! -s errors ]]
    done
}

with_first() {
    printf '%b' "$1"
    cat
}

@test "perf script text: goldens and detection" { check_cases perf perf-script; }
@test "gdb: goldens and detection" { check_cases gdb gdb; }
@test "jstack: goldens and detection" { check_cases jstack jstack; }
@test "bpftrace: goldens and detection" { check_cases bpftrace bpftrace; }
@test "bcc: goldens and detection" { check_cases bcc bcc; }
@test "DTrace: goldens and detection" { check_cases dtrace dtrace; }
@test "folded text: goldens and detection" { check_cases folded folded; }
@test "Go's text profiles: goldens and detection" { check_cases go-text go-text; }
@test "goroutine dumps: goldens and detection" { check_cases goroutines goroutines; }
@test "macOS sample: goldens and detection" { check_cases macos-sample macos-sample; }
@test "massif: goldens and detection" { check_cases massif massif; }
@test "other tools' reports are refused by name, and so is text that only quotes a profile" { check_cases other none; }

@test "compression, encodings and line ends change nothing" {
    same_after gzip
    same_after zstd -q
    same_after sed 's/$/\r/'
    same_after tr '\n' '\r'
    same_after iconv -t UTF-16
    same_after with_first '\xef\xbb\xbf'
    same_after with_first '\n# the run of week 12\n\n'
}

@test "perf's text may have lost its padding" {
    for name in perf-comm-spaces-digits-brackets perf-no-callchain perf-fields-no-dso perf-tracepoint-payload; do
        tr -s ' ' <"$CASES/$name/input" | fold | cmp - "$CASES/$name/expected"
        expand "$CASES/$name/input" | fold | cmp - "$CASES/$name/expected"
    done
    [[ $(fold <<<$'tiny 7 1.000000: cpu-clock:\n\t400 heavy+0xc (x)') == "tiny;heavy 1" ]]
}

@test "a title and a prompt are skipped, counted and shown" {
    for name in "${ONE_OF_EACH[@]}"; do
        with_first 'Release 2 results:\nme@host:~$ head -n 200\n' <"$CASES/$name/input" >saved
        fold saved 2>errors | cmp - "$CASES/$name/expected"
        grep -q 'skipped 2 lines .* line 1: Release 2 results:' errors
    done
}

@test "files joined with their byte-order marks add up" {
    for name in "${ONE_OF_EACH[@]}"; do
        with_first '\xef\xbb\xbf' <"$CASES/$name/input" >marked
        cat marked marked | fold | cmp - <(fold "$CASES/$name/expected" "$CASES/$name/expected")
    done
}

@test "what is no profile is refused with the list of formats" {
    for file in "$ROOT/Makefile" "$ROOT/formats/format.c" "$ROOT/docs/reference/inputs.md"; do
        run -1 fold "$file"
        [[ $output == *"not a profile"*"gdb"*"perf-script"* ]]
    done
}

@test "folded counts may have fractions and exponents, and a comma is refused" {
    run -0 fold <<<$'a;b 1.5e+03\na;b\t.25\na;c   2e-1\n#d;e 1'
    [[ $output == $'#d;e 1\na;b 1500.25\na;c 0.2' ]]
    run -1 fold <<<$'a;b 1\na;c 1,234'
    [[ $output == *"line 2"*"1,234"* ]]
    run -1 fold <<<'a;b 18446744073709551616'
    [[ $output == *"64 bits"* ]]
}

@test "folded headers add up wherever they stand, and time order is kept" {
    printf 'a 1\n# flamepipe {"version":1,"samples":2}\nb 2\n# flamepipe {"version":1,"samples":3}\n' | fold >out
    [[ $(header out .samples) == 5 ]]
    printf '# flamepipe {"version":1,"order":"time"}\nb 1\na 2\nb 3\n' >ordered
    fold ordered | cmp - ordered
}

@test "--event picks one of bpftrace's maps, and the others are named" {
    run -0 --separate-stderr fold --event waits "$CASES/bpftrace-keys-and-several-maps/input"
    # shellcheck disable=SC2154 # set by run
    [[ $output == "nap 1000" && $stderr == *"no stacks: @calls"*"picks another: @cpu ("* ]]
    run -1 fold --event none "$CASES/bpftrace-keys-and-several-maps/input"
    [[ $output == *"@cpu ("*"@waits ("* ]]
    run -2 fold --event cycles "$CASES/gdb-eu-stack/input"
}

@test "--skip-after drops the callers in a stack dump too" {
    printf '#0  0x1000 in leaf () at a.c:1\n#1  0x2000 in middle () at a.c:2\n#2  0x3000 in main () at a.c:3\n' >gdb
    [[ $(fold --skip-after middle gdb) == 'middle;leaf 1' ]]
    printf '@[\n    leaf+1\n    middle+2\n    main+3\n, shop]: 4\n' >bpftrace
    [[ $(fold --skip-after middle bpftrace) == 'middle;leaf 4' ]]
}

@test "stack dumps keep their threads, and jstack its times" {
    printf 'Thread %s (Thread 0x7f (LWP %s) "%s"):\n#0  0x1000 in %s () at a.c:1\n' 2 41 pool work 1 40 shop main >gdb
    [[ $(fold -q --comm pool gdb) == 'work 1' && $(render -q --to folded --thread '^40$' gdb) == 'main (a.c:1) 1' ]]
    printf '2026-03-03 09:30:0%s\nFull thread dump VM:\n\n"main" #1 nid=0x28 runnable\n\tat a.B.%s(B.java:1)\n\n' \
        5 early 8 late >jstack
    [[ $(fold -q --time 2,9 jstack) == 'a.B.late 1' && $(render -q --to folded --thread '^40$' jstack | total -) == 2 ]]
    printf '    %s\n    -    %s (%s)\n        3\n\n' read shop 40 write cron 50 >bcc
    [[ $(fold -q --comm cron bcc) == 'cron;write 3' ]]
    [[ $(fold -q --plain --state 'chan receive' "$CASES/goroutines-after-a-panic/input") == 'main.worker;'*' 1' ]]
    fold --plain --tid "$CASES"/macos-sample-*/input | grep -q '^label_printer-812/9002;thread_start'
}

@test "memleak's reports and massif's trees are snapshots, and each has a second metric" {
    [[ $(fold -q --snapshot 1 "$CASES/bcc-memleak/input") == 'main;add_row 32' ]]
    [[ $(fold -q --event inuse_objects "$CASES/bcc-memleak/input" | total -) == 7 ]]
    local massif=$CASES/massif-peak-and-threshold/input
    [[ $(fold -q --plain --snapshot 1 "$massif") == 'main;load 1000' ]]
    [[ $(fold -q --event total_space "$massif" | total -) == 9100 ]]
    run -1 fold --snapshot 3 "$massif"
    [[ $output == *"snapshot 3 has no stacks; these have: 1, 2" ]]
    run -1 fold <(sed 's/n1: 6000/n1: 9000/' "$massif")
    [[ $output == *"does not fit"* ]]
}

#!/usr/bin/env bats
# What fold does with any input: merging, the header, output files, and sharing its name with POSIX.
# shellcheck disable=SC2154 # run sets $stderr
# bats file_tags=check
load helpers

setup() {
    common_setup
    cp "$DATA/recordings/version1.rec" "$DATA/recordings/tiny" .
    printf '%s\n' '# flamepipe {"version":1,"event":"cpu-clock:u","unit":"nanoseconds","samples":4,"lost":2,"later":[]}' \
        'tiny;_start;run;light;count_[i] 3' 'other;main 1.5' >a.folded
}

@test "a stored version 1 folded file opens whole" {
    fold "$DATA/recordings/version1.folded" | diff - "$DATA/recordings/version1.folded"
}

@test "folding is associative, over formats and flags" {
    printf 'tiny     7     1.000000: 5 cpu-clock:\n\t400100 heavy (/opt/tiny/tiny)\n\n' >b.txt
    for flags in '' --header --lines --instructions --samples --no-inline --plain; do
        # shellcheck disable=SC2206
        options=(-q --symfs . $flags)
        inputs=(version1.rec b.txt version1.rec a.folded)
        [[ $flags != --samples ]] || unset 'inputs[3]'
        for i in "${!inputs[@]}"; do
            fold "${options[@]}" "${inputs[i]}" >"part$i"
        done
        fold "${options[@]}" "${inputs[@]}" >at-once
        fold -q part? | diff - at-once
        fold -q part0 <(fold -q part[1-3]) | diff - at-once
        cat part? | sort | fold -q | diff - at-once
        rm part?
    done
}

@test "the header's counts are summed" {
    fold -q --symfs . version1.rec a.folded >sum
    [[ $(header sum '[.event, .samples, .whole, .lost] | join(" ")') == 'cpu-clock 16 12 2' ]]
    grep -qxF 'tiny;_start;run;light;count_[i] 3003006' sum
}

@test "different events or units refuse to merge" {
    sed 's/cpu-clock:u/cycles/' a.folded >cycles.folded
    run -1 fold a.folded cycles.folded
    [[ $output == *"cycles.folded: the events differ"* ]]
    run -1 fold a.folded <(fold --samples a.folded)
    [[ $output == *"the units differ"* ]]
}

@test "a header of a later version is refused" {
    run -1 fold <(sed 's/"version":1/"version":2/' a.folded)
    [[ $output == *"needs a newer flamepipe"* ]]
}

@test "--plain has no header and no marks, and --no-inline drops frames from any input" {
    [[ $(fold --plain a.folded | xargs) == 'other;main 1.5 tiny;_start;run;light;count 3' ]]
    [[ $(fold --plain --no-inline a.folded | xargs) == 'other;main 1.5 tiny;_start;run;light 3' ]]
}

@test "--inline looks frames up in the binaries that perf script text names" {
    heavy=$(printf %x "$((0x$(nm tiny | sed -n 's/ t heavy//p') + 12))")
    for address in "$heavy" "${heavy#400}"; do
        printf 'tiny     7     1.000000: cpu-clock:\n\t%s heavy+0xc (%s)\n\n' "$address" "$PWD/tiny" >in.txt
        [[ $(fold in.txt) == 'tiny;heavy 1' && $(fold --inline in.txt) == 'tiny;heavy;count 1' ]]
        [[ $(fold --inline --context in.txt) == tiny\;heavy:tiny.c:13\;count:tiny.c:[78]\ 1 ]]
    done
    [[ $(sed s/heavy/renamed/ in.txt | fold --inline) == 'tiny;renamed 1' ]]
}

@test "an empty file among several is passed over, and alone is an error" {
    : >empty
    run --separate-stderr -0 fold empty a.folded empty
    [[ $output == "$(fold a.folded)" && $stderr == *"empty is empty"* ]]
    run -1 fold empty empty
    [[ $output == *"no samples"* ]]
}

@test "-o appears whole or not at all" {
    mkdir out
    echo old >out/file
    chmod 640 out/file
    ln -s file out/link
    run -1 fold -o out/link a.folded missing
    [[ $(cat out/file) == old && $(find out | wc -l) == 3 ]]
    fold -o out/link a.folded
    [[ -L out/link && $(stat -c %a out/file) == 640 && $(find out | wc -l) == 3 ]]
    diff out/file <(fold a.folded)
    fold -o a.folded a.folded
    diff a.folded out/file
}

@test "a full disk is exit 1 with its cause, and leaves no file" {
    run -1 fold -o /dev/full a.folded
    [[ $output == *"/dev/full: cannot write: No space left"* ]]
    for command in 'fold a.folded' {collect,fold,render}' --help'; do
        run -1 bash -c "$command >/dev/full"
    done
    seq -f 'main;f%g 1' 5000 >large.folded
    run -1 bash -c 'ulimit -f 8; fold -o out.folded large.folded'
    [[ $output == *"out.folded: cannot write: File too large"* && ! -e out.folded ]]
}

@test "a closed pipe ends fold as it ends any filter" {
    seq -f 'main;f%g 1' 200000 >large.folded
    run bash -c 'env --default-signal=PIPE fold large.folded | head -n 1; echo "${PIPESTATUS[0]}"'
    [[ $output == $'main;f1 1\n141' ]]
}

@test "wrong usage is exit 2, with a hint" {
    run -2 fold --no-inlin a.folded
    [[ $output == *"did you mean --no-inline?"* ]]
    run -2 fold --from nothing a.folded
    [[ $output == *"one of"*folded*pprof* ]]
    run -2 fold --time 5 a.folded
    run -2 fold --skip-after main a.folded
    run -2 fold --plain --header a.folded
    run -2 fold --tid a.folded
    [[ $output == *"folded input has no process ids"* ]]
}

@test "each tool's --help fits a screen, with examples first" {
    for tool in collect fold render; do
        run -0 "$tool" --help
        ((${#lines[@]} <= 40))
        [[ ${lines[1]} == "  "*" "* ]]
        [[ $("$tool" --version) == "$tool (flamepipe) "[0-9]* ]]
    done
}

@test "the options of the system's fold reach the system's fold" {
    for flags in '-w 3' -w3 -3 '--width 3' --wid=3 '-s -w 3' -bw3 '--bytes -w 3'; do
        # shellcheck disable=SC2086
        [[ $(echo abcdef | fold $flags | xargs) == 'abc def' ]]
    done
    mkdir twin
    cp "$BUILD/bin/fold" twin
    [[ $(echo abcdef | PATH=$PWD/twin:$PATH:$PWD/twin fold -w 3 | xargs) == 'abc def' ]]
    fold -o -w a.folded
    [[ -s ./-w ]]
}

#!/usr/bin/env bats
# render's exports, as the tools that they are for read them, and back through fold.
# bats file_tags=check
load helpers

setup() {
    common_setup
    FILES=$DATA/exchange
    printf '%s\n' 'main;f 10' 'main;f;f;f 20' 'main;f;g;f;h 40' 'main;g 5' 'f;h 25' >recursive.folded
}

# Both print "NAME SELF INCLUSIVE" for each function, sorted.
pprof_costs() {
    go tool pprof -top -nodefraction=0 "$@" | awk 'table { print $6, $1, $4 } /flat%/ { table = 1 }' | LC_ALL=C sort
}

callgrind_costs() {
    local inclusive
    for inclusive in no yes; do
        callgrind_annotate --auto=no --threshold=100 --show-percs=no --inclusive=$inclusive "$1" | tr -d , |
            awk '/\?\?\?:[a-z]/ { sub(/.*:/, "", $2); print $2, $1 + 0 }' | LC_ALL=C sort >"costs.$inclusive"
    done
    LC_ALL=C join -a 2 -e 0 -o 2.1,1.2,2.2 costs.no costs.yes
}

RECURSIVE_COSTS=$'f 30 95\ng 5 45\nh 65 65\nmain 0 75'

# bats test_tags=test-all
@test "go tool pprof finds our self and inclusive costs under recursion" {
    need go
    render -q --to pprof recursive.folded >out.pb.gz
    gzip -t out.pb.gz
    [[ $(pprof_costs out.pb.gz) == "$RECURSIVE_COSTS" ]]
}

# bats test_tags=test-all
@test "callgrind_annotate finds our self and inclusive costs under recursion" {
    need callgrind_annotate
    render -q --to callgrind recursive.folded >out
    [[ $(callgrind_costs out) == "$RECURSIVE_COSTS" ]]
    callgrind_annotate out >report 2>err
    grep -Eq '^100 .*PROGRAM TOTALS' report
    [[ ! -s err ]]
    fold -q out >back
    [[ $(total back) == 100 ]]
    run ! grep -F 'all stacks' back
}

@test "callgrind: a function below its namesake is numbered, and read back without the number" {
    printf '%s\n' 'run (a.py:1) 1' 'run (a.py:1);run (b.py:1) 2' >namesakes.folded
    render --to callgrind namesakes.folded >out
    grep -q "fn=(2) run'2$" out
    fold -q --lines out | sed 1d | diff - namesakes.folded
}

# bats test_tags=test-all
@test "go tool pprof finds the unit, period, samples, lines and inlining" {
    need go
    render --to pprof "$FILES/export.folded" >out.pb.gz
    go tool pprof -top -lines out.pb.gz >top 2>err
    [[ ! -s err ]]
    grep -q 'Duration: 20ms, Total samples = 10ms' top
    grep -Eq '^ *2ms .* next lex.h:5 \(inline\)' top
    go tool pprof -raw out.pb.gz | grep '^Period: 1000000$'
    go tool pprof -top -sample_index=samples out.pb.gz | grep 'of 10 total'
}

# bats test_tags=test-all
@test "both annotate the source" {
    need go callgrind_annotate
    printf 'int main() {\n    hot();\n}\n' >app.c
    echo 'main (app.c:2) 77' >lines.folded
    render --to pprof lines.folded >out.pb.gz
    go tool pprof -list main out.pb.gz | grep -E '77 +77 +2: +hot'
    render --to callgrind lines.folded >out.callgrind
    callgrind_annotate out.callgrind | grep -E '^77 .* hot'
}

# bats test_tags=test-all
@test "pprof keeps modules, build-ids and offsets, with the program first" {
    need go
    fold -q --instructions "$FILES/time-profile.xml" >in.folded
    render -q --to pprof in.folded >out.pb.gz
    go tool pprof -raw out.pb.gz | grep -E '^1: .* /Applications/App 00aa11 '
    fold -q --instructions out.pb.gz | sed 1d | diff - <(sed 1d in.folded)
}

# bats test_tags=test-all
@test "a diff is what pprof -diff_base makes of the two sides" {
    need go
    printf '%s\n' 'main;f 30' 'main;gone 7' >before.folded
    for side in before recursive; do
        render -q --to pprof $side.folded >$side.pb.gz
    done
    render -q --to pprof --diff before.folded recursive.folded >diff.pb.gz
    diff <(go tool pprof -top diff.pb.gz) <(go tool pprof -top -diff_base before.pb.gz recursive.pb.gz)
    pprof_costs diff.pb.gz | grep -x 'gone -7 -7'
    fold diff.pb.gz >back 2>err
    [[ $(total back) == 100 ]]
    grep -q 'negative weight' err
}

@test "pprof and speedscope give back the same bytes, callgrind all but the marks" {
    for format in pprof speedscope; do
        render --to $format "$FILES/export.folded" | fold --lines | diff - "$FILES/export.folded"
    done
    render --to callgrind "$FILES/export.folded" | fold -q --lines | diff - <(sed 's/_\[.\]//' "$FILES/export.folded")
}

@test "every kind of frame goes into every export, and comes back from those that keep marks" {
    echo 'main;a_[p];b_[s];c_[v];d_[n];e_[j];f_[i];g_[k] 5' >kinds.folded
    for format in pprof speedscope svg; do
        render -q --to $format kinds.folded | fold -q | sed "/^# /d" | diff - kinds.folded
    done
    for format in callgrind firefox; do
        [[ $(render -q --to $format kinds.folded | fold -q | tail -n 1) == 'main;a;b;c;d;e;f;g 5' ]]
    done
}

@test "exports of the first release are still read" {
    fold --lines "$FILES/export-1.pprof" | diff - "$FILES/export.folded"
    fold --lines "$FILES/export-1.speedscope" | diff - "$FILES/export.folded"
    fold -q --lines "$FILES/export-1.callgrind" | diff - <(sed 's/_\[.\]//' "$FILES/export.folded")
}

@test "speedscope's file has what its schema requires, in time order if the profile is" {
    printf '%s\n' '# flamepipe {"version":1,"unit":"bytes","order":"time"}' 'a;b 1' 'c 2' 'a;b 3' >timed.folded
    render --to speedscope timed.folded >out.json
    jq -e '."$schema" == "https://www.speedscope.app/file-format-schema.json"' out.json
    jq -e '.profiles[0] | [.type, .unit, .startValue, .endValue, .weights] == ["sampled", "bytes", 0, 6, [1, 2, 3]]' out.json
    [[ $(jq -c '.shared.frames as $all | [.profiles[0].samples[] | map($all[.].name)]' out.json) == '[["a","b"],["c"],["a","b"]]' ]]
}

@test "the extension of -o picks the export" {
    for pair in out.pb.gz:pprof out.pprof:pprof out.callgrind:callgrind out.speedscope.json:speedscope; do
        render -q -o "${pair%:*}" recursive.folded
        render -q --to "${pair#*:}" recursive.folded | cmp - "${pair%:*}"
    done
}

@test "a profile without positions is told how to get them" {
    for format in pprof callgrind; do
        render --to $format recursive.folded 2>&1 >out | grep -F 'fold --lines'
        [[ -z $(render --to $format "$FILES/export.folded" 2>&1 >out) ]]
    done
}

@test "fractional weights are kept" {
    printf 'a 0.25\na;b 1.5\n' >fractions.folded
    for format in pprof callgrind speedscope; do
        render --to $format fractions.folded 2>"$format.err" | fold -q | sed 1d | diff - fractions.folded
    done
    grep -q 'times 100' pprof.err
    grep -q 'times 100' callgrind.err
}

@test "a total that pprof cannot hold is refused" {
    run -1 render --to pprof -o out.pb.gz <<<'a 18446744073709551615'
    [[ $output == *'63 bits'* && ! -e out.pb.gz ]]
}

write_hostile_names() {
    printf 'top;]]></script>;(1) x;fn=y;"q\\;\033[2J;\377\376;漢字;??? 3\n' >names.folded
}

@test "hostile names stay text" {
    write_hostile_names
    printf '%s\n' 'top;]]></script>;(1) x;fn=y;"q\;\x1b[2J;\xff\xfe;漢字;??? 3' >expected
    for format in pprof callgrind speedscope; do
        render -q --to $format names.folded >"out.$format"
        fold -q "out.$format" | sed 1d | diff - expected
    done
    iconv -f UTF-8 -t UTF-8 out.callgrind out.speedscope >/dev/null
    jq -e '.shared.frames | length == 9' out.speedscope
}

# bats test_tags=test-all
@test "hostile names reach pprof and callgrind_annotate as text" {
    need go callgrind_annotate
    write_hostile_names
    render -q names.folded -o out.pprof
    render -q names.folded -o out.callgrind
    go tool pprof -top out.pprof | grep -F '\x1b[2J'
    callgrind_annotate --inclusive=yes --threshold=100 out.callgrind | grep -F '???:(1) x'
}

@test "a stack 10,000 deep, of real or of inlined frames" {
    for mark in '' '_[i]'; do
        echo "main;$(seq -s ';' -f "f%.0f$mark" 10000) 3" >deep.folded
        for format in pprof callgrind speedscope; do
            render -q --to $format deep.folded | fold -q --plain | cmp - <(sed 's/_\[i\]//g' deep.folded)
        done
    done
}

# timed.folded: two threads with a gap of a second in one, from trace events.
make_timed() {
    jq -n 'def slice(tid; name; ts; dur): {ph: "X", pid: 7, tid: tid, name: name, ts: ts, dur: dur};
        [(8, 9 | {ph: "M", pid: 7, tid: ., name: "thread_name", args: {name: "t\(.)"}}),
        slice(8; "a"; 0; 3000), slice(8; "b"; 1000; 500), slice(8; "a"; 1000000; 2000), slice(9; "c"; 500000; 4000)]' |
        fold --timeline --no-comm >timed.folded
}

@test "firefox, perfetto and speedscope keep each sample's thread and time" {
    make_timed
    for format in firefox perfetto speedscope; do
        render -o "out.$format.json" timed.folded
        fold -q --no-comm "out.$format.json" | sed '/^# /d' | diff - <(printf 'a 4500000\na;b 500000\nc 4000000\n')
        [[ $(fold -q --no-comm --time 0.4,0.9 "out.$format.json" | sed '/^# /d') == 'c 4000000' ]]
    done
    jq -e '[.threads[] | [.name, .samples.time]] == [["t8", [0, 1, 1.5, 1000]], ["t9", [500]]]' out.firefox.json
    jq -e '[.traceEvents[] | select(.tid == 9 and .ph != "M").ts] == [500000, 504000]' out.perfetto.json
    jq -e '[.profiles[] | [.name, .endValue]] == [["t8 7/8", 1002000000], ["t9 7/9", 504000000]]' out.speedscope.json
}

@test "without a timeline firefox has one track and says so, and perfetto needs weights that are times" {
    printf 'a;b 2.5\na;c 4\n' >plain.folded
    render -o out.firefox.json plain.folded 2>err
    grep -q 'has no timeline' err
    fold -q --plain out.firefox.json | diff - plain.folded
    [[ $(fold -q out.firefox.json) != *'"command"'* ]]
    run -1 render --to perfetto plain.folded
    [[ $output == *'weights are not times'* ]]
}

@test "firefox has a category for each kind of frame" {
    echo 'a;b_[k];c_[i];d_[j];e_[p];f_[s];g_[v];h_[n] 1' | render -q --to firefox >out.json
    jq -e '[.meta.categories[.shared.frameTable.category[]].name] ==
        ["Native", "Kernel", "Inlined", "JIT", "Python", "JavaScript", "JVM", ".NET"]' out.json
}

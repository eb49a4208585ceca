#!/usr/bin/env bats
# Comparing runs, and the gate. The rates of the noise model are in tests/unit/render/noise_test.c.
# bats file_tags=check
load helpers

setup() {
    common_setup
    run_of before 'main;parse;lex 900' 'main;parse;intern 300' 'main;eval;add 700' 'main;eval;call 600' 'main;print 500'
}

# run_of NAME LINE...: a profile whose weights are its samples.
run_of() {
    local name=$1
    shift
    printf '%s\n' "$@" | awk '{ print; sum += $NF }
        END { printf "# flamepipe {\"version\":1,\"event\":\"cpu-clock\",\"unit\":\"samples\",\"samples\":%d}\n", sum }' >"$name"
}

# changed NAME SED [LINE...]: `before`, edited.
changed() {
    local edited
    mapfile -t edited < <(grep -v '^# ' before | sed "$2")
    run_of "$1" "${edited[@]}" "${@:3}"
}

# What the gate names, from the last `run` of render --to json.
named() {
    jq -r '[.gate.findings[] | .function // "total"] | join(" ")' <<<"$output"
}

gate() {
    local status=$1
    shift
    run "-$status" --separate-stderr render --to json --fail-over 5 --diff before "$@"
}

@test "a regression exits 3, names the deepest function, and still writes the output" {
    changed after 's/intern 300/intern 1500/'
    run -3 render -q --diff before after --fail-over 5 -o out.svg
    [[ $output == "render: regressed: intern (called from parse) grew from 300 samples to 1,500 samples, +40.0% of the total"* ]]
    grep -q '</svg>' out.svg
    gate 3 after
    [ "$(named)" = intern ]
    gate 0 after --fail-over 41
    run -0 render --diff before after --to top
    [[ $output == *regressed* ]]
}

@test "a parent is named where its callees share the growth" {
    changed after '' 'main;print;'{a,b,c,d,e,f}' 100'
    gate 3 after
    [ "$(named)" = print ]
}

@test "a callee just under the limit is named rather than its parent just over it" {
    changed after '' 'main;log;format 140' 'main;log 20'
    gate 3 after
    [ "$(named)" = format ]
}

@test "two regressions are both named, and one is not hidden by a gain elsewhere" {
    changed after 's/intern 300/intern 1100/; s/print 500/print 1400/'
    gate 3 after
    [ "$(named)" = "print intern" ]
    changed after 's/intern 300/intern 800/; s/lex 900/lex 400/'
    gate 3 after
    [ "$(named)" = intern ]
}

@test "a program that is slower throughout fails on its total, but not on shares" {
    changed after 's/900/1800/; s/300$/600/; s/call 600/call 1200/; s/700/1400/; s/500/1000/'
    sed -i 's/^main/prog;main/' before after
    run -3 render --diff before after --fail-over 50 --to json -o out.json
    [[ $output == *"the total grew"*"+100.0%"*"most in lex"* ]]
    gate 0 after --normalize
    jq -e '.verdict == "unchanged" and all(.functions[]; .total.change == 0)' <<<"$output"
}

@test "the verdicts that pass" {
    gate 0 before
    jq -e '.verdict == "unchanged" and (.gate.failed | not)' <<<"$output"
    changed after 's/lex 900/lex 200/'
    gate 0 after
    [ "$(jq -r .verdict <<<"$output") $(named)" = "improved lex" ]
    changed after 's/lex 900/lex 1080/'
    gate 0 after
    jq -e '.verdict == "inconclusive" and .gate.runs_needed > 1' <<<"$output"
    [[ ${stderr:?} == *"within noise; it would take about"*"runs a side"* ]]
    run_of before 'main;a 30' 'main;b 20'
    gate 0 before
    [[ $stderr == *"inconclusive: too few samples"*"samples a run"* ]]
}

@test "the number of samples that an inconclusive verdict asks for settles it" {
    run_of before 'main;a 10' 'main;b 91'
    run_of after 'main;a 20' 'main;b 91'
    gate 0 after
    times=$(jq '.gate.samples_needed / 111 | ceil' <<<"$output")
    between "$times" 2 20
    run_of before "main;a $((10 * times))" "main;b $((91 * times))"
    run_of after "main;a $((20 * times))" "main;b $((91 * times))"
    gate 3 after
}

@test "--drift and --noise off set what counts as a change" {
    changed after 's/lex 900/lex 1130/'
    gate 0 after
    gate 3 after --drift 0
    changed after 's/lex 900/lex 1051/'
    gate 3 after --noise off
    changed after 's/lex 900/lex 1050/'
    gate 0 after --noise off
}

@test "several runs are averaged, and their spread is the noise" {
    for lex in 890 900 910 1140 1150 1160 300 1500 550 1750; do changed "r$lex" "s/lex 900/lex $lex/"; done
    run -3 --separate-stderr render --to json --fail-over 5 --diff r890 --diff r900 --diff r910 r1140 r1150 r1160
    jq -e '.noise.drift_measured and .before.runs == 3 and (.gate.findings[0] | .before == 900 and .after == 1150)' <<<"$output"
    run -0 render --to json --fail-over 5 --diff r300 --diff r900 --diff r1500 r550 r1150 r1750
    render -q --to folded --diff r890 --diff r900 --diff r900 r1140 | grep -x 'main;parse;lex 896.67 1140'
}

@test "without a header the samples come from the weights' divisor" {
    changed after 's/intern 300/intern 701/'
    sed -i 's/print 500/print 501/' before
    for side in before after; do awk '!/^# / { print $1, $2 * 1001001 }' $side >$side.ns; done
    run -3 --separate-stderr render --to json --fail-over 5 --diff before.ns after.ns
    [[ $stderr != *warning* ]]
    near "$(jq '.gate.findings[0].low / 1001001' <<<"$output")" "$(render -q --to json --diff before after | jq '.gate.findings[0].low')" 1
    awk '{ print $1, $2 + NR }' after.ns >uneven
    run -0 render --to top --diff before.ns uneven
    [[ $output == *implausible*"fold --header"* ]]
}

@test "new and vanished functions are listed by top" {
    changed after '/print/d' 'main;log 400'
    render --diff before after --to top >out
    grep -E '^ *500 +0 +-500 +-16.67% .* gone +print$' out
    grep -E '^ *0 +400 +\+400 +\+13.33% .* new +log$' out
    grep -E ' same +lex$' out
    render --diff before after --to top --diff-by self --nodecount 0 | grep -E '^ *0 +0 +0 .* same +main$'
}

@test "a rebuild or another process does not make a function look new" {
    printf '%s 7\n' 'prog-101/102;f.constprop.0;g.llvm.123;h+0x1a;i.isra.0.cold;j (a.c:1);k_[i];[lib.so+0x10];[perf-101.map]' >before
    printf '%s 9\n' 'prog-207/209;f.constprop.1;g.llvm.987;h+0x2b;i;j (a.c:9) @prog+0x5;k;[lib.so+0x90];[perf-207.map]' >after
    [ "$(render -q --to folded --diff before after)" = 'prog;f;g;h;i;j;k;[lib.so];[perf.map] 7 9' ]
}

@test "two builds under two names are one program, but other first frames stay apart" {
    printf '%s\n' '# flamepipe {"version":1,"root":"comm"}' 'old;main 9' 'helper;main 1' >before
    sed 's/old/new/; s/helper/tool/' before >after
    [ "$(render -q --to folded --diff before after | grep -v '^# ' | xargs)" = 'helper;main 1 0 old -> new;main 9 9 tool;main 0 1' ]
    [ "$(render -q --to folded --diff <(echo 'old-1;_start 1') <(echo 'new-2;_start 2'))" = 'old -> new;_start 1 2' ]
    [ "$(render -q --to folded --diff <(echo 'f;g 1') <(echo 'h;g 2') | xargs)" = 'f;g 1 0 h;g 0 2' ]
}

@test "numbers that are part of a name are kept, unless --strip-hex takes them" {
    printf '%s\n' 'gcc-12;[lib.so+0x10] 1' 'gcc-12;[lib.so+0x20] 2' 'gcc-12;code<0xAB12> 3' 'gcc-12;v1.2_[k] 4' >before
    sed s/AB12/cd34/ before >after
    [ "$(render -q --to folded --diff before after | xargs)" = 'gcc-12;[lib.so+0x10] 1 1 gcc-12;[lib.so+0x20] 2 2 gcc-12;code<0xAB12> 3 0 gcc-12;code<0xcd34> 0 3 gcc-12;v1.2_[k] 4 4' ]
    render -q --to folded --strip-hex --diff before after | grep -Fx 'gcc-12;code<0x...> 3 3'
}

@test "different events or units are refused" {
    sed s/cpu-clock/page-faults/ before >after
    run -1 render --diff before after
    [[ $output == *"cannot compare before with after"*page-faults* ]]
    sed 's/"unit":"samples"/"unit":"bytes"/' before >after
    run -1 render --diff before after
}

@test "growth in a stripped library is placed by the nearest callers with names" {
    local deep='[libc.so.6+0x20];[libc.so.6+0x30]'
    for size in 300 1500; do
        run_of "$size" 'main;eval 2000' "main;label;snprintf;$deep $size" "main;log;fprintf;$deep 100" 'main;label 50'
        run_of "top$size" 'main;eval 2000' "main;snprintf;$deep $size"
        run_of "bare$size" 'main;eval 2000' "main;$deep $size"
        run_of "two$size" 'main;eval 4000' "main;label;snprintf;$deep $size" "main;log;snprintf;$deep $size"
    done
    mkdir old new
    cp 300 old/shop.folded
    cp 1500 new/shop.folded
    run -3 render --report out --diff old new --fail-over 5
    [[ $output == *"regressed: label, calling snprintf: [libc.so.6+0x30] grew"* ]]
    grep 'label. calling .snprintf. +' out/summary.md
    callers() { render -q --to json --diff "${1}300" "${1}1500" | jq -c '.gate.findings[] | [.caller, .named_callers]'; }
    [ "$(callers '')" = '["[libc.so.6+0x20]",["snprintf","label"]]' ]
    [ "$(callers top)" = '["[libc.so.6+0x20]",["snprintf"]]' ]
    [ "$(callers two)" = '["[libc.so.6+0x20]",["snprintf"]]' ]
    [ "$(callers bare)" = '["[libc.so.6+0x20]",[]]' ]
}

@test "two counts a line are told for a whole file" {
    printf '%s\n' 'm;a 10 0' 'm;b_[k] 0 2.5' 'm;worker 3 4 5' >two
    [ "$(render -q --to folded <two)" = "$(cat two)" ]
    [ "$(gzip <two | render -q --to json | jq -c '[.kind, .total.before, .total.after]')" = '["diff",14,7.5]' ]
    [ "$(render -q --to json --columns 1 two | jq -c '[.kind, .total]')" = '["profile",7.5]' ]
    { seq -f 'm;worker %g 1' 200000; echo 'm;idle 1'; } >one
    [ "$(render -q --to json --hide worker <(cat one) | jq -c '[.kind, .total]')" = '["profile",200001]' ]
    run -1 render --columns 2 one
    [[ $output == *"line 200001: it has one count"* ]]
    run -1 render --diff before two
    run -1 render before two
}

@test "a diff written as two counts gives the same verdict when read back" {
    changed after 's/intern 300/intern 700/'
    sed -i 's/"samples","samples"/"nanoseconds","samples"/; s/ [0-9]*$/&000/' before after
    render -q --diff before after -o both.folded
    [ "$(render -q --to json both.folded)" = "$(render -q --to json --diff before after)" ]
}

@test "filters apply to both sides, and one side may be left empty" {
    changed after '' 'main;log 400'
    run -3 --separate-stderr render --to json --fail-over 5 --focus log --diff before after
    [[ $stderr != *"matches nothing"* && $stderr != *nan* && $stderr != *inf* ]]
    gate 0 after --ignore log
}

@test "pictures and pprof work on a diff" {
    changed after 's/intern 300/intern 700/'
    for name in d.svg d.html d.png d.pb.gz; do
        render -q --diff before after -o $name
        [ -s $name ]
    done
}

# bats test_tags=test-all
@test "go tool pprof shows a diff's change" {
    need go
    changed after 's/intern 300/intern 700/'
    render -q --diff before after -o d.pb.gz
    go tool pprof -symbolize=none -top d.pb.gz | grep -E '^ *400 .* intern$'
}

@test "a budget caps a share, with or without a baseline" {
    run -0 render --budget 'lex|parse=40' --budget '^add$=25%' before -o out.svg
    [[ $output == *"'lex|parse' takes 40.00%"*within* ]]
    run -3 --separate-stderr render --budget 'parse=39' --budget 'operator==1' --to json before
    [[ $stderr == *"'operator=' matches nothing"*"'parse' takes 40.00%"*"over its budget of 39%"* ]]
    jq -e '.verdict == "regressed" and [.gate.budgets[].exceeded] == [true, false]' <<<"$output"
    changed after 's/lex 900/lex 200/'
    run -0 render --budget parse=39 --diff before after --to top
    run -3 render --budget parse=39 --diff after before --to top
}

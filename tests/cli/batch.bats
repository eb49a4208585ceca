#!/usr/bin/env bats
# render --report.
load helpers
load verdicts

# profile FILE LEX: 2,101 samples, and LEX more in lex.
profile() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "main;parse;lex $2" 'main;eval 1301' 'main;print 800' >"$1"
}

setup() {
    common_setup
    for name in same slower faster dropped; do profile base/$name.folded 900; done
    profile now/same.txt 900
    gzip now/same.txt
    profile now/slower.folded 1800
    profile now/faster.folded 100
    profile now/added.folded 900
    for run in 1 2 3; do
        profile base/runs/$run.folded $((900 + run))
        profile now/runs/$run.folded $((1200 + run))
    done
}

statuses() {
    jq -r '[.profiles[] | "\(.name)=\(.status)"] | join(" ")' "$1/summary.json"
}

@test "a report pairs by name, and has every file whatever the verdict" {
    run -3 render --report out/site --diff base now --fail-over 5
    [[ $output == *"slower: regressed: lex"*"2 regressed, 1 improved, 1 new, 1 missing, 1 unchanged"* ]]
    cd out/site
    [ "$(statuses .)" = "added=new dropped=missing faster=improved runs=regressed same=unchanged slower=regressed" ]
    jq -e '.gate_failed and (.profiles[3] | .runs_before == 3 and .total.change == 300)' summary.json
    [ "$(grep -c '<img' index.html)" = 5 ]
    grep -oP '(href|src)="\K(?!data:)[^"]+' index.html | xargs ls
    # shellcheck disable=SC2016 # Markdown's backticks
    grep -F '| `slower` | **regressed** | 3,001 samples | 3,901 samples | +30.0% | `lex` +30.0% |' summary.md
    grep 'dropped.*missing' summary.md
    need xmllint
    [ "$(xmllint --xpath 'concat(count(//testcase), //@failures, count(//failure), count(//skipped))' junit.xml)" = 6221 ]
    xmllint --noout ./*.svg thumbnails/*.svg
}

@test "without a gate nothing fails, and without a baseline budgets still hold" {
    render --report site --diff base now
    grep 'failures="0"' site/junit.xml
    render --report plain now/slower.folded now/faster.folded
    [ "$(statuses plain)" = "faster=profiled slower=profiled" ]
    run -3 render --report capped --budget lex=40 now
    [ "$(statuses capped)" = "added=unchanged faster=unchanged runs=unchanged same=unchanged slower=regressed" ]
}

@test "a gate that matched no pair is an error, under -q too" {
    run -1 render -q --report site --fail-over 5 --diff base/slower.folded now/added.folded
    [[ $output == *"compared nothing"* ]]
}

@test "paired profiles need no --diff, and a plain one beside them is new" {
    paired pairs/slower.folded together 3000 3300
    paired pairs/same.folded together 3000 3000
    profile pairs/added.folded 900
    run -3 render --report site --fail-over 1 pairs
    [ "$(statuses site)" = "added=new same=unchanged slower=regressed" ]
    grep 'mean of 8 runs' site/index.html
    run -2 render --report site --fail-over 1 pairs/added.folded
}

@test "a page links to its index and states the same mean, and a rerun leaves no stale page" {
    render -q --report site now
    grep '<a href="index.html">' site/runs.html
    grep -F '3,303 samples (mean of 3 runs)' site/index.html
    for file in runs.svg runs.html; do [ "$(render --to json site/$file | jq .total)" = 3303 ]; done
    echo mine >site/notes.html
    echo broken >now/faster.folded
    run -1 render --report site now/faster.folded now/slower.folded
    [ "$(cd site && echo ./*.html ./*.svg thumbnails/*)" = './index.html ./notes.html ./slower.html ./slower.svg thumbnails/slower.svg' ]
}

@test "the mean of runs that have a timeline or an order is a plain flame graph" {
    mkdir -p kept/timed kept/ordered
    for run in 1 2; do
        cp "$DATA/text/timeline-1.folded" kept/timed/$run.folded
        printf '%s\n' '# flamepipe {"version":1,"order":"time"}' 'main;z 1' 'main;a 2' 'main;z 4' >kept/ordered/$run.folded
    done
    render -q --report site kept
    [ "$(render --to folded site/timed.svg | tail -n +2)" = $'clerk;main;serve 2000\nshop;main;load 5000' ]
    [ "$(render --to folded site/ordered.svg | tail -n +2)" = $'main;a 2\nmain;z 5' ]
}

@test "a bad input is reported, the rest are made, and the status is 1" {
    echo 'not a profile' >now/broken.folded
    mkdir now/empty
    profile other/faster.folded 1
    run -1 render -q --report site --diff base now other gone.folded --fail-over 5
    [[ $output == *now/broken.folded* && $output == *gone.folded* && $output == *"same name"* ]]
    [ "$(statuses site)" = "added=new broken=error dropped=missing empty=error faster=error gone=error runs=regressed same=unchanged slower=regressed" ]
    grep 'errors="4"' site/junit.xml
    [ -s site/slower.html ]
    run -1 render --report none --diff nosuch now
    [ ! -e none ]
}

@test "the files are the same at any number of threads, and however the inputs are named" {
    render -q --report one -n 1 --diff base now
    render -q --report four -n 4 --diff base/ now/*
    diff -r one four
    render -q --report now/site --diff base now
    render -q --report now/site --diff base now
    diff -r one now/site
}

@test "names stay text, and cannot take another file's place" {
    rm -r now base
    for name in index Index '<img src=x>|"&`' $'a\nb\xff' 'a b' 'a_b'; do
        profile "base/$name.folded" 100
        profile "now/$name.folded" 2000
    done
    sed -i 's,lex,]]></script>|@x,' base/* now/*
    run -3 render --report site --diff base now --fail-over 5
    [ "$(jq -r '.profiles[].page | ascii_downcase' site/summary.json | sort -u | grep -cvx index.html)" = 6 ]
    run ! grep -e '<img src=x' -e '</script' site/index.html
    [ "$(sed 's/\\|//g' site/summary.md | awk -F '|' '/^\|/ { print NF }' | sort -u)" = 8 ]
    need xmllint
    xmllint --noout site/junit.xml
}

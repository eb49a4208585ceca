#!/usr/bin/env bats
# samples/ci: the script that is installed as `flamepipe gate`, and the recipes that run it.
# shellcheck disable=SC2154,SC2030,SC2031 # run sets $stderr; each test has its own variables
# bats file_tags=no-sanitizer
load helpers

setup() {
    common_setup
    GATE=$ROOT/samples/ci/profile-gate.sh
    export FAIL_OVER=30 GITHUB_STEP_SUMMARY=$PWD/step.md
    need_perf_event
    build_sample acts
    mkdir 'old tree'
    cp acts 'old tree'
    echo 'first 0.05' >'old tree/work'
    echo 'first 0.05 second 0.1' >work
    echo 'acts ./acts < work' >benchmarks.txt
}

statuses() {
    jq -r '[.profiles[] | "\(.name)=\(.status)"] | sort | join(" ")' profile-report/summary.json
}

@test "with BASE_TREE, each command runs in both trees in paired rounds, and no profile is left" {
    # shellcheck disable=SC2016 # for the benchmark's shell
    printf '%s\n' '# a comment' '' 'added ./only-here < work' \
        'quoted --in-turn -F499 echo "$(echo first) 0.05" | ./acts' >>benchmarks.txt
    cp acts only-here
    run -3 --separate-stderr env BASE_TREE='old tree' RUNS=6 "$GATE" benchmarks.txt
    [[ $(statuses) == 'acts=regressed added=new quoted='[ui]* ]]
    [[ $stderr == *'gate: acts'*'6 rounds together'*'gate: quoted'*'6 rounds in turn'* ]]
    grep spin step.md
    [[ $stderr == *'added fails in old tree'* && ! -e profiles && ! -e baseline ]]
}

@test "a benchmark that breaks, a base that was not built and a wrong list all fail the job" {
    export BASE_TREE='old tree' RUNS=1
    echo 'broken test ! -d "old tree"' | cat - benchmarks.txt >broken.txt
    run -1 "$GATE" broken.txt
    [[ $output == *'broken could not be measured'* ]]
    mkdir unbuilt
    run -1 env BASE_TREE=unbuilt "$GATE" benchmarks.txt
    [[ $output == *'nothing was compared: no benchmark'* ]]
    run -1 env BASE_TREE=absent "$GATE" benchmarks.txt
    run -1 "$GATE" absent.txt
    run -1 "$GATE" /dev/null
    run -1 "$GATE" <(cat benchmarks.txt benchmarks.txt)
    [[ $output == *'a name that nothing else'* ]]
    run -2 "$GATE"
}

# bats test_tags=test-all
@test "without BASE_TREE, one job's profiles are the next one's baseline" {
    export RUNS=3
    (cd 'old tree' && "$GATE" ../benchmarks.txt && [[ $(statuses) == acts=new ]])
    mv 'old tree/profiles' baseline
    run -3 "$GATE" benchmarks.txt
    jq -e '.profiles[0] | .runs_before == 3 and .gate.failed' profile-report/summary.json
}

# bats test_tags=test-all
@test "the recipes' own lines build both commits and find the regression" {
    /usr/bin/python3 -c 'import yaml' || skip "python3-yaml is not installed"
    need git
    mkdir -p bin repository/ci
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$1" = gate ] && shift && exec "%s" "$@"\n' "$GATE" >bin/flamepipe
    chmod +x bin/flamepipe
    export PATH=$PWD/bin:$PATH RUNS=6
    cd repository
    cp ../benchmarks.txt ci
    printf 'acts:\n\tcp %s .\n' "$BATS_TEST_TMPDIR/acts" >Makefile
    git init -q
    for version in '../old tree/work' ../work; do
        cp "$version" work
        git add -A
        git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -q -m version
    done
    # lines RECIPE EXPRESSION: the commands after flamepipe's installation.
    lines() {
        /usr/bin/python3 -c "import sys, yaml; recipe = yaml.safe_load(sys.stdin); print(*$2, sep='\n')" \
            <"$ROOT/samples/ci/$1" | sed 's|/tmp/base|../other|'
    }
    run -3 sh -ec "$(lines github-actions.yml '[s["run"] for s in recipe["jobs"]["profile"]["steps"] if "run" in s][1:]')"
    [[ $(statuses) == acts=regressed ]]
    rm -r acts profile-report
    run -3 env CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD^ sh -ec "$(lines gitlab-ci.yml 'recipe["profile"]["script"]')"
    [[ $(statuses) == acts=regressed ]]
}

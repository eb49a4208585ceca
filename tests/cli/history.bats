#!/usr/bin/env bats
# render --report --history.
load helpers
load verdicts

setup() { common_setup; }

# job COMMIT [OPTION...]
job() {
    render -q --report site --history history --commit "$@" now
}

is() {
    jq -e ".profiles[0] | $1" site/summary.json
}

# parse_at N: what parse takes after N commits that each add 3% to the total.
parse_at() {
    awk -v n="$1" 'BEGIN { printf "%d", 10000 * 1.03 ^ n - 7000 }'
}

@test "ten paired commits of 3% each pass alone and fail as a sum, on machines of any speed, until a new pin" {
    for n in $(seq 0 10); do
        paired now/app.folded together "$(parse_at $((n - 1)))" "$(parse_at "$n")" $((1 + n % 3))
        render -q --fail-over 5 now/app.folded >/dev/null
        run "-$((n < 2 ? 0 : 3))" job "c$n" --fail-over 5
    done
    [[ $output == *"app: regressed: "*"10 commits since c0, the total changed by +34."*"most in parse"*--pin* ]]
    is '.history | .commits == 11 and .pinned == "c0" and .exceeded and (.level_changes | length) == 10'
    grep 'since .c0' site/summary.md
    grep '<failure' site/junit.xml
    paired now/app.folded together 6000 6000
    job c11 --fail-over 5 --pin c10
    job c12 --fail-over 5
    is '.status == "unchanged" and .history.pinned == "c10"'
    run -1 job c13 --pin nosuch
    [[ $output == *"no commit nosuch"* ]]
}

@test "without a baseline the totals are followed, and their scatter is no alarm but a step is marked" {
    local n=0
    for parse in 3000 3300 2800 3100 2700 3200 2900 3000 3250 2850 6100 5800 6200 5900; do
        timed now/app.folded '' 'prog;main;eval 7000' "prog;main;parse $parse"
        run "-$((n == 0 ? 1 : n < 10 ? 0 : 3))" job "c$n" --fail-over 5
        ((n++)) || [[ $output == *"compared nothing"* ]]
    done
    is '[.history.level_changes[].commit] == ["c10"] and .history.most_in == "parse"'
    near "$(jq '.profiles[0].history.level_changes[0].change_percent' site/summary.json)" 30 0.5
    [ "$(grep -c '<circle' site/index.html)" = 14 ]
    grep 'The level changed at .* c10 +29' site/index.html
    grep '</b> parse</span>' site/index.html
}

@test "a stored baseline is counted once, however many commits are compared with it" {
    timed base/app.folded '' 'prog;main;parse 10000'
    timed now/app.folded '' 'prog;main;parse 10300'
    for n in 1 2 3 4; do job "c$n" --diff base --fail-over 5 --noise off; done
    is '.history.since_pinned.change == 0'
}

@test "a commit run twice counts once, and a branch is no part of the sum" {
    paired now/app.folded together 3000 3000
    job main
    paired now/app.folded together 3000 3300
    job one --base-commit main --fail-over 5
    job one --base-commit main --fail-over 5
    job two --base-commit main --fail-over 5
    is '.history.commits == 2'
    run -3 job three --base-commit two --fail-over 5
}

@test "jobs that write at once lose nothing, and one that is killed leaves the history whole" {
    timed now/app.folded '' 'prog;main 1000'
    local jobs=()
    for n in 1 2 3 4 5 6; do
        render -q --report "site$n" --history history --commit "c$n" now &
        jobs+=($!)
    done
    wait "${jobs[@]}"
    mkfifo stuck.folded
    render -q --report site --history history --commit killed now stuck.folded &
    exec 7>stuck.folded
    kill -KILL $!
    wait $! || true
    exec 7>&-
    job last
    is '.history.commits == 7'
    [ "$(find history -type f | wc -l)" = 7 ]
}

@test "the commit comes from the CI job, or else each job is one" {
    timed now/app.folded '' 'prog;main 1000'
    unset GITHUB_SHA CI_COMMIT_SHA
    hash=$(printf 'abcdef0123%.0s' 1 2 3 4)
    GITHUB_SHA=$hash render -q --report site --history history now
    for n in 1 2; do GIT_DIR=none render -q --report site --history history --pin abcdef0 now; done
    is ".history | .commits == 3 and .pinned == \"$hash\""
}

@test "a stored history opens, its names stay text, and damage is an error" {
    cp -r "$DATA/history" history
    timed now/app.folded '' 'prog;main;eval 7000' 'prog;main;<script>x 3000'
    job '<b>&'
    is '.history.commits == 2 and .history.pinned == "v1"'
    run ! grep -e '<script>' -e '<b>&' site/index.html
    for text in '{"kind":"hist' '{"kind":"history","version":2}' "$(jq '.profiles.app.amount = 1e308' history/version-1.json)"; do
        echo "$text" >history/bad.json
        run -1 job next
        [[ $output == *history/bad.json*"remove it"* ]]
    done
}

@test "the options of a history are never ignored" {
    timed now/app.folded '' 'prog;main 1000'
    run -2 render --history history now/app.folded
    run -2 render --report site --pin v1 now
    run -2 job v1 --normalize
}

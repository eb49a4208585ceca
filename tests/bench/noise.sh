#!/bin/bash
# Measures the gate on real runs, for docs/reference/gate.md: false alarms and colour on identical pairs, and whether
# a planted regression is named. Fails on an alarm or a miss.
#
#     tests/bench/noise.sh [PAIRS [FOLDER]]
#
# The profiles are kept in FOLDER, and those already there are not recorded again.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=${FLAMEPIPE_BUILD:-$root/build}
PATH=$(cd "$build/bin" && pwd):$PATH
pairs=${1:-20} planted_runs=5 failed=0
mkdir -p "${2:-$build/bench/noise}"
cd "${2:-$build/bench/noise}"

record() {
    [[ ! -s $1 ]] || return 0
    collect -q -o recording "${@:2}" >/dev/null </dev/null
    fold -q -o "$1" recording
    rm recording
}

# measure NAME CULPRIT USUAL_ARRAY PLANTED_ARRAY
measure() {
    local name=$1 culprit=$2 i alarms=0 named=0 before=() after=()
    local -n usual=$3 planted=$4
    for ((i = 0; i < 2 * pairs; i++)); do
        record "$name-$i.folded" "${usual[@]}"
        ((i % 2 || i / 2 >= planted_runs)) || record "$name-planted-$((i / 2)).folded" "${planted[@]}"
    done
    for ((i = 0; i < pairs; i++)); do
        render -q --diff "$name-$((2 * i)).folded" "$name-$((2 * i + 1)).folded" --fail-over 1 \
            -o "$name-pair-$i.json" || alarms=$((alarms + 1))
    done
    for ((i = 0; i < planted_runs && i < pairs; i++)); do
        before+=(--diff "$name-$((2 * i)).folded") after+=("$name-planted-$i.folded")
        ! names "$culprit" "${before[@]: -2}" "${after[-1]}" || named=$((named + 1))
    done
    jq -rs --arg name "$name" --arg alarms $alarms '
        def mean: add / length;
        def tenths: . * 10 | round / 10;
        [.[].total | .before, .after] as $totals | ($totals | mean) as $mean |
        "\($name): \([.[].before.samples] | mean | round) samples a run, totals vary by " +
        "\($totals | map(. - $mean | . * .) | mean | sqrt | 100 * . / $mean | tenths)%\n" +
        "  \(length) identical pairs: \($alarms) alarms; \([.[].functions[].total | select(.beyond_noise)] | length) " +
        "of \([.[].functions[]] | length) functions coloured, against " +
        "\([.[].functions[].total | select(.change != 0)] | length) with --noise off"' "$name"-pair-*.json
    rm "$name"-pair-*.json
    count_colours "$name"
    groups_of_five "$name"
    echo "  planted in $culprit: named in $named of ${#after[@]} single pairs; with ${#after[@]} runs a side:"
    names "$culprit" "${before[@]}" "${after[@]}" || failed=1
    jq -r '"    \(.verdict): \(.gate.reason)"' verdict.json
    ((alarms == 0)) || failed=1
}

# Each frame's tooltip has a line that says how it changed.
count_colours() {
    local i
    for ((i = 0; i < pairs; i++)); do
        render -q --diff "$1-$((2 * i)).folded" "$1-$((2 * i + 1)).folded"
    done | awk '/^before .*, change / { frames++; if (!/within noise|, change \+?0 /) coloured++ }
        END { printf "  %d of %d frames coloured in their pictures\n", coloured, frames }'
}

# The same runs again, taken alternately as five before and five after.
groups_of_five() {
    local first i alarms=0 groups=0 sides
    for ((first = 0; first + 10 <= 2 * pairs; first += 10, groups++)); do
        sides=()
        for ((i = first; i < first + 10; i += 2)); do
            sides+=(--diff "$1-$i.folded" "$1-$((i + 1)).folded")
        done
        render -q "${sides[@]}" --fail-over 1 -o verdict.json || alarms=$((alarms + 1))
    done
    echo "  $groups identical comparisons of 5 runs a side: $alarms alarms"
}

# names FUNCTION RENDER_ARGUMENT...: whether the gate fails and names the function, or its callee.
names() {
    render -q "${@:2}" --fail-over 5 -o verdict.json 2>/dev/null || true
    jq -e --arg name "$1" '.gate | .failed and any(.findings[0] | .function, .caller; . == $name)' verdict.json >/dev/null
}

echo "$(nproc) processors; load at the start: $(cut -d ' ' -f 1 /proc/loadavg)"
mkdir -p usual planted
cc -O2 -g "$root/samples/programs/orders.c" -o usual/orders
cc -O2 -g -DBUCKETS=512 "$root/samples/programs/orders.c" -o planted/orders
# shellcheck disable=SC2034 # used through namerefs
orders_usual=(usual/orders) orders_planted=(planted/orders)
measure orders find_customer orders_usual orders_planted

if command -v sqlite3 >/dev/null; then
    queries="CREATE TABLE t AS SELECT value AS id, value * 7919 % 100003 AS key, printf('row %d', value) AS label
        FROM generate_series(1, 500000); CREATE INDEX by_key ON t(key);
        SELECT count(*) FROM t a JOIN t b ON a.id = b.key; SELECT key % 100, max(label) FROM t GROUP BY 1;"
    # shellcheck disable=SC2034
    sqlite_usual=(sqlite3 :memory: "$queries")
    # shellcheck disable=SC2034
    sqlite_planted=(sqlite3 :memory: "$queries SELECT sum(length(randomblob(100000))) FROM generate_series(1, 500);")
    measure sqlite3 sqlite3_randomness sqlite_usual sqlite_planted
else
    echo "sqlite3: not installed"
fi
echo "load at the end: $(cut -d ' ' -f 1 /proc/loadavg)"
exit $failed

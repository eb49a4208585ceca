#!/usr/bin/env bash
# What --heap and --leaks cost, beside their peers. Runs alternate, and each figure is the median CPU time (user and
# system, of the tool and all that it starts).
#
# Usage: tests/bench/heap.sh [RUNS]     FLAMEPIPE_BUILD names another build than ./build.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "${FLAMEPIPE_BUILD:-$root/build}" && pwd)
runs=${1:-7}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

command -v sqlite3 >/dev/null || {
    echo "heap.sh: sqlite3 is not installed" >&2
    exit 1
}
tcmalloc=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk '$1 == "libtcmalloc.so.4" && !found++ { print $NF }')
cc -O2 -g -pthread "$root/samples/programs/leaky.c" -o leaky

# query ROWS: builds, indexes and reads a table, with several allocations for each row.
query() {
    echo "create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < $1)
          select i, printf('%d-%x', i * 7919 % 100003, i * i) as s from n; create index by_s on t(s);
          select count(distinct substr(s, 1, 4)), sum(length(upper(s) || replace(s, '1', 'one'))) from t"
}

under() {
    case $1 in
    alone) "${@:2}" ;;
    --*) "$build/bin/collect" "$1" -o "recording$1" "${@:2}" ;;
    valgrind) valgrind --leak-check=full "${@:2}" ;;
    gperftools) HEAPCHECK=normal LD_PRELOAD=$tcmalloc "${@:2}" ;;
    esac
}

# A checker that exits with 1 has found leaks, but it must have reached its verdict.
finished() {
    case $1 in
    --leaks) grep -qE 'collect: (leaked|no leaks)' log ;;
    valgrind) grep -q 'HEAP SUMMARY' log ;;
    gperftools) grep -qiE 'leaks? (found|of)|found leaks' log ;;
    *) (($2 == 0)) ;;
    esac
}

median() {
    awk '{ print $1 + $2 }' "$1" | sort -g | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# compare TITLE "TOOL..." COMMAND...
compare() {
    local TIMEFORMAT='%U %S' tools tool run status
    read -ra tools <<<"$2"
    rm -f times.*
    for ((run = 0; run < runs; run++)); do
        for tool in "${tools[@]}"; do
            status=0
            { time under "$tool" "${@:3}" >log 2>&1 || status=$?; } 2>>"times.$tool"
            finished "$tool" "$status" || { cat log; exit 1; } >&2
        done
    done
    printf '\n%s\n' "$1"
    for tool in "${tools[@]}"; do
        awk -v tool="$tool" -v time="$(median "times.$tool")" -v base="$(median "times.${tools[0]}")" \
            -v name="${tools[0]}" 'BEGIN { printf "  %-12s %8.3f s %9.2f x %s\n", tool, time, time / base, name }'
    done
}

checkers=--leaks
if command -v valgrind >/dev/null; then checkers+=" valgrind"; else echo "valgrind is not installed"; fi
if [[ -n $tcmalloc ]]; then checkers+=" gperftools"; else echo "gperftools' libtcmalloc is not installed"; fi

compare "Heap profile of sqlite3, 600,000 rows" "alone --heap" sqlite3 :memory: "$(query 600000)"
compare "Leak check of sqlite3, 100,000 rows" "$checkers alone" sqlite3 :memory: "$(query 100000)"
compare "Leak check of a program that loses 1 MiB" "$checkers alone" ./leaky big
lost=$("$build/bin/fold" -q recording--leaks | awk '!/^# / { sum += $NF } END { print sum }')
((lost == 1048576)) || {
    echo "heap.sh: --leaks found $lost bytes, not 1048576" >&2
    exit 1
}

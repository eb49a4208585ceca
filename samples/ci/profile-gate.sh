#!/bin/sh
# Compares each benchmark of a list with its old version, and writes a report. It is installed as `flamepipe gate`.
set -eu

usage() {
    cat <<'END'
usage: BASE_TREE=FOLDER flamepipe gate LIST [RENDER_OPTION...]

Each line of LIST is a name, any options for collect, and a shell command:

    parse   ./prog --parse big.json
    serve   --in-turn ./load-test.sh

Each command runs in paired rounds, here and in BASE_TREE, a built checkout of the old version.
The report goes to profile-report/. Exits 3 on a regression, and 1 if something could not be measured.
END
}

case ${1:-} in
-h | --help) usage && exit 0 ;;
'' | -*) usage >&2 && exit 2 ;;
esac
list=$1
shift
: "${RUNS:=}" "${FAIL_OVER:=5}" "${BASE_TREE:=}" "${BASELINE:=baseline}" "${PROFILES:=profiles}" \
    "${REPORT:=profile-report}"

say() {
    printf 'gate: %s\n' "$*" >&2
}

[ -r "$list" ] || { say "cannot read the list $list" && exit 1; }
[ -z "$BASE_TREE" ] || [ -d "$BASE_TREE" ] || { say "BASE_TREE is $BASE_TREE, which is no folder" && exit 1; }

# An installed flamepipe keeps its tools off the PATH, since the system has a `fold` too.
command -v collect >/dev/null || eval "$(flamepipe env)"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# record FILE COLLECT_ARGUMENT...: $command in this tree. Folding comes afterwards, so as not to compete with it.
record() {
    file=$1
    shift
    # shellcheck disable=SC2086 # $options is a list of words
    collect $options -z -o "$scratch/recording" "$@" -- env -C . sh -c "$command" </dev/null >/dev/null &&
        fold -q -o "$file" "$scratch/recording"
}

measure_pair() {
    export BASE_TREE GATE_COMMAND="$command"
    # shellcheck disable=SC2016 # collect expands these
    record "$PROFILES/$name.folded" ${RUNS:+--rounds "$RUNS"} --against 'env -C "$BASE_TREE" sh -c "$GATE_COMMAND"' &&
        has_pair=1 && return
    ! env -C "$BASE_TREE" sh -c "$command" </dev/null >/dev/null 2>&1 || return 1
    say "$name fails in $BASE_TREE, which may not have it yet, so it is measured as new"
    record "$PROFILES/$name.folded"
}

measure() {
    [ -z "$BASE_TREE" ] || { measure_pair; return; }
    mkdir -p "$PROFILES/$name"
    for run in $(seq "${RUNS:-5}"); do
        record "$PROFILES/$name/run-$run.folded" || return
    done
}

if [ -n "$BASE_TREE" ]; then
    PROFILES=$scratch/profiles
    set -- --fail-over "$FAIL_OVER" "$@"
elif [ -d "$BASELINE" ]; then
    set -- --diff "$BASELINE" --fail-over "$FAIL_OVER" "$@"
else
    say "nothing is compared: set BASE_TREE, or keep $PROFILES as the next job's $BASELINE"
    set -- --diff "$scratch/none" "$@"
fi
mkdir -p "$PROFILES" "$scratch/none"
rm -f "$PROFILES"/*/run-*.folded "$REPORT/summary.md"
rmdir "$PROFILES"/* 2>/dev/null || true

set -f
failed=0 has_pair=
while read -r name command || [ -n "$name" ]; do
    case $name in '' | '#'*) continue ;; esac
    options=
    while [ "${command#-}" != "$command" ]; do
        read -r option command <<END
$command
END
        options="$options $option"
    done
    say "$name"
    if [ -z "$command" ] || [ -e "$PROFILES/$name.folded" ] || [ -e "$PROFILES/$name" ]; then
        say "$name needs a command, and a name that nothing else in $PROFILES has"
        failed=1
    elif ! measure; then
        say "$name could not be measured"
        failed=1
    fi
done <"$list"

if [ -n "$BASE_TREE" ] && [ -z "$has_pair" ]; then
    say "nothing was compared: no benchmark of $list ran both here and in $BASE_TREE"
    exit 1
fi

status=0
render "$PROFILES" --report "$REPORT" "$@" || status=$?
if [ -n "${GITHUB_STEP_SUMMARY:-}" ] && [ -f "$REPORT/summary.md" ]; then
    cat "$REPORT/summary.md" >>"$GITHUB_STEP_SUMMARY"
fi
[ "$failed" = 0 ] || status=1
exit "$status"

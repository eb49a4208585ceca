#!/bin/sh
# Profiles each benchmark several times, compares the runs with a baseline and writes a report.
#
#     profile-gate.sh LIST [RENDER_OPTION...]
#
# Each line of LIST is a name and a shell command. With $BASE_TREE, a built checkout of the old version, each command is
# also run there to make $BASELINE. Without it, $BASELINE is the $PROFILES of an earlier job.
# Exits 3 on a regression, and 1 if something could not be measured.
set -eu

list=${1:?usage: profile-gate.sh LIST [RENDER_OPTION...]}
shift
: "${RUNS:=5}" "${FAIL_OVER:=5}" "${BASE_TREE:=}" "${BASELINE:=baseline}" "${PROFILES:=profiles}" \
    "${REPORT:=profile-report}"

# An installed flamepipe keeps its tools off the PATH, since the system has a `fold` too.
command -v collect >/dev/null || eval "$(flamepipe env)"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

forget_runs() {
    mkdir -p "$1"
    rm -f "$1"/*/run-*.folded
    rmdir "$1"/* 2>/dev/null || true
}

# measure TREE FOLDER: one run of $command. Folding comes afterwards, so as not to compete with it.
measure() {
    (cd "$1" && collect -q -o "$scratch/.recording" sh -c "$command" </dev/null >/dev/null) &&
        mkdir -p "$2/$name" && fold -q -o "$2/$name/run-$run.folded" "$scratch/.recording"
}

forget_runs "$PROFILES"
[ -z "$BASE_TREE" ] || forget_runs "$BASELINE"
if [ -d "$BASELINE" ]; then
    set -- --fail-over "$FAIL_OVER" "$@"
else
    echo "profile-gate: there is no $BASELINE yet, so this run only makes one" >&2
    BASELINE=$scratch
fi

# Taking turns lets both versions meet the same changes in the machine's speed.
failed=0
for run in $(seq "$RUNS"); do
    while read -r name command || [ -n "$name" ]; do
        case $name in '' | '#'*) continue ;; esac
        if [ -n "$BASE_TREE" ] && ! measure "$BASE_TREE" "$BASELINE"; then
            echo "profile-gate: run $run of $name failed in $BASE_TREE, which may not have it yet" >&2
        fi
        if ! measure . "$PROFILES"; then
            echo "profile-gate: run $run of $name failed" >&2
            failed=1
        fi
    done <"$list"
done

status=0
rm -f "$REPORT/summary.md"
render --report "$REPORT" --diff "$BASELINE" "$@" "$PROFILES" || status=$?
if [ -n "${GITHUB_STEP_SUMMARY:-}" ] && [ -f "$REPORT/summary.md" ]; then
    cat "$REPORT/summary.md" >>"$GITHUB_STEP_SUMMARY"
fi
[ "$failed" = 0 ] || status=1
exit "$status"

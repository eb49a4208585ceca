#!/bin/sh
# Profiles each benchmark several times, compares the runs with a baseline and writes a report.
#
#     profile-gate.sh LIST [RENDER_OPTION...]
#
# Each line of LIST is a name and a shell command. Exits 3 on a regression and 1 if something could not be measured.
# $PROFILES is replaced; keep it from a run on the main branch, and it is the next run's $BASELINE.
set -eu

list=${1:?usage: profile-gate.sh LIST [RENDER_OPTION...]}
shift
: "${RUNS:=5}" "${FAIL_OVER:=5}" "${BASELINE:=baseline}" "${PROFILES:=profiles}" "${REPORT:=profile-report}"

# An installed flamepipe keeps its tools off the PATH, since the system has a `fold` too.
command -v collect >/dev/null || eval "$(flamepipe env)"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
recording=$scratch/.recording
# Before there is a baseline, every profile is new.
[ -d "$BASELINE" ] || BASELINE=$scratch
mkdir -p "$PROFILES"
rm -f "$PROFILES"/*/run-*.folded
rmdir "$PROFILES"/* 2>/dev/null || true

# Going round the list spreads each benchmark's runs over the job, so that they show how the machine drifts. Folding
# comes after each run, so as not to compete with it.
failed=0
for run in $(seq "$RUNS"); do
    while read -r name command || [ -n "$name" ]; do
        case $name in '' | '#'*) continue ;; esac
        mkdir -p "$PROFILES/$name"
        if ! { collect -q -o "$recording" sh -c "$command" </dev/null >/dev/null &&
            fold -q -o "$PROFILES/$name/run-$run.folded" "$recording"; }; then
            echo "profile-gate: run $run of $name failed" >&2
            failed=1
        fi
    done <"$list"
done

status=0
rm -f "$REPORT/summary.md"
render --report "$REPORT" --diff "$BASELINE" --fail-over "$FAIL_OVER" "$@" "$PROFILES" || status=$?
if [ -n "${GITHUB_STEP_SUMMARY:-}" ] && [ -f "$REPORT/summary.md" ]; then
    cat "$REPORT/summary.md" >>"$GITHUB_STEP_SUMMARY"
fi
[ "$failed" = 0 ] || status=1
exit "$status"

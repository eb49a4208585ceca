# Shared by the command-line tests: `load helpers`, and `setup() { common_setup; }`.
# FLAMEPIPE_BUILD names the build under test. tests/run explains the tags that put a test in a tier.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "${FLAMEPIPE_BUILD:-$ROOT/build}" && pwd)
DATA=$ROOT/tests/data
CACHE=${FLAMEPIPE_TEST_CACHE:-$BATS_RUN_TMPDIR}
export ROOT BUILD DATA

# shellcheck source=tests/cli/guards.bash
source "$ROOT/tests/cli/guards.bash"

# Puts the tools on the PATH and enters an empty folder.
common_setup() {
    set -o pipefail
    export PATH=$BUILD/bin:$PATH
    cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
    [[ -z ${USER_DIR:-} ]] || rm -rf "$USER_DIR"
}

# perf_stacks ARGUMENT...: perf record, for a run that may take stacks. Some kernels refuse those to an
# ordinary user unless perf asks for their user part alone. Watching for BPF events costs perf a second at exit.
perf_stacks() {
    local part=()
    ((EUID == 0)) || part=(--user-callchains)
    perf record -q --no-buildid-cache --no-bpf-event "${part[@]}" "$@"
}

# The tag no-sanitizer does the same without a skip.
skip_if_sanitized() {
    [[ $BUILD != */asan ]] || skip "runs on the plain build only"
}

# compiled COMPILER ARGUMENT...: compiles once a run, and prints the program's path.
compiled() {
    local program
    program=$CACHE/program-$(md5sum <<<"$*" | cut -d ' ' -f 1)
    [[ -e $program ]] || { "$@" -o "$program.$$" && mv "$program.$$" "$program"; } || return
    echo "$program"
}

# build_sample NAME [COMPILER [FLAG...]]: builds samples/programs/NAME.c or .cpp as ./NAME.
build_sample() {
    local source=$ROOT/samples/programs/$1.c compiler=${2:-cc} program
    [[ -e $source ]] || source=${source}pp compiler=${2:-c++}
    program=$(compiled "$compiler" -O2 -g -fomit-frame-pointer -pthread "$source" "${@:3}") && cp "$program" "$1"
}

# Moves to a folder that an ordinary user may use, with a copy of the tools. Needs `teardown() { common_teardown; }`.
enter_user_dir() {
    USER_DIR=$(mktemp -d /tmp/flamepipe-test.XXXXXX)
    chmod 777 "$USER_DIR"
    mkdir "$USER_DIR/.tools"
    cp -r "$BUILD/bin" "$USER_DIR/.tools"
    [[ ! -d $BUILD/lib ]] || cp -r "$BUILD/lib" "$USER_DIR/.tools"
    export PATH=$USER_DIR/.tools/bin:$PATH
    cd "$USER_DIR" || return
}

# The kernel limits the memory for sampling by user, so tests that run side by side take different ones, from a range
# that Debian gives to nobody.
USER_ID=$((65000 + $$ % 500))

# Runs a command without privileges, after enter_user_dir.
as_user() {
    if ((EUID == 0)); then
        setpriv --reuid="$USER_ID" --regid="$USER_ID" --clear-groups env HOME="$USER_DIR" TMPDIR="$USER_DIR" "$@"
    else
        "$@"
    fi
}

# eventually COMMAND...: waits for it to succeed.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "still false after 60 s: $*"; return 1; }
        sleep 0.02
    done
}

# weight FILE REGEX: the sum of the weights of the lines that match.
weight() {
    PATTERN=$2 awk '!/^# / && $0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.0f\n", sum }' "$1"
}

# total FILE: the sum of a folded file's weights.
total() {
    awk '!/^# / { sum += $NF } END { printf "%.0f\n", sum }' "$1"
}

# share FILE REGEX: the percentage of the weight in lines that match.
share() {
    PATTERN=$2 awk '!/^# / { all += $NF; if ($0 ~ ENVIRON["PATTERN"]) hit += $NF }
        END { printf "%.2f\n", all ? 100 * hit / all : 0 }' "$1"
}

# header FILE FILTER: applies a jq filter to a folded file's header.
header() {
    sed -n 's/^# flamepipe //p' "$1" | jq -r "$2"
}

# between VALUE LOW HIGH: tests/margins says whether the limits leave enough room for chance.
between() {
    [[ -z ${FLAMEPIPE_MARGINS:-} ]] ||
        printf '%s\t%s\t%s\t%s\n' "${BATS_TEST_FILENAME##*/}: $BATS_TEST_DESCRIPTION" "${1:-nan}" "$2" "$3" >>"$FLAMEPIPE_MARGINS"
    awk -v value="$1" -v low="$2" -v high="$3" 'BEGIN {
        if (value ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/ && value + 0 >= low + 0 && value + 0 <= high + 0) exit 0
        print "\"" value "\" is not between " low " and " high; exit 1 }'
}

# near VALUE EXPECTED TOLERANCE
near() {
    between "$1" "$(awk "BEGIN { printf \"%f\", ($2) - ($3) }")" "$(awk "BEGIN { printf \"%f\", ($2) + ($3) }")"
}

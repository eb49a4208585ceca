# Shared by the command-line tests: `load helpers`, and `setup() { common_setup; }`.
# FLAMEPIPE_BUILD names the build under test.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "${FLAMEPIPE_BUILD:-$ROOT/build}" && pwd)
DATA=$ROOT/tests/data
export ROOT BUILD DATA

# Puts the tools on the PATH and enters an empty folder.
common_setup() {
    set -o pipefail
    export PATH=$BUILD/bin:$PATH
    cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
    [[ -z ${USER_DIR:-} ]] || rm -rf "$USER_DIR"
}

need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

need_perf_event() {
    collect --engine perf -q -o /dev/null true 2>/dev/null || skip "perf_event_open is refused here"
}

need_perf() {
    perf record -q -e cpu-clock -o /dev/null true >/dev/null 2>&1 || skip "perf is not installed or cannot record here"
}

# perf_stacks ARGUMENT...: perf record, for a run that may take stacks. Some kernels refuse those to an
# ordinary user unless perf asks for their user part alone.
perf_stacks() {
    local part=()
    ((EUID == 0)) || part=(--user-callchains)
    perf record -q --no-buildid-cache "${part[@]}" "$@"
}

# library NAME: the path of a shared library, or nothing.
library() {
    PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk -v name="$1" '$1 == name && /x86-64/ && !found++ { print $NF }'
}

# For a test that only repeats slow work under the sanitizers.
skip_if_sanitized() {
    [[ $BUILD != */asan ]] || skip "runs on the plain build only"
}

# build_sample NAME [COMPILER [FLAG...]]: builds samples/programs/NAME.c or .cpp once a run, and copies it to ./NAME.
build_sample() {
    local name=$1 source=$ROOT/samples/programs/$1.c compiler=${2:-cc} cached
    [[ -e $source ]] || source=${source}pp compiler=${2:-c++}
    cached=$BATS_RUN_TMPDIR/sample-$name-$(cksum <<<"$*" | cut -d ' ' -f 1)
    [[ -e $cached ]] || "$compiler" -O2 -g -fomit-frame-pointer -pthread "$source" "${@:3}" -o "$cached"
    cp "$cached" "$name"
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

# Runs a command without privileges, after enter_user_dir.
as_user() {
    if ((EUID == 0)); then
        setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$USER_DIR" TMPDIR="$USER_DIR" "$@"
    else
        "$@"
    fi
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

# between VALUE LOW HIGH
between() {
    awk -v value="$1" -v low="$2" -v high="$3" 'BEGIN {
        if (value ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/ && value + 0 >= low + 0 && value + 0 <= high + 0) exit 0
        print "\"" value "\" is not between " low " and " high; exit 1 }'
}

# near VALUE EXPECTED TOLERANCE
near() {
    between "$1" "$(awk "BEGIN { printf \"%f\", $2 - $3 }")" "$(awk "BEGIN { printf \"%f\", $2 + $3 }")"
}

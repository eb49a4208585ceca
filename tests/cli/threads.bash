# Shared by the tests of the ptrace engine and of the wall clock. They run as an ordinary user, in enter_user_dir.

threads_setup() {
    common_setup
    enter_user_dir
    build_sample refuse
    STARTED=()
}

threads_teardown() {
    local pid
    for pid in "${STARTED[@]}"; do
        kill -KILL "$pid" 2>/dev/null || true
    done
    common_teardown
}

without_perf() {
    as_user ./refuse perf_event_open "$@"
}

# refusing CALLS COMMAND...: LeakSanitizer itself needs ptrace.
refusing() {
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 as_user ./refuse "$@"
}

# start_as_user LOG COMMAND...: starts it in the background and sets PID.
start_as_user() {
    local drop=()
    ((EUID != 0)) || drop=(setpriv --reuid="$USER_ID" --regid="$USER_ID" --clear-groups)
    "${drop[@]}" "${@:2}" >"$1" 2>&1 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# start_sample COMMAND...: starts a sample program, waits for its "ready", and sets TARGET.
start_sample() {
    start_as_user target.log "$@"
    export TARGET=$PID
    eventually grep -q ready target.log
}

# states PID: the distinct states of its threads, such as "RS".
states() {
    awk '/^State:/ { print $2 }' /proc/"$1"/task/*/status 2>/dev/null | LC_ALL=C sort -u | tr -d '\n'
}

is_in_state() {
    [[ $(states "$1") =~ ^$2$ ]]
}

is_larger() {
    (($(stat -c %s "$1" 2>/dev/null || echo 0) > $2))
}

# seconds_in FILE REGEX: the sum of the lines that match, in seconds.
seconds_in() {
    PATTERN=$2 awk '!/^# / && $0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.4f\n", sum / 1e9 }' "$1"
}

whole_percent() {
    header "$1" '100 * .whole / .samples'
}

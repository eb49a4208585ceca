# For the tests of collect, which direct samples/programs/acts.c step by step, so that nothing rests on timing.

collect_setup() {
    common_setup
    build_sample acts
    STARTED=()
}

collect_teardown() {
    local pid
    for pid in "${STARTED[@]}"; do
        # Only while it is still our child: the number may have been given out again.
        [[ $(ps -o ppid= -p "$pid") -ne $BASHPID ]] || kill -KILL "$pid" || true
    done
    common_teardown
}

# background COMMAND...: starts it, and sets PID.
background() {
    "$@" 3>&- 7>&- &
    PID=$!
    STARTED+=("$PID")
}

# stage COMMAND...: starts a command that runs ./acts, ready for `act`, and sets PID. Its output goes to ./log.
stage() {
    rm -f cues
    mkfifo cues
    : >log
    "$@" <cues >>log 2>&1 3>&- &
    PID=$!
    STARTED+=("$PID")
    exec 7>cues
    ACTS=0
    act first 0
}

# log_has COUNT REGEX
log_has() {
    (($(grep -c "$2" log) >= $1))
}

# act WORD NUMBER: has ./acts do it, and waits until it has.
act() {
    echo "$*" >&7
    ACTS=$((ACTS + 1))
    eventually log_has "$ACTS" '^done'
}

# Lets ./acts end.
curtain() {
    exec 7>&-
}

# ends_with STATUS PID
ends_with() {
    local status=0
    wait "$2" || status=$?
    ((status == $1)) || { echo "exit status $status, not $1"; return 1; }
}

# has_seconds FILE FUNCTION SECONDS: within a quarter, as the samples of a busy virtual machine are.
has_seconds() {
    near "$(weight "$1" ";$2[.; ]")" "$3 * 1e9" "$3 * 0.25e9"
}

# is_whole FILE: whether 99% of the stacks in `spin` reach the program's or a thread's entry.
is_whole() {
    grep ';spin' "$1" >spinning
    between "$(share spinning '^acts;(_start|[_a-z]*clone3?|\[libc[^;]*);')" 99 100
}

# folds_to RECORDING REGEX: whether what has been written so far holds such a stack.
folds_to() {
    fold -q "$1" 2>/dev/null | grep "$2" >/dev/null
}

# Makes `as_user` one who may sample but not see the kernel.
need_plain_user() {
    need_user_without_kernel
    build_sample acts
}

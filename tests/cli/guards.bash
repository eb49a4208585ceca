# The guards that skip a test where it cannot run. helpers.bash loads them. A guard asks the machine, never collect,
# fold or render: a broken tool must fail its tests. With CI=true a skip fails the run, unless tests/expected-skips.txt
# lists its reason.

# need PROGRAM...
need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# library NAME: the path of a shared library, or nothing.
library() {
    PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk -v name="$1" '$1 == name && /x86-64/ && !found++ { print $NF }'
}

need_library() {
    [[ $(library "$1") ]] || skip "$1 is not installed"
}

need_static_libc() {
    [[ $(cc -print-file-name=libc.a) == /* ]] || skip "there is no static libc"
}

need_x86_64() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

# Prints the path of the program that tests/probe.c makes.
probe_path() {
    compiled cc "$ROOT/tests/probe.c"
}

# ask_machine COMMAND...: runs the probe, and skips if it says no. A probe that breaks fails the test.
ask_machine() {
    local reason status=0
    reason=$("$@") || status=$?
    ((status != 77)) || skip "$reason"
    return "$status"
}

need_perf_event() { ask_machine "$(probe_path)" perf_event; }
need_ptrace() { ask_machine "$(probe_path)" ptrace; }
need_kernel_samples() { need_root && ask_machine "$(probe_path)" kernel; }
need_tracefs() { need_root && ask_machine "$(probe_path)" tracefs; }

# For the caller, that is. The tests of an ordinary user take `need_as_user attach`.
need_attach() { ask_machine "$(probe_path)" attach; }

# need_as_user perf_event|ptrace|attach: the same for `as_user`, after enter_user_dir.
need_as_user() {
    cp "$(probe_path)" "$USER_DIR/.tools/probe"
    ask_machine as_user "$USER_DIR/.tools/probe" "$1"
}

# Enters a folder in which `as_user` is one who may sample, but not see the kernel.
need_user_without_kernel() {
    [[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "perf_event_paranoid is not 2"
    [[ ${USER_DIR:-} ]] || enter_user_dir
    need_as_user perf_event
}

need_perf() {
    need perf
    need_perf_event
    # Ubuntu's perf is a script that may lack the program for the running kernel.
    perf version >/dev/null 2>&1 || skip "perf is not installed"
}
